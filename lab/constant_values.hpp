#pragma once

#include <string>
#include <vector>

#include "recompiler/spirv/interface.hpp"
#include "recompiler/spirv/module.hpp"

namespace lockstep::lab {

// Reads settings of the form ID=VALUE, each as the type that the module gives that specialization constant: true or
// false, an integer, or a float. A value that starts with 0x gives the bits.
Result<std::vector<spirv::SpecConstant>> parse_constant_values(const std::vector<std::string>& settings,
                                                               const spirv::Module& module);

}  // namespace lockstep::lab
