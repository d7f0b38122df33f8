#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "oracles/case/program_case.hpp"
#include "oracles/interpreter/interpreter.hpp"

namespace lockstep {

struct WordDifference {
  std::size_t region = 0;
  std::uint64_t offset = 0;
  std::uint32_t expected = 0;
  std::uint32_t actual = 0;
};

struct Comparison {
  std::optional<WordDifference> wrong;  // the first word that has a right value and does not hold it
  std::uint64_t wrong_words = 0;
  std::optional<WordDifference> open;  // the first word that differs only in bits that hardware leaves open
};

// Words that the input set expects are held to that, within its tolerances; all others to the interpreter's bits.
// Scratch regions are left out.
Comparison compare_memory(const std::vector<Region>& regions, const InputSet& input, const interp::Outcome& truth,
                          const Memory& actual);

// The first wrong word: where it is, which lane stored it, and both values as hex and float.
std::string describe(const ProgramCase& program, interp::Options options, std::size_t input,
                     const Comparison& comparison);

}  // namespace lockstep
