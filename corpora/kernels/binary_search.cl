// Binary search with an early exit, over a table in memory.
enum { threads = 64 };

// The index in the high bits keeps any input sorted.
static uint entry(global const uint* in, uint index) { return 4 * index + (in[index] & 3); }

kernel void probe(global const uint* in, global uint* out) {
  const uint id = get_local_id(0);
  const uint key = in[4 * id] >> 22;
  uint low = 0, high = 4 * threads, probes = 0;
  int found = -1;
  while (low < high) {
    const uint middle = (low + high) / 2;
    const uint value = entry(in, middle);
    ++probes;
    if (value == key) {
      found = (int)middle;
      break;
    }
    if (value < key) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  out[3 * id] = (uint)found;
  out[3 * id + 1] = low;
  out[3 * id + 2] = probes;
}
