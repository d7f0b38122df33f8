#pragma once

#include <span>

#include "recompiler/spirv/module.hpp"

namespace lockstep::spirv {

// Whether it is a name or a decoration of the one id that is its first operand.
bool annotates_first_operand(spv::Op opcode);

// Erases the names and decorations of ids whose definitions have been erased. `deleted` is in order of deletion, which
// decides the order of what is left in an OpGroupDecorate: as in SPIRV-Tools, the last target fills each gap.
void erase_annotations(Module& module, std::span<const Id> deleted);

}  // namespace lockstep::spirv
