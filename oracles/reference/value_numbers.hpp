#pragma once

#include <cstdint>
#include <map>

#include "recompiler/spirv/module.hpp"

namespace lockstep::reference {

// Results with the same number hold the same value. Labels, functions and parameters have none.
std::map<spirv::Id, std::uint32_t> number_values(const spirv::Module& module);

}  // namespace lockstep::reference
