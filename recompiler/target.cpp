#include "recompiler/target.hpp"

#include <vector>

namespace lockstep {

std::span<const Target> named_targets() {
  static const std::vector<Target> targets = {
      {.name = "portable"},
      {.name = "subgroup32", .subgroup_size = 32},
      {.name = "subgroup64", .subgroup_size = 64},
      {.name = "nvidia", .subgroup_size = 32, .shared_bytes = 49152, .fused_fma = true},
  };
  return targets;
}

Result<Target> find_target(std::string_view name) {
  std::string known;
  for (const Target& target : named_targets()) {
    if (target.name == name) return target;
    known += (known.empty() ? "" : ", ") + target.name;
  }
  return bad_input("unknown target '{}'; the targets are {}", name, known);
}

}  // namespace lockstep
