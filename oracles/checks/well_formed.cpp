#include "oracles/checks/well_formed.hpp"

#include <vector>

#include "recompiler/rdna/codec.hpp"

namespace lockstep {
namespace {

bool falls_through(rdna::Opcode opcode) {
  using enum rdna::Opcode;
  return opcode != s_endpgm && opcode != s_endpgm_saved && opcode != s_endpgm_ordered_ps_done && opcode != s_branch &&
         opcode != s_setpc_b64 && opcode != s_swappc_b64 && opcode != s_call_b64 && opcode != s_trap;
}

}  // namespace

Status check_well_formed(std::span<const std::uint32_t> code) {
  const auto size = static_cast<std::int64_t>(code.size());
  std::vector<bool> seen(code.size());
  std::vector<std::int64_t> pending{0};
  while (!pending.empty()) {
    const std::int64_t index = pending.back();
    pending.pop_back();
    if (seen[index]) continue;
    seen[index] = true;

    LOCKSTEP_ASSIGN(const rdna::Instruction instruction, rdna::decode(code, index));
    const std::int64_t next = index + instruction.words;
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
