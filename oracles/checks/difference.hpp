#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "oracles/checks/truth.hpp"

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
  bool deviates = false;               // some word differs as the subject's deviations allow
  std::string unexplained;             // if not empty, why a difference may or may not come from a deviation
};

// Words that the input set expects are held to that, within its tolerances; all others to the interpreter's bits.
// Scratch regions are left out.
Comparison compare_memory(const std::vector<Region>& regions, const InputSet& input, const interp::Outcome& truth,
                          const Memory& actual);

// The same for one input set of a subject, whose deviations are no faults.
Comparison compare_result(const ProgramCase& program, const Truth& truth, std::size_t input, const Memory& actual);

// Why the subject need not take the interpreter's path through the program, if a deviation can steer it.
std::optional<std::string> steered_by_deviation(const ProgramCase& program, const Truth& truth);

// The first wrong word: where it is, which lane stored it, and both values as hex and float.
std::string describe(const ProgramCase& program, interp::Options options, std::size_t input,
                     const Comparison& comparison);

}  // namespace lockstep
