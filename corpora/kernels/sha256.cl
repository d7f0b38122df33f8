// SHA-256's message schedule and 64 rounds, on a block of its own for each lane. The round constants are the first
// 64 input words.
enum { threads = 64 };

static uint rotate_right(uint x, uint count) { return rotate(x, 32 - count); }

kernel void probe(global const uint* in, global uint* out) {
  const uint id = get_local_id(0);
  uint w[16] = {in[4 * id], in[4 * id + 1], in[4 * id + 2], in[4 * id + 3], 0x80000000};
  w[15] = 128;  // the length in bits
  uint a = 0x6a09e667, b = 0xbb67ae85, c = 0x3c6ef372, d = 0xa54ff53a;
  uint e = 0x510e527f, f = 0x9b05688c, g = 0x1f83d9ab, h = 0x5be0cd19;
  for (uint round = 0; round < 64; ++round) {
    const uint choice = (e & f) ^ (~e & g);
    const uint majority = (a & b) ^ (a & c) ^ (b & c);
    const uint t1 = h + (rotate_right(e, 6) ^ rotate_right(e, 11) ^ rotate_right(e, 25)) + choice + in[round] + w[0];
    const uint t2 = (rotate_right(a, 2) ^ rotate_right(a, 13) ^ rotate_right(a, 22)) + majority;
    h = g, g = f, f = e, e = d + t1, d = c, c = b, b = a, a = t1 + t2;

    const uint s0 = rotate_right(w[1], 7) ^ rotate_right(w[1], 18) ^ (w[1] >> 3);
    const uint s1 = rotate_right(w[14], 17) ^ rotate_right(w[14], 19) ^ (w[14] >> 10);
    const uint next = w[0] + s0 + w[9] + s1;
    w[0] = w[1], w[1] = w[2], w[2] = w[3], w[3] = w[4], w[4] = w[5], w[5] = w[6], w[6] = w[7], w[7] = w[8];
    w[8] = w[9], w[9] = w[10], w[10] = w[11], w[11] = w[12], w[12] = w[13], w[13] = w[14], w[14] = w[15], w[15] = next;
  }
  global uint* state = out + 8 * id;
  state[0] = a, state[1] = b, state[2] = c, state[3] = d, state[4] = e, state[5] = f, state[6] = g, state[7] = h;
}
