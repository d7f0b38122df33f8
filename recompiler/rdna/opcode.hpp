#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace lockstep::rdna {

// clang-format off
enum class Format : std::uint8_t {
  Sop1, Sop2, Sopk, Sopc, Sopp, Smem,
  Vop1, Vop2, Vopc, Vop3, Vop3p, Vintrp,
  Ds, Mubuf, Mtbuf, Flat, Global, Scratch, Mimg, Exp,
};

// What an operand holds. The type decides its registers, how constants read and which modifiers apply.
enum class OperandType : std::uint8_t {
  None,
  B16, B32, B64, B96, B128, B256, B512,  // bits or unsigned integers
  I16, I32, I64,                         // signed integers
  F16, F32, F64,
  PackedB16, PackedF16,
  Mask,  // a bit for each lane: one SGPR in wave32, a pair in wave64
};
// clang-format on

// Effects that the operand fields do not show.
enum Effect : std::uint32_t {
  NoEffect = 0,
  ReadsScc = 1 << 0,
  WritesScc = 1 << 1,
  ReadsVcc = 1 << 2,  // with no field for it, as v_div_fmas_f32 and s_cbranch_vccz
  WritesExec = 1 << 3,
  ReadsM0 = 1 << 4,
  ReadsDst = 1 << 5,    // the old destination is an input, as in v_fmac_f32 and s_addk_i32
  WritesMask = 1 << 6,  // a lane mask goes to Instruction::sdst: compares and carries
  ScalarDst = 1 << 7,   // a vector instruction whose dst is an SGPR
  Branches = 1 << 8,    // relative, by simm16
};

// The manual's mnemonics, as LLVM spells them for gfx1013, without an encoding suffix.
enum class Opcode : std::uint16_t {
#define RDNA_OP(mnemonic, ...) mnemonic,
#include "recompiler/rdna/opcodes.inc"
#undef RDNA_OP
};

// Facts about encoding and effects. Semantics stay out: the interpreter and the recompiler each have their own.
struct OpcodeInfo {
  Opcode opcode;
  std::string_view mnemonic;
  Format format;  // the shortest form; Vop1, Vop2 and Vopc opcodes also have a Vop3 form
  std::uint16_t code;
  OperandType result;                  // of dst; None for compares. For memory: the data loaded or returned
  std::array<OperandType, 3> sources;  // for memory: the data stored (MemoryFields::data, data1)
  std::uint32_t effects;
};

std::span<const OpcodeInfo> all_opcodes();  // indexed by Opcode
inline const OpcodeInfo& info(Opcode opcode) { return all_opcodes()[static_cast<std::size_t>(opcode)]; }
std::optional<Opcode> find_opcode(std::string_view mnemonic);
unsigned register_count(OperandType type, unsigned wave_size);

}  // namespace lockstep::rdna
