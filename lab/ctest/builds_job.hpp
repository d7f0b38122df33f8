#pragma once

#include <functional>

#include "lab/ctest/test_run.hpp"

// `lockstep redgreen` on two CTest build folders.
namespace lockstep::ctest {

struct BuildsJob {
  std::string base;
  std::string head;
  std::string tests;  // a regular expression; empty for all
  std::string config;
  std::uint64_t runs = 3;
  std::optional<std::chrono::milliseconds> time_limit;
  bool require_fix = true;
  bool require_layer = false;
};

// All the runs of one test in one build.
struct Side {
  std::uint64_t passed = 0;
  std::uint64_t failed = 0;
  std::uint64_t skipped = 0;
  std::set<std::string> reasons;
  LayerEvidence layer;
  bool output_cut = false;

  [[nodiscard]] bool ran() const { return passed + failed != 0; }
  [[nodiscard]] bool is_flaky() const { return ran() && ((passed != 0 && failed != 0) || skipped != 0); }
};

// In the order of reports.
enum class Change : std::uint8_t { Broken, BothFailing, Flaky, Fixed, Skipped, BothPassing };

struct TestResult {
  std::string name;
  Side base;
  Side head;

  [[nodiscard]] Change change() const;
  // Whether the base ran under the layer as far as the head did, so that a VUID which it lacks is new.
  [[nodiscard]] bool has_baseline() const {
    return base.ran() && !base.output_cut && (base.layer.loaded || !head.layer.loaded);
  }
  [[nodiscard]] std::vector<std::string> vuids_only_on_head() const;
};

struct BuildsReport {
  BuildsJob job;
  std::vector<TestResult> tests;
};

Result<BuildsReport> run_builds(const BuildsJob& job,
                                const std::function<void(std::uint64_t done, std::uint64_t total)>& progress);

}  // namespace lockstep::ctest
