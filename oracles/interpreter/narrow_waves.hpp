#pragma once

#include <optional>

#include "oracles/interpreter/interpreter.hpp"

namespace lockstep::interp {

struct RegionContents {
  Bytes bytes;
  Words open;
};

// What one group, of whole waves along x, leaves in a region if every `width` threads get a wave to themselves: they
// then share no lane mask, vote or scalar with the others, and only a barrier orders their accesses with theirs.
// Nothing, if that run does not reach its end.
std::optional<RegionContents> run_on_narrow_waves(const Shader& shader, const Memory& memory, std::uint32_t width,
                                                  std::size_t region, const Options& options);

}  // namespace lockstep::interp
