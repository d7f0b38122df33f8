#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "lab/controls/control.hpp"

namespace lockstep::lab {

struct ControlsOptions {
  std::vector<std::string> faults;  // ids; empty for all
  std::uint64_t seed = 1;
  std::uint64_t jobs = 0;                  // 0 for one on each core
  std::chrono::milliseconds time{60'000};  // of CPU, for each fault's search
  bool reduce = true;
  std::string out;  // where each fault's case is stored; empty for nowhere
};

struct ControlsReport {
  std::uint64_t seed = 0;
  std::vector<Control> controls;
  std::vector<std::string> warnings;

  [[nodiscard]] std::size_t missed() const;
  // A miss counts with the time that it had.
  [[nodiscard]] double median_cpu_seconds() const;
  // Of the programs that gave a wrong result and were reduced, if any were.
  [[nodiscard]] std::optional<double> median_instructions() const;
};

// Each fault has a process of its own, so the cases that catch them do not depend on the number of jobs.
Result<ControlsReport> run_controls(const ControlsOptions& options,
                                    const std::function<void(std::uint64_t done, std::uint64_t total)>& progress);

std::string stored_case_path(const ControlsOptions& options, const Control& control);

std::string to_json(const ControlsReport& report, const ControlsOptions& options);

}  // namespace lockstep::lab
