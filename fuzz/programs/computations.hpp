#pragma once

#include "fuzz/programs/registers.hpp"

namespace lockstep::fuzz {

// Writes the statements that do not branch.
class Computations {
 public:
  Computations(Choices& choices, const Plan& plan, CodeWriter& code, Registers& registers)
      : choices_(choices), plan_(plan), code_(code), registers_(registers) {}

  void add_any();
  void add_mask_logic();
  void add_cross_lane();
  // Only where every thread of the group is active.
  void add_lds_exchange();

  // A vector compare that is likely to split the wave. It lacks only its destination.
  rdna::Instruction vector_condition();
  void add_scalar_condition();

  // The wave's own width of an opcode that is given in its b32 form.
  [[nodiscard]] rdna::Opcode for_masks(rdna::Opcode b32_form) const;

 private:
  rdna::Instruction vector_instruction(const rdna::OpcodeInfo& row);
  void add_vector(const rdna::OpcodeInfo& row);
  void add_scalar(const rdna::OpcodeInfo& row);
  void choose_modifiers(const rdna::OpcodeInfo& row, rdna::Instruction& instruction);
  Source scalar_or_constant(rdna::OperandType type, bool& literal_is_free);
  Source literal(rdna::OperandType type);
  void add_lane_read(rdna::Operand source);
  void add_lane_shuffle(rdna::Operand source);
  void add_lane_count();
  rdna::Operand new_vector();

  Choices& choices_;
  const Plan& plan_;
  CodeWriter& code_;
  Registers& registers_;
};

}  // namespace lockstep::fuzz
