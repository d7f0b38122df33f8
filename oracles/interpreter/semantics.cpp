#include "oracles/interpreter/semantics.hpp"

#include <algorithm>
#include <stdexcept>

namespace lockstep::interp {
namespace {

void run_unimplemented(Dispatch&, Wave&, const Step&) { refuse("the instruction"); }

// Where a result bit sees at most one bit of each operand, trying each operand's open bits as all zeros and as all
// ones shows it every case.
OpenResult try_extremes(Function function, Lane& lane, const std::array<u64, 3>& open) {
  const std::array<u64, 3> zeroed{lane.a & ~open[0], lane.b & ~open[1], lane.c & ~open[2]};
  const auto evaluate = [&](unsigned raised) {
    lane.a = zeroed[0] | (bit(raised, 0) ? open[0] : 0);
    lane.b = zeroed[1] | (bit(raised, 1) ? open[1] : 0);
    lane.c = zeroed[2] | (bit(raised, 2) ? open[2] : 0);
    return function(lane);
  };
  const u64 first = evaluate(0);
  const bool first_flag = lane.flag;
  const unsigned varying = unsigned{open[0] != 0} | unsigned{open[1] != 0} << 1 | unsigned{open[2] != 0} << 2;
  OpenResult result;
  for (unsigned raised = varying; raised != 0; raised = (raised - 1) & varying) {
    result.bits |= evaluate(raised) ^ first;
    result.flag |= lane.flag != first_flag;
  }
  return result;
}

}  // namespace

OpenResult spread_open_bits(const Semantics& semantics, Lane lane, std::array<u64, 3> open) {
  constexpr OpenResult everything{all_ones, true};
  for (unsigned i = 0; i < open.size(); ++i) {
    open[i] &= semantics.used[i];
    if (open[i] != 0 && bit(semantics.controls, i)) return everything;
  }
  const u64 any = open[0] | open[1] | open[2];
  if (any == 0) return {};
  switch (semantics.spread) {
    case Spread::Bitwise: return try_extremes(semantics.function, lane, open);
    case Spread::Upward: return lane.step->clamp ? everything : OpenResult{any | (0 - any), true};
    case Spread::Halves: return {(open[0] != 0 ? 0xffffU : 0) | (open[1] != 0 ? 0xffff0000U : 0), true};
    case Spread::Everywhere: break;
  }
  return everything;
}

void check_plain(const Step& step, u8 allowed_op_sel) {
  const bool modified = (step.abs | step.neg | step.omod | (step.op_sel & ~allowed_op_sel)) != 0 || step.clamp;
  if (modified || step.extension != rdna::Extension::None) refuse("a modifier on this instruction");
  if (step.memory.gds) refuse("GDS");
}

SemanticsTable::SemanticsTable() : rows_(rdna::all_opcodes().size(), {.handler = run_unimplemented}) {
  add_integer_opcodes(*this);
  add_float_opcodes(*this);
  add_difference_opcodes(*this);
  add_relative_opcodes(*this);
  add_compare_opcodes(*this);
  add_control_opcodes(*this);
  add_cross_lane_opcodes(*this);
  add_memory_opcodes(*this);
  add_atomic_opcodes(*this);
  add_scalar_memory_opcodes(*this);
  add_format_opcodes(*this);
  add_bvh_opcodes(*this);
}

void SemanticsTable::add(std::string_view mnemonics, const Semantics& semantics) {
  for (std::size_t start = 0; start < mnemonics.size();) {
    const std::size_t end = std::min(mnemonics.find(' ', start), mnemonics.size());
    const std::string_view mnemonic = mnemonics.substr(start, end - start);
    start = end + 1;
    const auto opcode = rdna::find_opcode(mnemonic);
    if (!opcode) throw std::logic_error("the opcode table has no " + std::string(mnemonic));
    Semantics& row = rows_[static_cast<std::size_t>(*opcode)];
    row = semantics;
    if (row.handler == nullptr) row.handler = mnemonic.starts_with("s_") ? run_scalar_alu : run_vector_alu;
  }
}

const Semantics& semantics_of(rdna::Opcode opcode) {
  static const SemanticsTable table;
  return table[opcode];
}

}  // namespace lockstep::interp
