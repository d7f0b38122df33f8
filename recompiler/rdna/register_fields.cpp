#include "recompiler/rdna/register_fields.hpp"

namespace lockstep::rdna {
namespace {

using enum Format;

unsigned address_registers(const Instruction& in) {
  const bool has_base = in.memory.base != operand::null;
  switch (in.encoding) {
    case Smem: return 0;
    case Mubuf:
    case Mtbuf: return (in.memory.offen ? 1 : 0) + (in.memory.idxen ? 1 : 0);
    case Flat: return 2;
    case Global: return has_base ? 1 : 2;
    default: return 1;
  }
}

unsigned base_registers(const OpcodeInfo& row) {
  if (row.mnemonic.find("buffer") != std::string_view::npos) return 4;
  return row.format == Scratch ? 1 : 2;
}

}  // namespace

void for_each_register_field(Instruction& instruction, unsigned wave_size,
                             const std::function<void(Operand& first, unsigned count, bool written)>& visit) {
  const OpcodeInfo& row = info(instruction.opcode);
  const auto field = [&](Operand& first, unsigned count, bool written = false) {
    if (count != 0 && is_register(first)) visit(first, count, written);
  };
  const auto size = [&](OperandType type) { return type == OperandType::None ? 0 : register_count(type, wave_size); };
  if (row.format == Mimg || row.format == Exp) return;
  field(instruction.dst, size(row.result), true);
  if (size(row.result) == 0 && (row.effects & ReadsDst) != 0) field(instruction.dst, 1);
  if ((row.effects & WritesMask) != 0) field(instruction.sdst, wave_size / 32, true);
  if (row.format != Smem && row.format < Ds) {
    const bool swaps = instruction.opcode == Opcode::v_swap_b32;
    for (unsigned i = 0; i < 3; ++i) field(instruction.src[i], size(row.sources[i]), swaps);
    return;
  }
  MemoryFields& memory = instruction.memory;
  field(memory.address, address_registers(instruction));
  field(memory.data, size(row.sources[0]));
  field(memory.data1, size(row.sources[1]));
  field(memory.base, base_registers(row));
  field(memory.soffset, 1);
}

}  // namespace lockstep::rdna
