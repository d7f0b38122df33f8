#include "recompiler/cfg/block_reader.hpp"

#include "recompiler/faults.hpp"
#include "recompiler/rdna/codec.hpp"

namespace lockstep::cfg {
namespace {

using rdna::Opcode;

bool falls_through(Opcode opcode) {
  switch (opcode) {
    case Opcode::s_branch:
    case Opcode::s_endpgm:
    case Opcode::s_endpgm_saved:
    case Opcode::s_endpgm_ordered_ps_done:
    case Opcode::s_code_end:
    case Opcode::s_trap:
    case Opcode::s_rfe_b64: return false;
    default: return !is_call_or_jump(opcode);
  }
}

bool has_implied_dword(const rdna::Instruction& instruction) {
  const std::string_view mnemonic = rdna::info(instruction.opcode).mnemonic;
  return instruction.extension != rdna::Extension::None || mnemonic.starts_with("v_fmaak") ||
         mnemonic.starts_with("v_fmamk");
}

// The interpreter shares the decoder, so faults of decoding are planted here.
Result<rdna::Instruction> instruction_at(std::span<const std::uint32_t> code, std::size_t index, Fault fault) {
  Result<rdna::Instruction> read = rdna::decode(code, index);
  if (!read) return read;
  if (fault == Fault::ExtraDwordNotCounted && has_implied_dword(*read)) read->words = 1;
  if (fault == Fault::OpcodeFromOlderGeneration && read->opcode == Opcode::v_fmac_f32 &&
      read->encoding == rdna::Format::Vop2) {
    read->opcode = Opcode::v_ldexp_f32;
  }
  return read;
}

Result<Exits> find_exits(const rdna::Instruction& instruction, std::size_t index, std::size_t code_size, Fault fault) {
  const rdna::OpcodeInfo& info = rdna::info(instruction.opcode);
  const std::size_t next = index + instruction.words;
  Exits exits;
  if (info.effects & rdna::Branches) {
    std::int64_t distance = static_cast<std::int16_t>(instruction.simm16);
    if (fault == Fault::BranchOffsetOverflow) distance = static_cast<std::int16_t>(distance * 4) / 4;
    const std::int64_t target = static_cast<std::int64_t>(next) + distance;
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

}  // namespace

Status BlockReader::explore(std::size_t root) {
  std::vector<std::size_t> pending;
  const auto reach = [&](std::size_t index, bool leads) {
    const bool seen = marks_[index] != Mark::Unseen;
    marks_[index] = seen || leads ? Mark::Leader : Mark::Inside;
    if (!seen) pending.push_back(index);
  };
  reach(root, true);
  while (!pending.empty()) {
    const std::size_t index = pending.back();
    pending.pop_back();
    LOCKSTEP_ASSIGN(const auto instruction, instruction_at(code_, index, fault_));
    LOCKSTEP_ASSIGN(const auto exits, find_exits(instruction, index, code_.size(), fault_));
    met_call_or_jump_ |= is_call_or_jump(instruction.opcode);
    if (exits.taken) reach(*exits.taken, true);
    if (exits.next) reach(*exits.next, exits.taken.has_value());
  }
  return {};
}

std::vector<std::size_t> BlockReader::leaders() const {
  std::vector<std::size_t> leaders;
  for (std::size_t index = 0; index < marks_.size(); ++index) {
    if (marks_[index] == Mark::Leader) leaders.push_back(index);
  }
  return leaders;
}

Result<Exits> BlockReader::read(std::size_t index, std::vector<PlacedInstruction>& instructions) const {
  if (instructions.empty()) {
    // No instruction is this long, so a longer gap is data after the block.
    constexpr std::size_t longest_gap = 8;
    std::size_t count = 1;
    for (std::size_t last = index, at = index + 1; at < marks_.size() && at <= last + longest_gap; ++at) {
      if (marks_[at] == Mark::Leader) break;
      if (marks_[at] == Mark::Unseen) continue;
      last = at;
      ++count;
    }
    instructions.reserve(count);
  }
  while (true) {
    LOCKSTEP_ASSIGN(const auto instruction, instruction_at(code_, index, fault_));
    LOCKSTEP_ASSIGN(const auto exits, find_exits(instruction, index, code_.size(), fault_));
    instructions.push_back({index, instruction});
    if (!exits.next || marks_[*exits.next] == Mark::Leader) return exits;
    index = *exits.next;
  }
}

}  // namespace lockstep::cfg
