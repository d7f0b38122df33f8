// The extended Euclidean algorithm. The GPU has no integer division, so clang builds one on a float reciprocal.
enum { threads = 64 };

kernel void probe(global const uint* in, global uint* out) {
  const uint id = get_local_id(0);
  const uint common_factor = (in[4 * id + 2] & 255) + 1;
  uint a = (in[4 * id] >> 8) * common_factor;
  uint b = (in[4 * id + 1] >> (8 + id % 24)) * common_factor;
  uint coefficient = 1, next_coefficient = 0;
  while (b != 0) {
    const uint quotient = a / b;
    const uint remainder = a % b;
    const uint following = coefficient - quotient * next_coefficient;
    a = b, b = remainder;
    coefficient = next_coefficient, next_coefficient = following;
  }
  out[2 * id] = a;
  out[2 * id + 1] = coefficient;
}
