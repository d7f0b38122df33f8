#pragma once

#include <bitset>
#include <cstdint>
#include <string_view>

#include "recompiler/rdna/instruction.hpp"

namespace lockstep::fuzz {

// What an instruction has beyond its plainest shape. Real recompilers take each on some opcodes and not on others.
// A form comes after those that it needs, which is the order that they are probed in.
// clang-format off
enum class Form : std::uint8_t {
  LongEncoding, ScalarSource, InlineConstant, Literal, Neg, Abs, Clamp, Omod, OpSel,
  Sdwa, SdwaSourceWord, SdwaSourceByte, SdwaSignExtension, SdwaResultWord, SdwaResultByte, SdwaResultFill,
  DppQuad, DppShift, DppRotation, DppMirror, DppShare, DppMasks, DppKeptLanes, Dpp8, FetchInactive,
  SwizzleQuad, SwizzleMasks, SwizzleRotation,
  ScalarAddress, VectorAddress, NegativeOffset, OffsetRegister, Glc, Slc,
};
// clang-format on

inline constexpr std::size_t form_count = static_cast<std::size_t>(Form::Slc) + 1;
using Forms = std::bitset<form_count>;  // indexed by Form

std::string_view name_of(Form form);
Forms forms_of(const rdna::Instruction& instruction);

}  // namespace lockstep::fuzz
