// The hazards are those that LLVM works around for gfx1010 to gfx1013. No data flow is followed: each instruction that
// could start or end one is guarded.
#include "oracles/subjects/hardware_code.hpp"

#include <algorithm>
#include <initializer_list>
#include <map>
#include <vector>

#include "recompiler/rdna/codec.hpp"

namespace lockstep {
namespace {

using rdna::Format;
using rdna::Instruction;
using enum rdna::Opcode;

constexpr std::uint32_t wait_for_loads = 0xbf8c0000;         // s_waitcnt 0
constexpr std::uint32_t wait_for_stores = 0xbbfd0000;        // s_waitcnt_vscnt null, 0
constexpr std::uint32_t wait_for_scalar_reads = 0xbfa3fffe;  // s_waitcnt_depctr 0xfffe
constexpr std::uint32_t nop = 0xbf800000;
constexpr std::int64_t faulty_branch_offset = 0x3f;

bool has_any(std::string_view mnemonic, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return mnemonic.find(part) != mnemonic.npos; });
}

Status check_opcode(const Instruction& instruction, const rdna::Processor& processor) {
  const rdna::OpcodeInfo& row = rdna::info(instruction.opcode);
  const std::string_view name = row.mnemonic;
  if (row.format >= Format::Scratch || row.format == Format::Vintrp || instruction.memory.gds ||
      has_any(name, {"s_sethalt", "s_setkill", "s_sendmsg", "s_trap", "s_rfe", "s_endpgm_", "s_inst_prefetch",
                     "s_clause", "ds_gws", "ds_ordered", "v_illegal", "v_interp"})) {
    return unsupported("{} could stall or trap a GPU", name);
  }
  if (has_any(name, {"atomic_f"})) return unsupported("{} needs memory on the GPU, which a runner does not give", name);
  const bool scalar_write =
      row.format == Format::Smem && has_any(name, {"store", "atomic", "scratch", "_wb", "discard"});
  const bool only_rdna1 = scalar_write || has_any(name, {"v_mad_f32", "v_mac_f32", "v_madak_f32", "v_madmk_f32",
                                                         "v_mad_legacy", "v_mac_legacy", "_src2_", "s_get_waveid"});
  if (only_rdna1 && processor.is_rdna2()) return unsupported("{} lacks {}", processor.name, name);
  return {};
}

struct Piece {
  Words before;
  Instruction instruction;
  Words words;
  Words after;
  std::size_t old_end = 0;

  [[nodiscard]] bool branches() const { return (rdna::info(instruction.opcode).effects & rdna::Branches) != 0; }
};

void guard(Piece& piece) {
  const Instruction& instruction = piece.instruction;
  const rdna::OpcodeInfo& row = rdna::info(instruction.opcode);
  // Besides the data, this covers a write to an SGPR that an access still reads, and a branch between LDS and memory.
  if (row.format == Format::Smem) piece.after = {wait_for_loads};
  if (row.format >= Format::Ds) piece.after = {wait_for_loads, wait_for_stores};

  // A vector write to EXEC may overtake a scalar read of it.
  const bool writes_exec = (row.effects & rdna::WritesExec) != 0 || instruction.sdst == rdna::operand::exec_lo ||
                           ((row.effects & rdna::ScalarDst) != 0 && instruction.dst >= rdna::operand::exec_lo);
  if (row.format >= Format::Vop1 && writes_exec) piece.before = {wait_for_scalar_reads};

  // A lane permutation must not be the first vector instruction after v_cmpx.
  if (instruction.opcode == v_permlane16_b32 || instruction.opcode == v_permlanex16_b32) {
    const rdna::Operand source = instruction.src[0];
    std::ignore =
        rdna::encode({.opcode = v_mov_b32, .encoding = Format::Vop1, .dst = source, .src = {source}}, piece.before);
  }
}

Result<std::vector<Piece>> guarded_pieces(const Words& code, const rdna::Processor& processor) {
  std::vector<Piece> pieces;
  for (std::size_t index = 0; index < code.size(); index = pieces.back().old_end) {
    const Result<Instruction> instruction = rdna::decode(code, index);
    if (!instruction) return unsupported("it has data among its code");
    if (instruction->opcode == s_getpc_b64) return unsupported("it computes addresses in its own code");
    LOCKSTEP_TRY(check_opcode(*instruction, processor));
    const auto words = std::span{code}.subspan(index, instruction->words);
    guard(pieces.emplace_back(Piece{{}, *instruction, {words.begin(), words.end()}, {}, index + words.size()}));
  }
  return pieces;
}

// False, after it has moved code, if a branch had the one offset that gfx10.1 gets wrong.
Result<bool> aim_branches(std::vector<Piece>& pieces) {
  std::map<std::int64_t, std::int64_t> starts{{0, 0}};  // new for old
  std::int64_t end = 0;
  for (const Piece& piece : pieces) {
    end += static_cast<std::int64_t>(piece.before.size() + piece.words.size() + piece.after.size());
    starts[static_cast<std::int64_t>(piece.old_end)] = end;
  }
  bool settled = true;
  for (Piece& piece : pieces) {
    if (!piece.branches()) continue;
    const auto old_end = static_cast<std::int64_t>(piece.old_end);
    const auto target = starts.find(old_end + static_cast<std::int16_t>(piece.instruction.simm16));
    if (target == starts.end()) return unsupported("a branch goes to no instruction");
    const std::int64_t offset = target->second - (starts[old_end] - static_cast<std::int64_t>(piece.after.size()));
    if (offset != static_cast<std::int16_t>(offset)) return unsupported("the waits put a branch out of reach");
    piece.words[0] = (piece.words[0] & 0xffff0000) | static_cast<std::uint16_t>(offset);
    if (offset != faulty_branch_offset) continue;
    piece.after.push_back(nop);
    settled = false;
  }
  return settled;
}

}  // namespace

Result<Words> code_for_hardware(const Words& code, const rdna::Processor& processor) {
  LOCKSTEP_ASSIGN(std::vector<Piece> pieces, guarded_pieces(code, processor));
  for (bool settled = false; !settled;) {
    LOCKSTEP_ASSIGN(settled, aim_branches(pieces));
  }
  Words guarded;
  for (const Piece& piece : pieces) {
    for (const Words* part : {&piece.before, &piece.words, &piece.after}) {
      guarded.insert(guarded.end(), part->begin(), part->end());
    }
  }
  return guarded;
}

}  // namespace lockstep
