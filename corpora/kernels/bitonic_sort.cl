// A bitonic sort of signed keys in LDS, with a barrier inside nested loops.
enum { threads = 128 };

kernel void probe(global const uint* in, global uint* out) {
  local int keys[threads];
  const uint id = get_local_id(0);
  keys[id] = (int)in[4 * id];
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint run = 2; run <= threads; run *= 2) {
    for (uint distance = run / 2; distance > 0; distance /= 2) {
      const uint partner = id ^ distance;
      if (partner > id) {
        const int mine = keys[id], theirs = keys[partner];
        const bool ascending = (id & run) == 0;
        if ((mine > theirs) == ascending) {
          keys[id] = theirs;
          keys[partner] = mine;
        }
      }
      barrier(CLK_LOCAL_MEM_FENCE);
    }
  }
  out[id] = (uint)keys[id];
}
