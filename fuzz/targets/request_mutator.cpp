#include <algorithm>

#include "fuzz/entries/entries.hpp"

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t room);

// One change in eight is the engine's own, which reaches the fields and the damage that the mutator leaves alone.
extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t room, unsigned seed) {
  const lockstep::Bytes mutant = lockstep::fuzz::mutate_request_bytes({data, size}, seed);
  if (seed % 8 == 0 || mutant.size() > room) return LLVMFuzzerMutate(data, size, room);
  return std::ranges::copy(mutant, data).out - data;
}

extern "C" std::size_t LLVMFuzzerCustomCrossOver(const std::uint8_t* data, std::size_t size, const std::uint8_t* donor,
                                                 std::size_t donor_size, std::uint8_t* out, std::size_t room,
                                                 unsigned seed) {
  const lockstep::Bytes mutant = lockstep::fuzz::mutate_request_bytes({data, size}, seed, {donor, donor_size});
  return mutant.size() > room ? 0 : std::ranges::copy(mutant, out).out - out;
}
