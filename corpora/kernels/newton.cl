// Newton's iteration for a cube root, which needs correctly rounded division and square root.
enum { threads = 64 };

kernel void probe(global const uint* in, global uint* out) {
  const uint id = get_local_id(0);
  // From 2^-15 up to 2^17.
  const float value = as_float(0x38000000 + (in[4 * id] >> 4));
  const float square_root = sqrt(value);
  float root = square_root;
  uint steps = 0;
  for (float previous = 0; steps < 20 && root != previous; ++steps) {
    previous = root;
    root = (2.0f * root + value / (root * root)) * (1.0f / 3.0f);
  }
  out[3 * id] = as_uint(square_root);
  out[3 * id + 1] = as_uint(root);
  out[3 * id + 2] = steps;
}
