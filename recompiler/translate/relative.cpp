#include "recompiler/translate/relative.hpp"

#include <algorithm>

namespace lockstep::translate {
namespace {

namespace operand = rdna::operand;

bool is_vgpr(Operand number) { return number >= operand::first_vgpr; }

struct Range {
  std::uint64_t least = 0;
  std::uint64_t most = 0xffff'ffff;
};

// Compilers mask or limit an index just before they use it, which spares most of the tests.
Range range_of(const ir::Value& value) {
  if (value.is_constant()) return {value.immediate, value.immediate};
  Range range;
  if (value.op != ir::Op::And && value.op != ir::Op::UMin) return range;
  for (const ir::Value* limit : value.operands()) {
    if (limit->is_constant()) range.most = std::min(range.most, limit->immediate);
  }
  return range;
}

// Calls `visit` with each register that may lie at `distance` from `first`, and the condition that it does.
template <class Visit>
void for_each_reachable(unsigned first, Expr distance, bool in_vgprs, Visit visit) {
  const std::uint64_t end = in_vgprs ? operand::vgpr(256) : operand::sgpr_count;
  const Range range = range_of(*distance.value);
  for (std::uint64_t step = range.least; step <= range.most && first + step < end; ++step) {
    const Expr is_there = range.least == range.most ? distance.builder->boolean(true) : eq(distance, step);
    visit(static_cast<Operand>(first + step), is_there);
  }
}

}  // namespace

RelativeRegister::RelativeRegister(Wave& wave, Operand base, Expr distance)
    : wave_(wave), base_(base), distance_(distance) {
  if (distance.exists() && base >= operand::sgpr_count && !is_vgpr(base)) {
    wave.refuse("a relative operand that is no SGPR or VGPR");
  }
}

Expr RelativeRegister::read(unsigned index) const {
  if (!distance_.exists()) return wave_.read(base_, index);
  Expr value = wave_.read(is_vgpr(base_) ? operand::first_vgpr : 0, index);
  for_each_reachable(base_ + index, distance_, is_vgpr(base_),
                     [&](Operand number, Expr is_there) { value = select(is_there, wave_.read(number), value); });
  return value;
}

void RelativeRegister::write(Expr dword, Expr enabled, unsigned index) const {
  if (!distance_.exists()) return wave_.write_lanes(base_, index, dword, enabled);
  for_each_reachable(base_ + index, distance_, is_vgpr(base_),
                     [&](Operand number, Expr is_there) { wave_.write_lanes(number, 0, dword, enabled & is_there); });
}

Distances relative_distances(Wave& wave, rdna::Opcode opcode) {
  using enum rdna::Opcode;
  if ((rdna::info(opcode).effects & rdna::ReadsM0) == 0) return {};
  const Expr m0 = wave.read(operand::m0);
  switch (opcode) {
    case s_movrels_b32:
    case s_movrels_b64:
    case v_movrels_b32: return {m0, {}};
    case s_movreld_b32:
    case s_movreld_b64:
    case v_movreld_b32: return {{}, m0};
    case v_movrelsd_b32: return {m0, m0};
    case s_movrelsd_2_b32:
    case v_movrelsd_2_b32:
    case v_swaprel_b32: return {field(m0, 0, 10), field(m0, 16, 10)};
    default: return {};
  }
}

void lower_scalar_relative_move(Wave& wave, const rdna::Instruction& instruction) {
  const rdna::OperandType type = rdna::info(instruction.opcode).result;
  const bool wide = type == rdna::OperandType::B64;
  const Distances distances = relative_distances(wave, instruction.opcode);
  Halves value;
  if (distances.source.exists()) {
    const RelativeRegister source(wave, instruction.src[0], distances.source);
    value = {source.read(0), wide ? source.read(1) : Expr{}};
  } else {
    const Expr whole = wave.source(instruction.src[0], type, instruction.literal);
    value = wide ? split(whole) : Halves{whole, {}};
  }
  const RelativeRegister destination(wave, instruction.dst, distances.destination);
  const Expr always = wave.builder().boolean(true);
  destination.write(value.low, always, 0);
  if (wide) destination.write(value.high, always, 1);
}

}  // namespace lockstep::translate
