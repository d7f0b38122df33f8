// An inclusive prefix sum in LDS, over several waves, with two barriers in each step.
enum { threads = 256 };

kernel void probe(global const uint* in, global uint* out) {
  local uint sums[threads];
  const uint id = get_local_id(0);
  sums[id] = in[4 * id];
  for (uint distance = 1; distance < threads; distance *= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    const uint earlier = id >= distance ? sums[id - distance] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    sums[id] += earlier;
  }
  out[id] = sums[id];
}
