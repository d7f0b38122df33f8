// A Fisher-Yates shuffle of a private array, which is too large for registers and so lies in scratch memory.
enum { threads = 128, cards = 80 };

kernel void probe(global const uint* in, global uint* out) {
  const uint id = get_local_id(0);
  uint state = in[4 * id];
  uchar deck[cards];
  for (uint i = 0; i < cards; ++i) deck[i] = i;
  for (uint i = cards - 1; i > 0; --i) {
    state = state * 1664525 + 1013904223;
    const uint other = (state >> 16) * (i + 1) >> 16;
    const uchar card = deck[i];
    deck[i] = deck[other];
    deck[other] = card;
  }
  uint hash = 0;
  for (uint i = 0; i < cards; ++i) hash = hash * 31 + deck[i];
  out[id] = hash;
}
