// A 64-bit hash: an FNV-1a step and a rotation for each word, then SplitMix64's finaliser.
enum { threads = 64 };

kernel void probe(global const uint* in, global uint* out) {
  const uint id = get_local_id(0);
  ulong hash = 0xcbf29ce484222325UL;
  for (uint i = 0; i < 4; ++i) {
    const uint word = in[4 * id + i];
    hash = (hash ^ word) * 0x100000001b3UL;
    hash = rotate(hash, (ulong)(word >> 26));
  }
  hash = (hash ^ (hash >> 30)) * 0xbf58476d1ce4e5b9UL;
  hash = (hash ^ (hash >> 27)) * 0x94d049bb133111ebUL;
  hash ^= hash >> 31;
  out[2 * id] = (uint)hash;
  out[2 * id + 1] = (uint)(hash >> 32);
}
