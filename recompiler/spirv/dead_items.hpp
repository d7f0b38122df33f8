#pragma once

#include "recompiler/options.hpp"
#include "recompiler/spirv/module.hpp"

// Both passes delete an item with its names and decorations. Those do not keep it alive, unless they mean something
// outside the module's code: a linkage, a built-in, a string, or a decoration that the grammar lacks.
namespace lockstep::spirv {

// Keeps the functions whose ids are used at module level, as by an entry point, and all that they refer to. A module
// without an entry point is left alone, and so is a function that holds an unknown opcode.
void remove_unreachable_helpers(Module& module, Fault fault = {});

// Deletes the scalar, boolean, null and composite constants that nothing uses, or only other such constants.
// Specialization constants stay.
void remove_unreferenced_constants(Module& module, Fault fault = {});

}  // namespace lockstep::spirv
