#include "fuzz/reduce/lane_masks.hpp"

#include <algorithm>
#include <map>

#include "fuzz/programs/opcode_families.hpp"

namespace lockstep::fuzz::shrink {
namespace {

namespace operand = rdna::operand;

bool keeps_bits_apart(const rdna::OpcodeInfo& row) {
  return is_named(row, "s_mov_b* s_cmov_b* s_cselect_b* s_not_b* s_and* s_or* s_xor* s_nand* s_nor* s_xnor* s_wqm_b*");
}

// Turns the uses after an instruction into those before it.
void step_back(rdna::Instruction in, unsigned wave_size, ScalarUses& uses) {
  const rdna::OpcodeInfo& row = rdna::info(in.opcode);
  const bool with_exec = has(row, rdna::WritesExec) || is_exec(in.dst) || std::ranges::any_of(in.src, is_exec);
  const bool mask_logic = keeps_bits_apart(row) && (with_exec || uses.as_mask.contains(in.dst));
  ScalarUses read;
  const auto add = [](Registers& set, Operand first, unsigned count) {
    for (unsigned i = 0; i < count; ++i) set.insert(static_cast<Operand>(first + i));
  };
  if (has(row, rdna::ReadsVcc)) add(read.as_mask, operand::vcc_lo, wave_size / 32);
  for_each_register_field(in, wave_size, [&](Operand& first, unsigned count, bool written) {
    if (is_vector(first)) return;
    if (written && !has(row, rdna::ReadsDst)) {
      const auto inside = [&](Operand name) { return name >= first && name < first + count; };
      std::erase_if(uses.as_mask, inside);
      std::erase_if(uses.as_number, inside);
    } else if (!written) {
      const bool selects = &first == &in.src[2] && row.sources[2] == rdna::OperandType::Mask;
      add(mask_logic || selects ? read.as_mask : read.as_number, first, count);
    }
  });
  uses.as_mask.merge(read.as_mask);
  uses.as_number.merge(read.as_number);
}

}  // namespace

ScalarUses scalar_uses(const Listing& listing, unsigned wave_size) {
  std::map<std::size_t, ScalarUses> at_targets;
  for (const Line& line : listing) {
    if (line.target) at_targets.try_emplace(*line.target);
  }
  ScalarUses uses;
  for (std::size_t at = listing.size(); at-- > 0;) {
    const Line& line = listing[at];
    if (line.target) {
      ScalarUses there = at_targets.at(*line.target);
      uses.as_mask.merge(there.as_mask);
      uses.as_number.merge(there.as_number);
    }
    if (line.instruction) step_back(*line.instruction, wave_size, uses);
    if (const auto target = at_targets.find(at); target != at_targets.end()) target->second = uses;
  }
  return uses;
}

std::optional<Operand> mask_made_by(const rdna::Instruction& instruction) {
  const rdna::OpcodeInfo& row = rdna::info(instruction.opcode);
  if (!has(row, rdna::WritesMask) || instruction.sdst == operand::null) return std::nullopt;
  return instruction.sdst;
}

}  // namespace lockstep::fuzz::shrink
