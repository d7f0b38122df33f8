#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "recompiler/spirv/module.hpp"

namespace lockstep::equiv {

struct Mutant {
  Words words;
  std::string description;  // such as "%12: OpFAdd became OpFSub"
};

// Up to `count` valid modules, each of which differs from a valid `module` in one instruction, and no two in the same.
// That instruction reaches an output by static data or control flow, so most mutants behave otherwise, but not all.
std::vector<Mutant> make_mutants(const spirv::Module& module, std::uint64_t seed, std::size_t count);

}  // namespace lockstep::equiv
