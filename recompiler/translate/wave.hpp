#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "recompiler/rdna/instruction.hpp"
#include "recompiler/translate/bits.hpp"

namespace lockstep::translate {

using rdna::Operand;

constexpr bool is_inline_integer(Operand source) { return source >= rdna::operand::zero && source <= 208; }
constexpr bool is_inline_float(Operand source) { return source >= 240 && source <= 248; }

// The registers of a wave, as one lane sees them. Each is the IR variable with its operand number; within a block,
// values are passed on directly and only the last write is stored.
//
// An operand that we cannot model does not stop the lowering of its instruction: it reads as zero, and leaves a
// refusal that ends the translation afterwards.
class Wave {
 public:
  static constexpr unsigned operand_count = 512;

  Wave(ir::Builder& builder, unsigned size, Fault fault) : builder_(builder), size_(size), fault_(fault) {}

  [[nodiscard]] ir::Builder& builder() const { return builder_; }
  [[nodiscard]] unsigned size() const { return size_; }
  [[nodiscard]] bool has(Fault fault) const { return fault_ == fault; }
  [[nodiscard]] Expr lane() const { return builder_.emit(ir::Op::LaneId); }

  // Register `index` of the run that starts at `first`. A write to a VGPR ignores EXEC.
  Expr read(Operand first, unsigned index = 0);
  void write(Operand first, unsigned index, Expr dword);
  Expr read_pair(Operand first);
  void write(Operand first, Expr value);  // one register for a U32, a pair for a U64

  // Writes VGPRs in the lanes where `enabled` holds, and leaves the others as they are.
  void write_lanes(Operand first, unsigned index, Expr dword, Expr enabled);
  void write_lanes(Operand first, Expr value, Expr enabled);

  // Any source operand: a U64 for 64-bit types and for masks in wave64, else a whole dword.
  Expr source(Operand operand, rdna::OperandType type, std::uint32_t literal = 0);
  Expr mask(Operand first) { return source(first, rdna::OperandType::Mask); }
  Expr lane_bit(Expr mask);
  Expr ballot(Expr flag);  // of the type that mask() gives
  Expr active();           // this lane's bit of EXEC

  Expr scc() { return variable(rdna::operand::scc); }
  void set_scc(Expr flag) { assign(rdna::operand::scc, flag); }

  Expr mode() { return variable(mode_variable); }  // the MODE register
  void set_mode(Expr bits) { assign(mode_variable, bits); }

  // While this is on, each write is off by one. A flipped bit would flip back when both halves are written in turn.
  void corrupt_writes(bool on) { corrupts_ = on; }

  // Stores what the block wrote. Call it before the terminator.
  void end_block();

  // Keeps the first reason. An empty one means the opcode itself.
  void refuse(std::string reason = {});
  [[nodiscard]] const std::optional<std::string>& refusal() const { return refusal_; }

 private:
  static constexpr unsigned mode_variable = 234;  // announces DPP8, and so is never an operand

  struct Slot {
    Expr value;
    bool written = false;
  };

  bool check_register(Operand first, unsigned index);
  Expr variable(unsigned number);
  void assign(unsigned number, Expr value);
  Expr status_bit(Operand operand);

  ir::Builder& builder_;
  unsigned size_;
  Fault fault_;
  std::array<Slot, operand_count> slots_;
  std::vector<unsigned> touched_;
  Expr active_;
  bool corrupts_ = false;
  std::optional<std::string> refusal_;
};

}  // namespace lockstep::translate
