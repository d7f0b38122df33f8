#pragma once

#include <span>

#include "recompiler/options.hpp"
#include "recompiler/spirv/interface.hpp"
#include "recompiler/spirv/module.hpp"

namespace lockstep::spirv {

struct Specialization {
  std::span<const SpecConstant> values;  // a constant that has none here takes its default
  bool reuse_casts = true;               // a repeated bitcast or NaN test in a block gives way to the first
};

// Makes specialization constants plain, then folds, prunes branches, propagates copies and removes dead code, in time
// linear in the module. A second run changes nothing. Decorated results stay as they are, and so does whatever an
// instruction that is not understood may mention. Two values for one constant are BadInput.
Status specialize(Module& module, const Specialization& specialization, Fault fault);

}  // namespace lockstep::spirv
