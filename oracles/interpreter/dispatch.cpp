#include "oracles/interpreter/dispatch.hpp"

#include <algorithm>

#include "oracles/interpreter/wave.hpp"

namespace lockstep::interp {

Dispatch::Dispatch(const Shader& program, const Memory& initial, const Options& settings)
    : shader(program), options(settings), lds({}, round_up(program.launch.lds_bytes, 4), clock) {
  for (std::size_t i = 0; i < shader.regions.size(); ++i) {
    regions.emplace_back(initial.at(i), shader.regions[i].size, clock);
    by_address_.push_back(i);
  }
  std::ranges::sort(by_address_, {}, [&](std::size_t i) { return shader.regions[i].address; });
}

Dispatch::Place Dispatch::locate(u64 address) {
  const auto maps = [&](std::size_t i) { return address - shader.regions[i].address < shader.regions[i].size; };
  if (regions.empty() || !maps(last_region_)) {
    const auto after =
        std::ranges::upper_bound(by_address_, address, {}, [&](std::size_t i) { return shader.regions[i].address; });
    if (after == by_address_.begin() || !maps(after[-1])) {
      throw Stop{Ending::Undefined, fmt::format("address {:#x} is not mapped", address)};
    }
    last_region_ = after[-1];
  }
  return {&regions[last_region_], address - shader.regions[last_region_].address};
}

}  // namespace lockstep::interp
