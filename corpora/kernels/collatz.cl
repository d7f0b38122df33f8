// The length and peak of Collatz sequences in 64 bits, with very uneven trip counts.
enum { threads = 64 };

kernel void probe(global const uint* in, global uint* out) {
  const uint id = get_local_id(0);
  ulong value = (ulong)(in[4 * id] >> (id % 32)) + 1;
  ulong peak = value;
  uint steps = 0;
  for (; value != 1 && steps < 400; ++steps) {
    value = value % 2 == 0 ? value / 2 : 3 * value + 1;
    if (value > peak) peak = value;
  }
  out[3 * id] = steps;
  out[3 * id + 1] = (uint)peak;
  out[3 * id + 2] = (uint)(peak >> 32);
}
