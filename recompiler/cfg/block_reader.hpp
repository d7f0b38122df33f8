#pragma once

#include <optional>

#include "recompiler/cfg/code_graph.hpp"

namespace lockstep::cfg {

// The words at which execution may go on after one instruction, as far as the instruction itself tells.
struct Exits {
  std::optional<std::size_t> taken;
  std::optional<std::size_t> next;
};

// Cuts code into basic blocks. An instruction leads a block when a branch reaches it, or when two readings of
// overlapping words fall into it.
class BlockReader {
 public:
  BlockReader(std::span<const std::uint32_t> code, Fault fault)
      : code_(code), fault_(fault), marks_(code.size(), Mark::Unseen) {}

  // Finds the leaders that this word reaches by relative branches.
  Status explore(std::size_t root);
  [[nodiscard]] std::vector<std::size_t> leaders() const;  // ascending
  [[nodiscard]] bool met_call_or_jump() const { return met_call_or_jump_; }

  // Appends the instructions from an explored word up to the next leader.
  Result<Exits> read(std::size_t index, std::vector<PlacedInstruction>& instructions) const;

 private:
  enum class Mark : std::uint8_t { Unseen, Inside, Leader };

  std::span<const std::uint32_t> code_;
  Fault fault_;
  std::vector<Mark> marks_;
  bool met_call_or_jump_ = false;
};

inline bool is_call_or_jump(rdna::Opcode opcode) {
  return opcode == rdna::Opcode::s_call_b64 || opcode == rdna::Opcode::s_swappc_b64 ||
         opcode == rdna::Opcode::s_setpc_b64;
}

}  // namespace lockstep::cfg
