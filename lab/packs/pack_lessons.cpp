#include "lab/packs/pack_lessons.hpp"

#include <algorithm>

#include "fuzz/programs/code_writer.hpp"
#include "recompiler/rdna/codec.hpp"

namespace lockstep::lab {
namespace {

constexpr std::uint64_t packs_of_rest = 500;
// About a round, in which the opcode that is to blame, if there is one, shows by itself.
constexpr std::uint64_t packs_without_sequences = 24;
// A form that this many opcodes lack, and none has, is taken to be missing from all.
constexpr unsigned refusals_of_a_missing_form = 8;

// The pack that failed is not among them, so it fails again when it is replayed.
bool is_within(std::uint64_t pack, std::uint64_t failed, std::uint64_t packs) {
  return pack > failed && pack <= failed + packs;
}

}  // namespace

fuzz::Forms forms_of(const fuzz::PackedProbe& probe) {
  fuzz::Forms forms;
  for (const rdna::Instruction& instruction : rdna::instructions_in(probe.code)) {
    if (instruction.opcode == probe.opcode) forms |= fuzz::forms_of(instruction);
  }
  return forms;
}

bool PackLessons::would_be_refused(const fuzz::PackedProbe& probe) const {
  return std::ranges::any_of(rdna::instructions_in(probe.code), [&](const rdna::Instruction& each) {
    if (each.opcode == probe.opcode) return !allowed_.admits(each);
    return !allowed_.has(each.opcode) && !has_accepted(each.opcode);
  });
}

bool PackLessons::is_resting(const fuzz::PackedProbe& probe, std::uint64_t pack) const {
  if (!probe.opcode && sequence_failed_in_ && is_within(pack, *sequence_failed_in_, packs_without_sequences))
    return true;
  return std::ranges::any_of(rdna::instructions_in(probe.code),
                             [&](const rdna::Instruction& each) { return is_resting(each.opcode, pack); });
}

bool PackLessons::is_resting(rdna::Opcode opcode, std::uint64_t pack) const {
  const auto failed = failed_in_.find(opcode);
  return failed != failed_in_.end() && is_within(pack, failed->second, packs_of_rest);
}

void PackLessons::note_accepted(const fuzz::PackedProbe& probe) {
  for (const rdna::Instruction& instruction : rdna::instructions_in(probe.code)) accepted_.insert(instruction.opcode);
  accepted_forms_ |= forms_of(probe);
}

void PackLessons::note_failed(const fuzz::PackedProbe& probe, std::uint64_t pack) {
  if (probe.opcode) failed_in_[*probe.opcode] = pack;
  if (!probe.opcode) sequence_failed_in_ = pack;
  // The probes of these two pairs need each other, so either may be to blame.
  using enum rdna::Opcode;
  if (probe.opcode == v_cndmask_b32) failed_in_[v_cmp_lt_u32] = pack;
  if (probe.opcode == s_cselect_b32) failed_in_[s_add_u32] = pack;
}

void PackLessons::note_refused_forms(const fuzz::PackedProbe& probe) {
  // Those that no opcode has shown yet are the likeliest cause.
  const fuzz::Forms all = forms_of(probe);
  const fuzz::Forms unseen = all & ~accepted_forms_;
  if (probe.opcode) allowed_.refused_forms[*probe.opcode] |= unseen.any() ? unseen : all;
  for (std::size_t form = 0; form < fuzz::form_count; ++form) {
    if (!unseen[form] || ++form_refusals_[form] != refusals_of_a_missing_form) continue;
    for (const rdna::OpcodeInfo& row : rdna::all_opcodes()) allowed_.refused_forms[row.opcode].set(form);
  }
}

}  // namespace lockstep::lab
