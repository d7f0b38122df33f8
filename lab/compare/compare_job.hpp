#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "lab/compare/report.hpp"

namespace lockstep::compare {

struct Listener {
  std::function<void(std::uint64_t runs_done, std::uint64_t runs)> progress;
  std::function<void(const std::string& warning)> warn;
  // Called once, before the report files are written, so that a failure to write them hides nothing.
  std::function<void(const Report& report)> show;
};

// Compares, and writes the reports that the options ask for. Ctrl-C ends it with what has been measured. Until every
// input has its verdict and the reports are written, a journal stays behind for `resume`.
Result<Conclusion> run_compare(const Options& options, const Listener& listener);

}  // namespace lockstep::compare
