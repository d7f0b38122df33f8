#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "recompiler/rdna/instruction.hpp"
#include "recompiler/shader.hpp"
#include "recompiler/support/result.hpp"

namespace lockstep {
enum class Fault : std::uint8_t;
}  // namespace lockstep

namespace lockstep::cfg {

struct PlacedInstruction {
  std::size_t index = 0;  // of its first word
  rdna::Instruction instruction;
};

// Where a call comes back to: a block that returns, and the position among its successors.
struct ReturnEdge {
  std::uint32_t block = 0;
  std::uint32_t position = 0;
};

struct CodeBlock {
  // A block without any is the return of a routine. It goes on along the edge that the latest call named.
  std::vector<PlacedInstruction> instructions;
  // None after an end. After a conditional branch: taken, then not taken; the two may be equal.
  std::vector<std::uint32_t> successors;
  std::optional<ReturnEdge> return_edge;  // after a call of a routine that returns
};

// The basic blocks that word 0 can reach, the entry first. Without calls they are in order of address. Words that
// nothing reaches are never decoded, and a branch into the middle of an instruction starts a second reading of them.
struct CodeGraph {
  std::vector<CodeBlock> blocks;
};

// Words that are no instruction and control that leaves the code are BadInput, with the byte offset. Recursion and
// targets that are not constant are Unsupported.
Result<CodeGraph> build_code_graph(const Shader& shader, Fault fault = {});

}  // namespace lockstep::cfg
