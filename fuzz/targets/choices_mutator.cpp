#include <algorithm>

#include "fuzz/choices.hpp"

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t room);

// Choices that have run out are all zero, and the engine starts with a few bytes and adds more only slowly. Left to
// itself it would make the smallest cases for hours. So one change in eight gives the input a new, random tail.
extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t room, unsigned seed) {
  lockstep::fuzz::Choices choices{seed};
  if (!choices.one_in(8)) return LLVMFuzzerMutate(data, size, room);
  const std::size_t kept = choices.below(std::min(size, room) + 1);
  const std::size_t end = std::min(room, kept + (std::size_t{16} << choices.below(9)));
  std::generate(data + kept, data + end, [&] { return choices.below(256); });
  return end;
}
