#pragma once

#include <array>
#include <bitset>

#include "fuzz/programs/code_writer.hpp"
#include "fuzz/programs/plan.hpp"

namespace lockstep::fuzz {

// Chooses operands among the registers that hold data, and sees to it that no result is lost: one that nothing has
// read is mixed into a checksum before it is overwritten. All of these registers are defined from the start.
class Registers {
 public:
  static constexpr std::size_t operand_count = 512;
  using Set = std::bitset<operand_count>;

  Registers(Choices& choices, const Plan& plan, CodeWriter& code);

  // Each of these counts as a read. They favour new results, and registers that hold the type asked for.
  rdna::Operand read_vector(rdna::OperandType type);
  rdna::Operand read_input(rdna::OperandType type);  // never a destination
  rdna::Operand read_scalar(rdna::OperandType type);
  rdna::Operand read_mask();
  void note_read(rdna::Operand first, rdna::OperandType type);

  // These only choose: call overwrite() before adding the instruction.
  rdna::Operand choose_vector(rdna::OperandType type);
  rdna::Operand choose_scalar(rdna::OperandType type);
  rdna::Operand choose_mask();

  // May add code, which leaves every data register, SCC and the first temporary as they were.
  void overwrite(rdna::Operand first, rdna::OperandType type);
  void overwrite_scc() { overwrite(rdna::operand::scc, rdna::OperandType::B32); }
  rdna::Operand new_vector(rdna::OperandType type = rdna::OperandType::B32);  // chooses and overwrites
  rdna::Operand new_scalar(rdna::OperandType type = rdna::OperandType::B32);
  rdna::Operand new_mask();
  // For control code, whose SCC is of no interest.
  void discard_scc();
  // For a subject that cannot read SCC after logic on masks, these make it data again, and checksum it before such
  // logic.
  void redefine_scc();
  void retire_scc();

  void checksum(rdna::Operand source);
  void checksum_unread();
  // Before the stores: what they do not take is checksummed.
  void checksum_all_but(rdna::Operand first_stored, unsigned count);

  // A read on one path does not observe a result for the lanes or waves that took another.
  [[nodiscard]] const Set& unread() const { return unread_; }
  void join(const Set& unread_on_other_path) { unread_ |= unread_on_other_path; }

  // For code that is taken back.
  struct State {
    Set unread;
    Set unchecked;
    std::array<rdna::OperandType, operand_count> types;
  };
  [[nodiscard]] State state() const { return {unread_, unchecked_, types_}; }
  void restore(const State& state);

 private:
  [[nodiscard]] unsigned width_of(rdna::OperandType type) const;
  rdna::Operand choose_among(rdna::Operand first, unsigned count, rdna::OperandType type);
  rdna::Operand best_to_read(std::span<const rdna::Operand> candidates, rdna::OperandType type);
  void mix_into(rdna::Operand sum, rdna::Operand source);

  Choices& choices_;
  const Plan& plan_;
  CodeWriter& code_;
  Set unread_;     // a mask is marked at its first register
  Set unchecked_;  // results that are in no checksum, whether read or not
  std::array<rdna::OperandType, operand_count> types_{};
};

}  // namespace lockstep::fuzz
