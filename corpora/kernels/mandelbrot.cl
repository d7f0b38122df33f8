// Escape counts in the Mandelbrot set: lanes leave the loop at different times, and rounding errors grow.
enum { threads = 64 };

kernel void probe(global const uint* in, global uint* out) {
  const uint id = get_local_id(0);
  const float cx = (float)(in[4 * id] >> 8) * 0x1.4p-23f - 2.0f;
  const float cy = (float)((int)in[4 * id + 1] >> 8) * 0x1p-23f;
  float x = 0, y = 0;
  uint steps = 0;
  for (; steps < 100 && x * x + y * y <= 4.0f; ++steps) {
    const float next_x = x * x - y * y + cx;
    y = 2.0f * x * y + cy;
    x = next_x;
  }
  out[3 * id] = steps;
  out[3 * id + 1] = as_uint(x);
  out[3 * id + 2] = as_uint(y);
}
