#include "oracles/checks/well_formed.hpp"

#include <utility>
#include <vector>

#include "recompiler/rdna/codec.hpp"

namespace lockstep {
namespace {

// A call does too, once it has returned.
bool falls_through(rdna::Opcode opcode) {
  using enum rdna::Opcode;
  return opcode != s_endpgm && opcode != s_endpgm_saved && opcode != s_endpgm_ordered_ps_done && opcode != s_branch &&
         opcode != s_setpc_b64 && opcode != s_trap;
}

// A call through registers may enter any code that nothing falls into.
void add_routine_starts(std::span<const std::uint32_t> code, std::vector<std::int64_t>& pending) {
  bool after_an_end = false;
  for (std::size_t index = 0; index < code.size();) {
    const Result<rdna::Instruction> instruction = rdna::decode(code, index);
    if (instruction && instruction->opcode == rdna::Opcode::s_code_end) return;
    if (after_an_end) pending.push_back(static_cast<std::int64_t>(index));
    if (!instruction) return;
    after_an_end = !falls_through(instruction->opcode);
    index += instruction->words;
  }
}

}  // namespace

Status check_well_formed(std::span<const std::uint32_t> code) {
  const auto size = static_cast<std::int64_t>(code.size());
  std::vector<bool> seen(code.size());
  std::vector<std::int64_t> pending{0};
  bool calls_by_address = false;
  while (!pending.empty()) {
    const std::int64_t index = pending.back();
    pending.pop_back();
    if (seen[index]) continue;
    seen[index] = true;

    LOCKSTEP_ASSIGN(const rdna::Instruction instruction, rdna::decode(code, index));
    const std::int64_t next = index + instruction.words;
    if (instruction.opcode == rdna::Opcode::s_swappc_b64 && !std::exchange(calls_by_address, true)) {
      add_routine_starts(code, pending);
    }
    if (falls_through(instruction.opcode)) {
      if (next >= size) return bad_input("the code ends after offset 0x{:x} without s_endpgm", 4 * index);
      pending.push_back(next);
    }
    if ((rdna::info(instruction.opcode).effects & rdna::Branches) != 0) {
      const std::int64_t target = next + static_cast<std::int16_t>(instruction.simm16);
      if (target < 0 || target >= size) return bad_input("the branch at offset 0x{:x} leaves the code", 4 * index);
      pending.push_back(target);
    }
  }
  return {};
}

}  // namespace lockstep
