#include "recompiler/cfg/code_graph.hpp"

#include <algorithm>
#include <optional>

#include "recompiler/rdna/codec.hpp"

namespace lockstep::cfg {
namespace {

using rdna::Opcode;

enum class Mark : std::uint8_t { Unseen, Inside, Leader };

// The words at which execution may go on after one instruction.
struct Exits {
  std::optional<std::size_t> taken;
  std::optional<std::size_t> next;
};

bool falls_through(Opcode opcode) {
  switch (opcode) {
    case Opcode::s_branch:
    case Opcode::s_endpgm:
    case Opcode::s_endpgm_saved:
    case Opcode::s_endpgm_ordered_ps_done:
    case Opcode::s_code_end:
    case Opcode::s_trap:
    case Opcode::s_setpc_b64:
    case Opcode::s_swappc_b64:
    case Opcode::s_rfe_b64: return false;
    default: return true;
  }
}

Result<Exits> find_exits(const rdna::Instruction& instruction, std::size_t index, std::size_t code_size) {
  const rdna::OpcodeInfo& info = rdna::info(instruction.opcode);
  const std::size_t next = index + instruction.words;
  Exits exits;
  if (info.effects & rdna::Branches) {
    const std::int64_t target = static_cast<std::int64_t>(next) + static_cast<std::int16_t>(instruction.simm16);
    if (target < 0 || target >= static_cast<std::int64_t>(code_size)) {
      return bad_input("{} at offset {:#x} branches out of the code", info.mnemonic, index * 4);
    }
    exits.taken = static_cast<std::size_t>(target);
  }
  if (falls_through(instruction.opcode)) {
    if (next >= code_size) {
      return bad_input("control runs off the end of the code after {} at offset {:#x}", info.mnemonic, index * 4);
    }
    exits.next = next;
  }
  return exits;
}

// The first word of every block, ascending. An instruction leads a block when a branch reaches it, or when two
// readings of overlapping words fall into it.
Result<std::vector<std::size_t>> find_leaders(std::span<const std::uint32_t> code) {
  std::vector<Mark> marks(code.size(), Mark::Unseen);
  std::vector<std::size_t> pending;
  const auto reach = [&](std::size_t index, bool leads) {
    const bool seen = marks[index] != Mark::Unseen;
    marks[index] = seen || leads ? Mark::Leader : Mark::Inside;
    if (!seen) pending.push_back(index);
  };
  reach(0, true);
  while (!pending.empty()) {
    const std::size_t index = pending.back();
    pending.pop_back();
    LOCKSTEP_ASSIGN(const auto instruction, rdna::decode(code, index));
    LOCKSTEP_ASSIGN(const auto exits, find_exits(instruction, index, code.size()));
    if (exits.taken) reach(*exits.taken, true);
    if (exits.next) reach(*exits.next, exits.taken.has_value());
  }
  std::vector<std::size_t> leaders;
  for (std::size_t index = 0; index < marks.size(); ++index) {
    if (marks[index] == Mark::Leader) leaders.push_back(index);
  }
  return leaders;
}

Result<CodeBlock> read_block(std::span<const std::uint32_t> code, std::size_t index,
                             const std::vector<std::size_t>& leaders) {
  CodeBlock block;
  while (true) {
    LOCKSTEP_ASSIGN(const auto instruction, rdna::decode(code, index));
    LOCKSTEP_ASSIGN(const auto exits, find_exits(instruction, index, code.size()));
    block.instructions.push_back({index, instruction});
    if (exits.next && !std::binary_search(leaders.begin(), leaders.end(), *exits.next)) {
      index = *exits.next;
      continue;
    }
    for (const auto& target : {exits.taken, exits.next}) {
      if (!target) continue;
      const auto leader = std::lower_bound(leaders.begin(), leaders.end(), *target);
      block.successors.push_back(static_cast<std::uint32_t>(leader - leaders.begin()));
    }
    return block;
  }
}

}  // namespace

Result<CodeGraph> build_code_graph(std::span<const std::uint32_t> code) {
  if (code.empty()) return bad_input("there is no instruction at offset 0x0: the code is empty");
  LOCKSTEP_ASSIGN(const auto leaders, find_leaders(code));
  CodeGraph graph;
  for (const std::size_t leader : leaders) {
    LOCKSTEP_ASSIGN(auto block, read_block(code, leader, leaders));
    graph.blocks.push_back(std::move(block));
  }
  return graph;
}

}  // namespace lockstep::cfg
