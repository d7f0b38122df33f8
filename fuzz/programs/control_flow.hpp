#pragma once

#include "fuzz/programs/draft.hpp"

namespace lockstep::fuzz {

// Writes the plan's statements, nested in branches and loops. Every loop counts down a register of its own from at
// most four, and every construct leaves EXEC as it found it and only ever narrows it for its statements.
class ControlFlow {
 public:
  explicit ControlFlow(Draft& draft)
      : draft_(draft), choices_(draft.choices), plan_(draft.plan), code_(draft.code), registers_(draft.registers) {}

  // The statements, and every end of the program with its stores.
  void add_program();
  // Any one opcode, with as little around it as shows what it did.
  void add_sample(const rdna::OpcodeInfo& row);

 private:
  struct Nesting {
    unsigned depth = 0;
    bool whole_group = true;  // every thread of the group gets here, as often as the others
    bool mode_changed = false;

    [[nodiscard]] Nesting inner(bool stays_whole = false) const {
      return {depth + 1, whole_group && stays_whole, mode_changed};
    }
    [[nodiscard]] rdna::Operand saved_exec() const {
      return static_cast<rdna::Operand>(place::saved_execs + 2 * depth);
    }
  };

  // Straight-line code at the start of one arm of a branch, for the other arm to repeat.
  struct Opening {
    std::size_t first;
    std::size_t end;
    Registers::Set unread;
  };

  void add_block(unsigned length, Nesting nesting);
  void add_statement(Statement statement, Nesting nesting);
  void add_construct(Statement statement, unsigned length, Nesting nesting);
  void add_divergent_if(unsigned length, Nesting nesting);
  void add_uniform_if(unsigned length, Nesting nesting);
  void add_divergent_loop(unsigned length, Nesting nesting);
  void add_uniform_loop(unsigned length, Nesting nesting);
  void add_irreducible_loop(unsigned length, Nesting nesting);
  void count_down(rdna::Operand turns_left, std::size_t top);

  // In jumps.cpp.
  void add_call(rdna::Opcode opcode, unsigned length, Nesting nesting);
  void add_function(unsigned length, Nesting nesting);
  void move_spills(rdna::Opcode transfer, Nesting nesting);
  void add_mode_change(rdna::Opcode opcode, unsigned length, Nesting nesting);
  void add_lasting_mode_change(rdna::Opcode opcode, unsigned length, Nesting nesting);
  void add_mode_write(rdna::Opcode opcode, std::uint32_t field);
  void add_float_work();
  void add_far_branch();
  void add_skip(rdna::Opcode branch);
  void add_subvector_loop();
  void add_end();

  Opening add_opening();
  void repeat(const Opening& opening);
  rdna::Operand add_mask_condition();
  std::size_t add_uniform_branch();
  void save_and_narrow_exec(rdna::Operand saved);
  void add_exec_logic(rdna::Opcode b32_form, const Sources& sources);

  Draft& draft_;
  Choices& choices_;
  const Plan& plan_;
  CodeWriter& code_;
  Registers& registers_;
  bool has_long_routine_ = false;  // one is enough, and nested calls multiply its cost
};

}  // namespace lockstep::fuzz
