// CRC-32, bit by bit, over 1 to 16 bytes for each lane.
enum { threads = 64 };

kernel void probe(global const uint* in, global uint* out) {
  const uint id = get_local_id(0);
  global const uchar* bytes = (global const uchar*)(in + 4 * id);
  const uint length = id % 16 + 1;
  uint crc = ~0u;
  for (uint i = 0; i < length; ++i) {
    crc ^= bytes[i];
    for (uint bit = 0; bit < 8; ++bit) crc = (crc >> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  }
  out[id] = ~crc;
}
