// Base64 of 12 bytes for each lane, through a constant table.
enum { threads = 64 };

constant char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

kernel void probe(global const uint* in, global uint* out) {
  const uint id = get_local_id(0);
  global const uchar* bytes = (global const uchar*)(in + 4 * id);
  uint sum = 0;
  for (uint group = 0; group < 4; ++group) {
    const uint bits = bytes[3 * group] << 16 | bytes[3 * group + 1] << 8 | bytes[3 * group + 2];
    uint text = 0;
    for (uint i = 0; i < 4; ++i) text |= (uint)alphabet[bits >> (18 - 6 * i) & 63] << 8 * i;
    sum = rotate(sum, 5u) ^ text;
  }
  out[id] = sum;
}
