#pragma once

#include <functional>

#include "recompiler/rdna/instruction.hpp"

namespace lockstep::rdna {

constexpr bool is_register(Operand field) {
  return field >= operand::first_vgpr || (field < operand::zero && field != operand::null);
}

// Visits each field that names `count` registers in a row.
void for_each_register_field(Instruction& instruction, unsigned wave_size,
                             const std::function<void(Operand& first, unsigned count, bool written)>& visit);

}  // namespace lockstep::rdna
