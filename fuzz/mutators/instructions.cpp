#include "fuzz/mutators/instructions.hpp"

#include <algorithm>
#include <vector>

#include "fuzz/programs/opcode_families.hpp"
#include "fuzz/programs/values.hpp"

namespace lockstep::fuzz {
namespace {

using rdna::Extension;
using rdna::Format;
using rdna::Instruction;
using rdna::OpcodeInfo;
using rdna::Operand;
using rdna::OperandType;
namespace operand = rdna::operand;

bool is_memory(Format format) { return format == Format::Smem || format >= Format::Ds; }

bool same_shape(const OpcodeInfo& a, const OpcodeInfo& b) {
  const auto alike = [](OperandType x, OperandType y) {
    return rdna::register_count(x, 64) == rdna::register_count(y, 64) &&
           (x == OperandType::Mask) == (y == OperandType::Mask);
  };
  constexpr std::uint32_t in_fields = rdna::WritesMask | rdna::ScalarDst | rdna::Branches;
  return alike(a.result, b.result) && std::ranges::equal(a.sources, b.sources, alike) &&
         (a.effects & in_fields) == (b.effects & in_fields);
}

Operand nearby(Operand old, Choices& choices) {
  const auto step = choices.pick<Operand>({1, 2, 4});
  return static_cast<Operand>(old % operand::first_vgpr >= step && choices.one_in(2) ? old - step : old + step);
}

Operand special_register(Choices& choices) {
  return choices.pick<Operand>({operand::vcc_lo, operand::exec_lo, operand::m0, operand::null, operand::vcc_hi,
                                operand::exec_hi, operand::scc, operand::vccz, operand::execz});
}

void change_source(Instruction& instruction, unsigned index, const Instruction& other, Choices& choices) {
  Operand& source = instruction.src[index];
  switch (choices.below(8)) {
    case 0: source = other.dst; break;
    case 1: source = choices.pick(other.src); break;
    case 2: source = instruction.dst; break;
    case 3: std::swap(source, instruction.src[index == 0 ? 1 : 0]); break;
    case 4: source = nearby(source, choices); break;
    case 5: source = special_register(choices); break;
    case 6:
      source = static_cast<Operand>(choices.one_in(3) ? choices.between(240, 248) : choices.between(128, 208));
      break;
    default:
      source = operand::literal;
      instruction.literal = edge_value(choices, rdna::info(instruction.opcode).sources[index]);
  }
}

void change_memory_operand(Instruction& instruction, const Instruction& other, Choices& choices) {
  rdna::MemoryFields& memory = instruction.memory;
  switch (choices.below(5)) {
    case 0: memory.offset += choices.pick<std::uint32_t>({4, 16, 1, 2, 256}); break;
    case 1: memory.offset = choices.word() >> choices.pick<unsigned>({26, 20, 16, 11}); break;
    case 2: memory.address = other.dst; break;
    case 3: memory.data = instruction.dst = choices.one_in(2) ? other.dst : nearby(memory.data, choices); break;
    default:
      if (choices.one_in(2)) {
        memory.base = other.memory.base;
      } else {
        memory.soffset = choices.one_in(2) ? special_register(choices) : other.dst;
      }
  }
}

void change_memory_flag(rdna::MemoryFields& memory, Choices& choices) {
  bool* const flag = choices.pick<bool*>({&memory.glc, &memory.slc, &memory.dlc, &memory.offen, &memory.idxen});
  *flag = !*flag;
  memory.format = static_cast<std::uint8_t>(choices.between(1, 77));
}

void give_extension(Instruction& instruction, Extension extension, Choices& choices) {
  instruction.encoding = rdna::info(instruction.opcode).format;
  instruction.extension = extension;
  if (extension == Extension::Sdwa) {
    rdna::SdwaFields& sdwa = instruction.sdwa;
    const unsigned source = choices.below(2);
    sdwa.src_sel[source] = static_cast<std::uint8_t>(choices.below(7));
    sdwa.sext[source] = !is_float(rdna::info(instruction.opcode).sources[source]) && choices.one_in(2);
    sdwa.dst_sel = static_cast<std::uint8_t>(choices.below(7));
    sdwa.dst_unused = static_cast<std::uint8_t>(choices.below(3));
    return;
  }
  rdna::DppFields& dpp = instruction.dpp;
  // A quad permutation, or a row shift, rotation, mirror, share or exclusive or.
  const auto [low, high] = choices.pick<std::pair<std::uint32_t, std::uint32_t>>(
      {{0, 0xff}, {0x101, 0x10f}, {0x111, 0x11f}, {0x121, 0x12f}, {0x140, 0x141}, {0x150, 0x16f}});
  dpp.control = extension == Extension::Dpp8 ? choices.word() >> 8 : choices.between(low, high);
  dpp.row_mask = static_cast<std::uint8_t>(15 - choices.below(16));
  dpp.bank_mask = static_cast<std::uint8_t>(15 - choices.below(16));
  dpp.bound_ctrl = choices.one_in(2);
  dpp.fetch_inactive = choices.one_in(2);
}

void change_vector_modifier(Instruction& instruction, Choices& choices) {
  const OpcodeInfo& row = rdna::info(instruction.opcode);
  const bool packed = row.format == Format::Vop3p;
  if (!packed && instruction.extension == Extension::None) instruction.encoding = Format::Vop3;
  const unsigned source = choices.below(3);
  // Now and then a modifier goes where it has no meaning, which tries the refusals.
  const bool anywhere = choices.one_in(16);
  const auto flip = [&](std::uint8_t& mask, bool applies) { mask ^= (applies || anywhere ? 1U : 0U) << source; };
  switch (choices.below(6)) {
    case 0: flip(instruction.neg, is_float(row.sources[source])); break;
    case 1: flip(packed ? instruction.neg_hi : instruction.abs, is_float(row.sources[source])); break;
    case 2: instruction.clamp ^= is_float(row.result) || choices.one_in(4); break;
    case 3:
      instruction.omod = static_cast<std::uint8_t>(is_float(row.result) || anywhere ? choices.below(4) : 0);
      break;
    case 4:
      flip(packed && choices.one_in(2) ? instruction.op_sel_hi : instruction.op_sel,
           packed || (row.format == Format::Vop3 && is_16_bit(row.sources[source])));
      break;
    default: give_extension(instruction, choices.pick({Extension::Sdwa, Extension::Dpp16, Extension::Dpp8}), choices);
  }
}

}  // namespace

void change_opcode(Instruction& instruction, Choices& choices) {
  const OpcodeInfo& old = rdna::info(instruction.opcode);
  const bool any_shape = choices.one_in(6);
  const bool vector = is_vector_alu(old.format);
  std::vector<rdna::Opcode> candidates;
  for (const OpcodeInfo& row : rdna::all_opcodes()) {
    const bool related = vector ? is_vector_alu(row.format) : row.format == old.format;
    if (related && (any_shape || same_shape(row, old))) candidates.push_back(row.opcode);
  }
  instruction.opcode = choices.pick(candidates);
  if (!vector) return;

  const OpcodeInfo& row = rdna::info(instruction.opcode);
  const bool stays_short = instruction.encoding < Format::Vop3 && row.format < Format::Vop3;
  instruction.encoding = stays_short || row.format == Format::Vop3p ? row.format : Format::Vop3;
  for (unsigned i = 1; i < instruction.src.size(); ++i) {
    if (old.sources[i] == OperandType::None) instruction.src[i] = instruction.src[i - 1];
  }
  if ((old.effects & rdna::WritesMask) == 0) instruction.sdst = operand::vcc_lo;
  if ((row.effects & rdna::WritesExec) != 0) instruction.sdst = operand::exec_lo;
}

void change_operand(Instruction& instruction, const Instruction& other, Choices& choices) {
  const OpcodeInfo& row = rdna::info(instruction.opcode);
  if (is_memory(row.format)) {
    change_memory_operand(instruction, other, choices);
    return;
  }
  const unsigned field = choices.below(4);
  if (field < 3 && row.sources[field] != OperandType::None) {
    change_source(instruction, field, other, choices);
  } else if (row.format == Format::Sopk && choices.one_in(2)) {
    instruction.simm16 = static_cast<std::uint16_t>(edge_value(choices, OperandType::I16));
  } else {
    Operand& result = row.result == OperandType::None ? instruction.sdst : instruction.dst;
    const unsigned way = choices.below(4);
    result = way == 0   ? other.dst
             : way == 1 ? instruction.src[0]
             : way == 2 ? nearby(result, choices)
                        : special_register(choices);
  }
  const bool needs_long_form = instruction.src[1] < operand::first_vgpr || row.format == Format::Vopc;
  const bool is_short = instruction.encoding == Format::Vop2 || instruction.encoding == Format::Vopc;
  if (is_short && needs_long_form && instruction.extension == Extension::None) instruction.encoding = Format::Vop3;
}

void change_modifier(Instruction& instruction, Choices& choices) {
  const Format format = rdna::info(instruction.opcode).format;
  if (is_memory(format)) change_memory_flag(instruction.memory, choices);
  if (is_vector_alu(format)) change_vector_modifier(instruction, choices);
}

}  // namespace lockstep::fuzz
