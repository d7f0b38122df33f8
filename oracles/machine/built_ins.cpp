#include "oracles/machine/built_ins.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

namespace lockstep::machine {
namespace {

using enum spv::BuiltIn;

void fill_local_id(std::uint32_t axis, std::uint32_t first, const Launch& launch,
                   std::span<std::uint32_t> invocations) {
  const auto& size = launch.local_size;
  std::uint32_t* out = invocations.data();
  for (std::uint32_t z = 0; z < size[2]; ++z) {
    for (std::uint32_t y = 0; y < size[1]; ++y, out += size[0]) {
      if (axis == 0) {
        std::iota(out, out + size[0], first);
      } else {
        std::fill_n(out, size[0], first + (axis == 1 ? y : z));
      }
    }
  }
}

std::uint64_t subgroup_mask(spv::BuiltIn built_in, std::uint32_t lane, std::uint32_t width) {
  const std::uint64_t all = ~0ULL >> (64 - width);
  const std::uint64_t own = 1ULL << lane;
  const std::uint64_t below = own - 1;
  switch (built_in) {
    case SubgroupEqMask: return own;
    case SubgroupLtMask: return below;
    case SubgroupLeMask: return below | own;
    case SubgroupGeMask: return all & ~below;
    default: return all & ~below & ~own;
  }
}

}  // namespace

std::uint32_t built_in_components(spv::BuiltIn built_in) {
  switch (built_in) {
    case LocalInvocationIndex:
    case SubgroupSize:
    case NumSubgroups:
    case SubgroupId:
    case SubgroupLocalInvocationId:
    case DeviceIndex: return 1;
    case NumWorkgroups:
    case WorkgroupSize:
    case WorkgroupId:
    case LocalInvocationId:
    case GlobalInvocationId: return 3;
    case SubgroupEqMask:
    case SubgroupGeMask:
    case SubgroupGtMask:
    case SubgroupLeMask:
    case SubgroupLtMask: return 4;
    default: return 0;
  }
}

void fill_built_in(spv::BuiltIn built_in, std::uint32_t component, const Launch& launch,
                   std::span<std::uint32_t> invocations) {
  const std::uint32_t width = launch.subgroup_size;
  const auto count = static_cast<std::uint32_t>(invocations.size());
  const auto same = [&](std::uint32_t value) { std::fill(invocations.begin(), invocations.end(), value); };
  const auto each = [&](auto value_of) {
    for (std::uint32_t i = 0; i < count; ++i) invocations[i] = value_of(i);
  };
  switch (built_in) {
    case LocalInvocationIndex: return each([](std::uint32_t i) { return i; });
    case SubgroupSize: return same(width);
    case NumSubgroups: return same((count + width - 1) / width);
    case SubgroupId: return each([=](std::uint32_t i) { return i >> std::countr_zero(width); });
    case SubgroupLocalInvocationId: return each([=](std::uint32_t i) { return i & (width - 1); });
    case DeviceIndex: return same(0);
    case NumWorkgroups: return same(launch.groups[component]);
    case WorkgroupSize: return same(launch.local_size[component]);
    case WorkgroupId: return same(launch.group[component]);
    case LocalInvocationId: return fill_local_id(component, 0, launch, invocations);
    case GlobalInvocationId:
      return fill_local_id(component, launch.group[component] * launch.local_size[component], launch, invocations);
    default:
      if (component >= 2) return same(0);
      return each([=](std::uint32_t i) {
        return static_cast<std::uint32_t>(subgroup_mask(built_in, i & (width - 1), width) >> (32 * component));
      });
  }
}

}  // namespace lockstep::machine
