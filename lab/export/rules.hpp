#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "recompiler/rdna/instruction.hpp"
#include "recompiler/support/bytes.hpp"

// What an expected value rests on.
namespace lockstep::exporting {

inline constexpr std::string_view manual_alone = "the manual alone";

// As docs/opcodes.md has it, such as "hardware rows, MPFR".
std::string_view evidence_for(rdna::Opcode opcode);

struct Rule {
  std::string_view topic;
  std::string_view text;
  std::string_view source;
};

// The rules of the interpreter that these instructions meet, when they read or give these values.
std::vector<Rule> rules_for(std::span<const rdna::Instruction> instructions, const Words& values);

}  // namespace lockstep::exporting
