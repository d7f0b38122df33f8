// Moves whose register numbers are offset by M0. Each runs as the plain move of the registers that it then names.
#include "oracles/interpreter/semantics.hpp"

namespace lockstep::interp {
namespace {

using rdna::Opcode;
namespace operand = rdna::operand;

enum Indexing : u8 {
  Source = 1,
  Destination = 2,
  Split = 4,  // M0 holds one index for the source in bits 9:0, and one for the destination in bits 25:16
};

// Past the registers that the wave was given, hardware reads register 0 and drops writes. A launch does not say how
// many those are, so there is no answer beyond the last register that an instruction could name.
Operand indexed(Operand base, Marked index, bool vector) {
  const u64 end = vector ? operand::vgpr(255) + 1 : operand::sgpr_count;
  if (is_vgpr(base) != vector || base >= end) refuse("a relative move from this kind of operand");
  const u64 number = base + known(index, "the register index");
  if (number >= end) throw Stop{Ending::Undefined, fmt::format("index {} leaves the register file", index.value)};
  return static_cast<Operand>(number);
}

template <Opcode Plain>
void move_relative(Dispatch& dispatch, Wave& wave, const Step& step) {
  const unsigned indexing = step.semantics->variant;
  const bool split = (indexing & Split) != 0;
  const bool vector = is_vgpr(step.dst);
  const Marked m0 = wave.scalar(operand::m0, OperandType::B32);
  Step plain = step;
  plain.semantics = &semantics_of(Plain);
  if ((indexing & Source) != 0) plain.src[0] = indexed(step.src[0], split ? field(m0, 0, 10) : m0, vector);
  if ((indexing & Destination) != 0) plain.dst = indexed(step.dst, split ? field(m0, 16, 10) : m0, vector);
  plain.semantics->handler(dispatch, wave, plain);
}

}  // namespace

void add_relative_opcodes(SemanticsTable& table) {
  constexpr unsigned both = Source | Destination;
  table.add("s_movrels_b32 s_movrels_b64", move_relative<Opcode::s_mov_b32>, Source);
  table.add("s_movreld_b32 s_movreld_b64", move_relative<Opcode::s_mov_b32>, Destination);
  table.add("s_movrelsd_2_b32", move_relative<Opcode::s_mov_b32>, both | Split);
  table.add("v_movrels_b32", move_relative<Opcode::v_mov_b32>, Source);
  table.add("v_movreld_b32", move_relative<Opcode::v_mov_b32>, Destination);
  table.add("v_movrelsd_b32", move_relative<Opcode::v_mov_b32>, both);
  table.add("v_movrelsd_2_b32", move_relative<Opcode::v_mov_b32>, both | Split);
  table.add("v_swaprel_b32", move_relative<Opcode::v_swap_b32>, both | Split);
}

}  // namespace lockstep::interp
