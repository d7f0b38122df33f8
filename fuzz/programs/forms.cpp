#include "fuzz/programs/forms.hpp"

#include <algorithm>

namespace lockstep::fuzz {
namespace {

using rdna::Extension;
using rdna::Format;
using rdna::Instruction;
namespace operand = rdna::operand;

// clang-format off
constexpr std::string_view names[] = {
  "long-encoding", "scalar-source", "inline-constant", "literal", "neg", "abs", "clamp", "omod", "op-sel",
  "sdwa", "sdwa-source-word", "sdwa-source-byte", "sdwa-sign-extension", "sdwa-result-word", "sdwa-result-byte",
  "sdwa-result-fill",
  "dpp-quad", "dpp-shift", "dpp-rotation", "dpp-mirror", "dpp-share", "dpp-masks", "dpp-kept-lanes", "dpp8",
  "fetch-inactive",
  "swizzle-quad", "swizzle-masks", "swizzle-rotation",
  "scalar-address", "vector-address", "negative-offset", "offset-register", "glc", "slc",
};
// clang-format on
static_assert(std::size(names) == form_count);

Forms just(Form form, bool present = true) { return Forms{}.set(static_cast<std::size_t>(form), present); }

Forms source_forms(const Instruction& instruction, const rdna::OpcodeInfo& row) {
  Forms forms;
  for (unsigned i = 0; i < row.sources.size() && row.sources[i] != rdna::OperandType::None; ++i) {
    const rdna::Operand source = instruction.src[i];
    const bool is_number = row.sources[i] != rdna::OperandType::Mask;
    forms |= just(Form::ScalarSource, source < operand::zero && is_number && row.format >= Format::Vop1) |
             just(Form::InlineConstant, source >= operand::zero && source < operand::vccz) |
             just(Form::Literal, source == operand::literal);
  }
  return forms;
}

Forms modifier_forms(const Instruction& instruction, const rdna::OpcodeInfo& row) {
  bool picks_halves = instruction.op_sel != 0;
  for (unsigned i = 0; i < row.sources.size() && row.sources[i] != rdna::OperandType::None; ++i) {
    picks_halves = picks_halves || (row.format == Format::Vop3p && (instruction.op_sel_hi >> i & 1) == 0);
  }
  return just(Form::LongEncoding, instruction.encoding != row.format) |
         just(Form::Neg, (instruction.neg | instruction.neg_hi) != 0) | just(Form::Abs, instruction.abs != 0) |
         just(Form::Clamp, instruction.clamp) | just(Form::Omod, instruction.omod != 0) |
         just(Form::OpSel, picks_halves);
}

Forms sdwa_forms(const rdna::SdwaFields& sdwa) {
  const auto is_byte = [](std::uint8_t part) { return part < 4; };
  const auto is_word = [](std::uint8_t part) { return part == 4 || part == 5; };
  constexpr std::uint8_t preserve = 2;
  return just(Form::Sdwa) | just(Form::SdwaSourceWord, std::ranges::any_of(sdwa.src_sel, is_word)) |
         just(Form::SdwaSourceByte, std::ranges::any_of(sdwa.src_sel, is_byte)) |
         just(Form::SdwaSignExtension, sdwa.sext[0] || sdwa.sext[1]) |
         just(Form::SdwaResultWord, is_word(sdwa.dst_sel)) | just(Form::SdwaResultByte, is_byte(sdwa.dst_sel)) |
         just(Form::SdwaResultFill, sdwa.dst_sel < 6 && sdwa.dst_unused != preserve);
}

Forms dpp16_forms(const rdna::DppFields& dpp) {
  const Form pattern = dpp.control < 0x100   ? Form::DppQuad
                       : dpp.control < 0x120 ? Form::DppShift
                       : dpp.control < 0x140 ? Form::DppRotation
                       : dpp.control < 0x150 ? Form::DppMirror
                                             : Form::DppShare;
  return just(pattern) | just(Form::DppMasks, (dpp.row_mask & dpp.bank_mask) != 0xf) |
         just(Form::DppKeptLanes, !dpp.bound_ctrl) | just(Form::FetchInactive, dpp.fetch_inactive);
}

Forms memory_forms(const rdna::MemoryFields& memory, Format format) {
  const bool is_global = format == Format::Global;
  const bool has_choice_of_address = is_global || format == Format::Scratch;
  return just(memory.base == operand::null ? Form::VectorAddress : Form::ScalarAddress, has_choice_of_address) |
         just(Form::NegativeOffset, is_global && (memory.offset & 0x800) != 0) |
         just(Form::OffsetRegister, memory.soffset < operand::null) | just(Form::Glc, memory.glc) |
         just(Form::Slc, memory.slc);
}

}  // namespace

std::string_view name_of(Form form) { return names[static_cast<std::size_t>(form)]; }

Forms forms_of(const Instruction& instruction) {
  const rdna::OpcodeInfo& row = rdna::info(instruction.opcode);
  if (row.opcode == rdna::Opcode::ds_swizzle_b32) {
    const std::uint32_t pattern = instruction.memory.offset;
    return just(pattern < 0x8000 ? Form::SwizzleMasks : pattern < 0xc000 ? Form::SwizzleQuad : Form::SwizzleRotation);
  }
  if (row.format == Format::Smem || row.format >= Format::Ds) return memory_forms(instruction.memory, row.format);
  if (row.format < Format::Vop1) return source_forms(instruction, row);
  const Forms forms = source_forms(instruction, row) | modifier_forms(instruction, row);
  switch (instruction.extension) {
    case Extension::Sdwa: return forms | sdwa_forms(instruction.sdwa);
    case Extension::Dpp16: return forms | dpp16_forms(instruction.dpp);
    case Extension::Dpp8: return forms | just(Form::Dpp8) | just(Form::FetchInactive, instruction.dpp.fetch_inactive);
    default: return forms;
  }
}

}  // namespace lockstep::fuzz
