#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "recompiler/rdna/instruction.hpp"
#include "recompiler/support/bytes.hpp"
#include "recompiler/support/result.hpp"

namespace lockstep::rdna {

// The instruction that starts at word `index`. Errors are BadInput and name the byte offset.
Result<Instruction> decode(std::span<const std::uint32_t> code, std::size_t index);

// All of them, in the order of the code. Words that are no instruction are passed over.
std::vector<Instruction> instructions_in(std::span<const std::uint32_t> code);

// Appends the instruction in the form that `encoding` and `extension` name; `words` is ignored. Fails, appending
// nothing, when a field does not fit that form. Operands that the opcode does not have are ignored.
Status encode(const Instruction& instruction, Words& code);

}  // namespace lockstep::rdna
