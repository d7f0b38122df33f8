// The edit distance between two strings of 16 two-bit letters, by Myers' bit-parallel algorithm.
enum { threads = 64 };

enum { letters = 16 };

// A bit for each place at which the string has this letter.
static uint places_of(uint string, uint letter) {
  uint places = 0;
  for (uint i = 0; i < letters; ++i) {
    if ((string >> 2 * i & 3) == letter) places |= 1u << i;
  }
  return places;
}

kernel void probe(global const uint* in, global uint* out) {
  const uint id = get_local_id(0);
  const uint pattern = in[4 * id];
  const uint text = (pattern >> 2 * (id % 4)) ^ (in[4 * id + 1] & in[4 * id + 2]);
  uint up = ~0u, down = 0, distance = letters;
  for (uint i = 0; i < letters; ++i) {
    const uint equal = places_of(pattern, text >> 2 * i & 3);
    const uint diagonal = (((equal & up) + up) ^ up) | equal | down;
    const uint grows = down | ~(diagonal | up);
    const uint shrinks = up & diagonal;
    distance += (grows >> (letters - 1) & 1) - (shrinks >> (letters - 1) & 1);
    up = shrinks << 1 | ~(diagonal | grows << 1 | 1);
    down = diagonal & (grows << 1 | 1);
  }
  out[id] = distance;
}
