#pragma once

#include "fuzz/programs/computations.hpp"

namespace lockstep::fuzz {

// Writes the plan's statements, nested in branches and loops. Every loop counts down a register of its own from at
// most four, and every construct leaves EXEC as it found it and only ever narrows it in between.
class ControlFlow {
 public:
  ControlFlow(Choices& choices, const Plan& plan, CodeWriter& code, Registers& registers)
      : choices_(choices), plan_(plan), code_(code), registers_(registers), compute_(choices, plan, code, registers) {}

  void add_body() { add_block(plan_.length, {}); }

 private:
  struct Nesting {
    unsigned depth = 0;
    bool whole_group = true;  // every thread of the group gets here, as often as the others

    [[nodiscard]] Nesting inner(bool stays_whole = false) const { return {depth + 1, whole_group && stays_whole}; }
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
  void add_construct(Statement statement, unsigned length, Nesting nesting);
  void add_divergent_if(unsigned length, Nesting nesting);
  void add_uniform_if(unsigned length, Nesting nesting);
  void add_divergent_loop(unsigned length, Nesting nesting);
  void add_uniform_loop(unsigned length, Nesting nesting);

  Opening add_opening();
  void repeat(const Opening& opening);
  rdna::Operand add_mask_condition();
  std::size_t add_uniform_branch();
  void save_and_narrow_exec(rdna::Operand saved);
  void add_exec_logic(rdna::Opcode b32_form, const Sources& sources);

  Choices& choices_;
  const Plan& plan_;
  CodeWriter& code_;
  Registers& registers_;
  Computations compute_;
};

}  // namespace lockstep::fuzz
