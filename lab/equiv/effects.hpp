#pragma once

#include <array>
#include <optional>
#include <string>

#include "lab/equiv/equiv.hpp"
#include "oracles/machine/world/shader.hpp"

namespace lockstep::equiv {

using Runs = std::array<machine::ShaderRun, 2>;

// In rising order of what it proves. B may do anything where A is undefined, but not the other way round.
enum class Severity : std::uint8_t { None, OnlyAUndefined, FloatDetail, OnlyBUndefined, Value };

// The small ways in which floats differed.
struct FloatDetails {
  bool nan_payloads = false;
  bool zero_signs = false;
  std::uint64_t ulps = 0;
  bool in_integer_words = false;

  void add(const FloatDetails& other);
};

// What the two runs in one world show.
struct Judgement {
  Severity severity = Severity::None;
  std::string what;    // of the first difference of that severity, with no contents: "an output", "a race"
  std::string detail;  // its place and its values
  FloatDetails floats;

  std::string obstacle;  // why the runs prove nothing, with no contents; empty if they were compared
  std::string obstacle_detail;
  bool compared_a_value = false;
  std::optional<machine::Place> clouded;  // the first that is undefined on both sides, and not even computed alike
};

// A run that has used this many times the fuel of the other, and has not ended, is taken to hang.
inline constexpr std::uint64_t hang_ratio = 200;

// `fuel` is what each run was given.
Judgement judge(const Runs& runs, machine::World& world, std::uint64_t fuel, const FloatTolerance& tolerance);

}  // namespace lockstep::equiv
