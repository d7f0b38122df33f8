#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "recompiler/rdna/instruction.hpp"
#include "recompiler/support/result.hpp"

namespace lockstep::cfg {

struct PlacedInstruction {
  std::size_t index = 0;  // of its first word
  rdna::Instruction instruction;
};

struct CodeBlock {
  std::vector<PlacedInstruction> instructions;  // never empty
  // None after an end or a computed jump. After a conditional branch: taken, then not taken; the two may be equal.
  std::vector<std::uint32_t> successors;
};

// The basic blocks that word 0 can reach, in order of address. Words that nothing reaches are never decoded, and a
// branch into the middle of an instruction starts a second reading of the same words.
struct CodeGraph {
  std::vector<CodeBlock> blocks;
};

// Words that are no instruction and control that leaves the code are BadInput, with the byte offset.
Result<CodeGraph> build_code_graph(std::span<const std::uint32_t> code);

}  // namespace lockstep::cfg
