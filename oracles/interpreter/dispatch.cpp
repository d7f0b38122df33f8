#include "oracles/interpreter/dispatch.hpp"

#include <algorithm>

#include "oracles/interpreter/wave.hpp"

namespace lockstep::interp {

Dispatch::Dispatch(const Shader& program, const Memory& initial, const Options& settings)
    : shader(program), options(settings), lds({}, round_up(program.launch.lds_bytes, 4), clock) {
  for (std::size_t i = 0; i < shader.regions.size(); ++i) {
    const std::span<const u8> bytes = initial.at(i);
    regions.emplace_back(shader.regions[i].scratch ? bytes.first(0) : bytes, shader.regions[i].size, clock);
    by_address_.push_back(i);
  }
  std::ranges::sort(by_address_, {}, [&](std::size_t i) { return shader.regions[i].address; });
}

void Dispatch::find_region(u64 address) {
  const auto after =
      std::ranges::upper_bound(by_address_, address, {}, [&](std::size_t i) { return shader.regions[i].address; });
  const Region* const region = after == by_address_.begin() ? nullptr : &shader.regions[after[-1]];
  if (region == nullptr || address - region->address >= region->size) {
    throw Stop{Ending::Undefined, fmt::format("address {:#x} is not mapped", address), address};
  }
  last_found_ = {region->address, region->size, &regions[after[-1]]};
}

}  // namespace lockstep::interp
