// Modular powers through nested calls, some under divergent control, with a result passed back on the stack.
enum { threads = 64 };

__attribute__((noinline)) uint multiply(uint a, uint b, uint modulus) { return a * b % modulus; }

__attribute__((noinline)) void multiply_by_power(uint* result, uint base, uint exponent, uint modulus) {
  for (; exponent != 0; exponent >>= 1) {
    if (exponent & 1) *result = multiply(*result, base, modulus);
    base = multiply(base, base, modulus);
  }
}

kernel void probe(global const uint* in, global uint* out) {
  const uint id = get_local_id(0);
  const uint modulus = (in[4 * id] & 0xffff) | 3;
  uint result = 1;
  multiply_by_power(&result, in[4 * id + 1] & 0xffff, in[4 * id + 2] & 0xfff, modulus);
  out[id] = result;
}
