#pragma once

#include <optional>

#include "oracles/interpreter/bits.hpp"
#include "recompiler/rdna/instruction.hpp"

namespace lockstep::interp {

// Where one lane of a DPP instruction gets its first operand.
struct DppSource {
  bool writes = true;            // false: the lane keeps its destination
  std::optional<unsigned> lane;  // none: the operand is zero
};

DppSource dpp_source(const rdna::Instruction& instruction, unsigned lane, u64 active);

}  // namespace lockstep::interp
