// A histogram with atomics: counts and maxima gather in LDS, and totals in memory.
enum { threads = 128 };

enum { bins = 16 };

kernel void probe(global const uint* in, global uint* out) {
  local uint counts[bins];
  local uint largest[bins];
  const uint id = get_local_id(0);
  if (id < bins) counts[id] = largest[id] = out[2 * bins + id] = 0;
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);

  for (uint i = 0; i < 4; ++i) {
    const uint word = in[4 * id + i];
    const uint bin = popcount(word) % bins;
    atomic_add(&counts[bin], 1);
    atomic_max(&largest[bin], word);
    atomic_add(&out[2 * bins + bin], word);
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  if (id < bins) {
    out[id] = counts[id];
    out[bins + id] = largest[id];
  }
}
