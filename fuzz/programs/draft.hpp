#pragma once

#include <functional>
#include <optional>
#include <string>

#include "fuzz/programs/registers.hpp"

namespace lockstep::fuzz {

// A program under construction.
struct Draft {
  Draft(Choices& source, const Plan& planned) : choices(source), plan(planned), registers(source, planned, code) {}
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;

  // The wave's own width of an opcode that is given in its b32 form.
  [[nodiscard]] rdna::Opcode for_masks(rdna::Opcode b32_form) const {
    if (plan.launch.wave_size == 32) return b32_form;
    const std::string_view mnemonic = rdna::info(b32_form).mnemonic;
    return rdna::find_opcode(std::string(mnemonic.substr(0, mnemonic.size() - 2)) + "64").value();
  }

  // Keeps what `write` adds only if the repertoire allows all its opcodes, and the forms of the one that was drawn.
  bool attempt(const std::function<void()>& write, std::optional<rdna::Opcode> drawn = {});

  Choices& choices;
  const Plan& plan;
  CodeWriter code;
  Registers registers;

 private:
  [[nodiscard]] bool has_room_for(const std::vector<rdna::Instruction>& added) const;
};

}  // namespace lockstep::fuzz
