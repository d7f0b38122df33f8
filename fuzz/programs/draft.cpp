#include "fuzz/programs/draft.hpp"

#include <algorithm>

#include "fuzz/programs/opcode_families.hpp"
#include "recompiler/rdna/codec.hpp"

namespace lockstep::fuzz {

bool Draft::attempt(const std::function<void()>& write, std::optional<rdna::Opcode> drawn) {
  const Repertoire& allowed = plan.allowed;
  if (allowed.refused.empty() && allowed.refused_forms.empty() && !allowed.most_memory_instructions) {
    write();
    return true;
  }
  const std::size_t first = code.here();
  const Registers::State before = registers.state();
  write();
  const std::vector<rdna::Instruction> added = rdna::instructions_in(code.since(first));
  const auto fits = [&](const rdna::Instruction& each) {
    return allowed.may_occur(each.opcode) && (each.opcode != drawn || allowed.has_forms_of(each));
  };
  if (std::ranges::all_of(added, fits) && has_room_for(added)) return true;
  code.take_back(first);
  registers.restore(before);
  return false;
}

// The stores at the ends are still to come.
bool Draft::has_room_for(const std::vector<rdna::Instruction>& added) const {
  const auto counts = [](const rdna::Instruction& each) {
    return each.encoding != rdna::Format::Ds && is_memory_access(rdna::info(each.opcode));
  };
  const std::optional<std::uint32_t>& most = plan.allowed.most_memory_instructions;
  if (!most || std::ranges::none_of(added, counts)) return true;
  const unsigned stores = plan.output_words / plan.words_at_once() * (plan.two_ends ? 2 : 1);
  return std::ranges::count_if(rdna::instructions_in(code.since(0)), counts) + stores <= *most;
}

}  // namespace lockstep::fuzz
