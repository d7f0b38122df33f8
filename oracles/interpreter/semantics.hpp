#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "oracles/interpreter/soft_float.hpp"
#include "oracles/interpreter/wave.hpp"

// What each opcode does. Most are a plain function of up to three values, which the scalar or the vector ALU feeds
// with operands and whose result it marks; the others have a handler of their own.
namespace lockstep::interp {

struct Dispatch;
struct Semantics;

// A decoded instruction, resolved once.
struct Step : rdna::Instruction {
  std::size_t index = 0;
  const rdna::OpcodeInfo* info = nullptr;
  const Semantics* semantics = nullptr;
};

// The operands of one evaluation, with modifiers applied. They are zero-extended, or sign-extended for Signed opcodes.
struct Lane {
  u64 a = 0;
  u64 b = 0;
  u64 c = 0;          // for scalar opcodes, SCC
  bool vcc = false;   // for TakesVcc opcodes
  bool flag = false;  // the second result: a carry, a compare or SCC
  unsigned index = 0;
  unsigned variant = 0;
  unsigned source_width = 0;  // of a
  unsigned width = 0;         // of the result
  soft::Env in;               // the precision of a
  soft::Env out;
  const Step* step = nullptr;
  const FloatMode* mode = nullptr;
};

enum Trait : u32 {
  Signed = 1 << 0,
  Saturates = 1 << 1,    // the result is exact as an i64, and clamp limits it to its type
  Accumulates = 1 << 2,  // the old destination is c (vector) or b (scalar)
  SccIfNonzero = 1 << 3,
  SccFromFlag = 1 << 4,
  TakesScc = 1 << 5,
  TakesVcc = 1 << 6,
  SavesExec = 1 << 7,     // b is EXEC and gets the result; the destination gets the old EXEC
  CopiesToExec = 1 << 8,  // b is EXEC; both it and the destination get the result
  MixedPrecision = 1 << 9,
  WritesHighHalf = 1 << 10,
  MakesTwoHalves = 1 << 11,  // omod and clamp act on each f16 of the result
  AlwaysScales = 1 << 12,    // omod acts in every denormal mode
  ClearsHighHalf = 1 << 13,
  Rounds = 1 << 14,  // the float result is not always exact
};

// Which bits of the result an open bit of an operand reaches.
enum class Spread : u8 {
  Everywhere,
  Bitwise,  // each result bit depends on at most one bit of each operand
  Upward,   // as carries do
  Halves,   // a makes the low half and b the high one
};

using Handler = void (*)(Dispatch&, Wave&, const Step&);
using Function = u64 (*)(Lane&);

struct Semantics {
  Function function = nullptr;
  u32 traits = 0;
  Spread spread = Spread::Everywhere;
  u8 controls = 0;  // bit i: operand i steers the others (a shift count), so its open bits reach everywhere
  std::array<u64, 3> used{all_ones, all_ones, all_ones};  // the operand bits that matter
  unsigned variant = 0;                                   // tells apart opcodes that share a function or handler
  Handler handler = nullptr;
  Function fused_otherwise = nullptr;  // a multiply-add that rounds twice for one that rounds once, and the reverse

  [[nodiscard]] bool has(u32 trait) const { return (traits & trait) != 0; }
};

struct OpenResult {
  u64 bits = 0;
  bool flag = false;
};

// What the open bits of the operands in `lane` leave open in its results.
OpenResult spread_open_bits(const Semantics& semantics, Lane lane, std::array<u64, 3> open);

class SemanticsTable {
 public:
  SemanticsTable();

  // `mnemonics` are separated by spaces. An opcode with no handler of its own goes to the ALU of its format.
  void add(std::string_view mnemonics, const Semantics& semantics);
  void add(std::string_view mnemonics, Handler handler, unsigned variant = 0) {
    add(mnemonics, {.variant = variant, .handler = handler});
  }
  // For a family whose names are spelled out by rule, of which gfx1013 lacks some.
  void add_if_listed(std::string_view mnemonic, Handler handler, unsigned variant) {
    if (rdna::find_opcode(mnemonic)) add(mnemonic, handler, variant);
  }
  const Semantics& operator[](rdna::Opcode opcode) const { return rows_[static_cast<std::size_t>(opcode)]; }

 private:
  std::vector<Semantics> rows_;
};

const Semantics& semantics_of(rdna::Opcode opcode);

// For a handler that applies no modifier.
void check_plain(const Step& step, u8 allowed_op_sel = 0);

u64 mode_register(const FloatMode& mode);

void run_scalar_alu(Dispatch& dispatch, Wave& wave, const Step& step);
void run_vector_alu(Dispatch& dispatch, Wave& wave, const Step& step);

void add_integer_opcodes(SemanticsTable& table);
void add_float_opcodes(SemanticsTable& table);
void add_difference_opcodes(SemanticsTable& table);
void add_relative_opcodes(SemanticsTable& table);
void add_compare_opcodes(SemanticsTable& table);
void add_control_opcodes(SemanticsTable& table);
void add_cross_lane_opcodes(SemanticsTable& table);
void add_memory_opcodes(SemanticsTable& table);
void add_atomic_opcodes(SemanticsTable& table);
void add_scalar_memory_opcodes(SemanticsTable& table);
void add_format_opcodes(SemanticsTable& table);
void add_bvh_opcodes(SemanticsTable& table);

}  // namespace lockstep::interp
