#pragma once

#include "recompiler/spirv/specialize.hpp"

namespace lockstep::reference {

// The specializer with its tables in ordered maps and sets. It has no planted faults.
Status specialize(spirv::Module& module, const spirv::Specialization& specialization, Fault fault);

}  // namespace lockstep::reference
