#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "fuzz/programs/plan.hpp"
#include "oracles/case/program_case.hpp"

namespace lockstep::fuzz {

// A switch of the repertoire that probing sets, and what a program needs to show it.
struct Feature {
  std::string_view name;
  bool Repertoire::* flag;
  Statement statement = Statement::Compute;
  std::string_view opcodes{};  // patterns
};

// Both are in the order of probing: a feature may need those before it.
// A fault in one of these would fail nearly every case, so they must also give the right results.
std::span<const Feature> frame_features();
std::span<const Feature> body_features();

// With every feature off, and one wave in a group. It has neither kind of frame yet.
Repertoire without_features();

// Short programs within `allowed`, which lacks the feature, that use it all the same. None, if it would change nothing.
std::vector<ProgramCase> samples_of(const Feature& feature, const Repertoire& allowed, std::size_t count);

// The frame round a few plain instructions.
ProgramCase plain_program(const Repertoire& allowed, std::uint32_t threads);

}  // namespace lockstep::fuzz
