#pragma once

#include <optional>

#include "lab/ctest/test_list.hpp"
#include "lab/ctest/validation_layer.hpp"

// Tests are started from CTest's list and judged by their properties, as CTest would. Run through `ctest` itself, a
// flood would fill its memory and its log, and a status of 77 would not be told from any other.
namespace lockstep::ctest {

enum class Outcome : std::uint8_t { Passed, Failed, Skipped };

struct Run {
  Outcome outcome = Outcome::Skipped;
  std::string reason;  // in our own words, unless it passed
  LayerEvidence layer;
  bool output_cut = false;
};

inline constexpr std::chrono::seconds default_time_limit{120};

struct RunSettings {
  std::vector<std::string> environment;                 // which a test's own cannot undo
  std::optional<std::chrono::milliseconds> time_limit;  // also for a test that gives itself longer
};

class TestRunner {
 public:
  TestRunner(RunSettings settings, process::Launcher& launcher) : settings_(std::move(settings)), launcher_(launcher) {}

  // With the fixtures that it requires. The other build shows which missing files are programs.
  Run run(const Test& test, const Build& build, const Build& other);

 private:
  Run run_alone(const Test& test, const Build& build, const Build& other);
  [[nodiscard]] process::Command command_for(const Test& test, const Build& build) const;

  RunSettings settings_;
  process::Launcher& launcher_;
};

}  // namespace lockstep::ctest
