// A 16x8 by 8x8 matrix product with fused multiply-adds, from tiles in LDS.
enum { threads = 128 };

static float signed_fraction(uint word) { return (float)(int)word * 0x1p-31f; }

kernel void probe(global const uint* in, global uint* out) {
  local float left[threads];
  local float right[64];
  const uint id = get_local_id(0);
  left[id] = signed_fraction(in[4 * id]);
  if (id < 64) right[id] = signed_fraction(in[4 * id + 1]);
  barrier(CLK_LOCAL_MEM_FENCE);

  const uint row = id / 8, column = id % 8;
  float sum = 0;
  for (uint k = 0; k < 8; ++k) sum = fma(left[8 * row + k], right[8 * k + column], sum);
  out[id] = as_uint(sum);
}
