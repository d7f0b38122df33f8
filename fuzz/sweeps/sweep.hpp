#pragma once

#include <vector>

#include "fuzz/choices.hpp"
#include "fuzz/programs/repertoire.hpp"
#include "oracles/case/program_case.hpp"
#include "recompiler/rdna/opcode.hpp"

namespace lockstep::fuzz {

// A program that runs one opcode in a random form and stores all that it could have changed.
struct Sweep {
  ProgramCase program;
  std::size_t instruction = 0;  // the word index of that opcode
};

// Those that the patterns name (mnemonics with *, between commas), except images and exports. There is at least one.
Result<std::vector<rdna::Opcode>> swept_opcodes(std::string_view patterns = "*");

// The opcode occurs whether the repertoire has it or not.
Sweep generate_sweep(Choices& choices, rdna::Opcode opcode, const Repertoire& allowed = {});
Sweep numbered_sweep(rdna::Opcode opcode, std::uint64_t seed, std::uint64_t round, const Repertoire& allowed = {});

}  // namespace lockstep::fuzz
