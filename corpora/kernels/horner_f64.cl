// A polynomial by Horner's rule in f64, with a fused multiply-add, and its derivative without.
enum { threads = 64 };

kernel void probe(global const uint* in, global uint* out) {
  const uint id = get_local_id(0);
  const double x = (double)(int)in[4 * id] * 0x1p-30;
  double value = 0, slope = 0;
  for (uint i = 0; i < 12; ++i) {
    slope = slope * x + value;
    value = fma(value, x, (double)(int)in[4 * i + 1]);
  }
  const ulong bits = as_ulong(value);
  out[3 * id] = (uint)bits;
  out[3 * id + 1] = (uint)(bits >> 32);
  out[3 * id + 2] = as_uint((float)slope);
}
