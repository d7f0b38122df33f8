#pragma once

#include <array>
#include <cstdint>

#include "recompiler/rdna/opcode.hpp"

namespace lockstep::rdna {

// Every register field is widened to the manual's 9-bit source numbering: SGPRs from 0, VGPRs from 256.
using Operand = std::uint16_t;

namespace operand {
inline constexpr Operand sgpr_count = 106;
inline constexpr Operand vcc_lo = 106;
inline constexpr Operand vcc_hi = 107;
inline constexpr Operand m0 = 124;
inline constexpr Operand null = 125;  // also "off", for an absent scalar address
inline constexpr Operand exec_lo = 126;
inline constexpr Operand exec_hi = 127;
inline constexpr Operand zero = 128;  // 128 to 208 are inline integers, 240 to 248 inline floats
inline constexpr Operand vccz = 251;
inline constexpr Operand execz = 252;
inline constexpr Operand scc = 253;
inline constexpr Operand literal = 255;
inline constexpr Operand first_vgpr = 256;
constexpr Operand vgpr(unsigned index) { return static_cast<Operand>(first_vgpr + index); }
}  // namespace operand

enum class Extension : std::uint8_t { None, Sdwa, Dpp16, Dpp8 };

struct SdwaFields {
  std::array<std::uint8_t, 2> src_sel{6, 6};  // 0 to 3 a byte, 4 and 5 a word, 6 the dword
  std::array<bool, 2> sext{};
  std::uint8_t dst_sel = 6;
  std::uint8_t dst_unused = 0;  // 0 pad with zeros, 1 sign-extend, 2 preserve

  bool operator==(const SdwaFields&) const = default;
};

struct DppFields {
  std::uint32_t control = 0;  // DPP16: dpp_ctrl. DPP8: eight 3-bit lane selectors
  std::uint8_t row_mask = 0xf;
  std::uint8_t bank_mask = 0xf;
  bool bound_ctrl = false;
  bool fetch_inactive = false;

  bool operator==(const DppFields&) const = default;
};

// Loads write Instruction::dst. A field that does both (buffer data, SMEM data) is given as dst and as data.
struct MemoryFields {
  Operand address = operand::first_vgpr;  // first address VGPR
  Operand data = operand::first_vgpr;
  Operand data1 = operand::first_vgpr;  // DS only
  Operand base = operand::null;         // first SGPR of sbase, srsrc or saddr
  Operand soffset = operand::null;
  std::uint32_t offset = 0;  // raw, never sign-extended. DS: offset1 << 8 | offset0
  std::uint8_t format = 0;   // MTBUF
  bool offen = false;
  bool idxen = false;
  bool glc = false;
  bool slc = false;
  bool dlc = false;
  bool lds = false;
  bool gds = false;
  bool tfe = false;

  bool operator==(const MemoryFields&) const = default;
};

// The raw fields of one instruction. Constants, modifiers and branch targets are not interpreted. Short vector forms
// are laid out as their Vop3 form is: implied VCC appears in sdst or src[2], the constant of v_fmamk and v_madmk is
// src[1] and that of v_fmaak and v_madak is src[2]. Compares write sdst, never dst (v_cmpx: sdst is exec_lo). The
// register of a Sopk instruction is dst, also where it is only read.
struct Instruction {
  Opcode opcode{};
  Format encoding{};
  Extension extension = Extension::None;
  std::uint8_t words = 1;  // the length, with any literal or extension
  Operand dst = 0;
  Operand sdst = 0;
  std::array<Operand, 3> src{};
  std::uint32_t literal = 0;
  std::uint16_t simm16 = 0;

  // Bit i is for source i, whichever of Vop3, SDWA or DPP16 carried it. Bit 3 of op_sel is for the destination.
  std::uint8_t abs = 0;
  std::uint8_t neg = 0;  // Vop3p: neg_lo
  std::uint8_t neg_hi = 0;
  std::uint8_t op_sel = 0;
  std::uint8_t op_sel_hi = 0;
  std::uint8_t omod = 0;
  bool clamp = false;

  SdwaFields sdwa;
  DppFields dpp;
  MemoryFields memory;
  std::array<std::uint32_t, 5> opaque{};  // Mimg and Exp: their words, which nothing here takes apart

  bool operator==(const Instruction&) const = default;
};

}  // namespace lockstep::rdna
