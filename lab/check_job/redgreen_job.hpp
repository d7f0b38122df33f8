#pragma once

#include <string>
#include <vector>

#include "lab/check_job/check_job.hpp"
#include "oracles/verdict.hpp"

namespace lockstep::lab {

struct RedGreenJob {
  std::string base;
  std::string head;
  CheckOptions check;  // with the paths; its subject is not used
};

struct RedGreenCase {
  std::string path;
  Verdict base;  // a mismatch if any check finds one; else it agrees only if every check does
  Verdict head;

  [[nodiscard]] bool shown() const { return base.is_mismatch() && head.agrees(); }
  [[nodiscard]] bool refuted() const { return base.agrees() || head.is_mismatch(); }
};

// Runs what `lockstep check` would on each case, under each subject. It stores nothing.
Result<std::vector<RedGreenCase>> run_redgreen(const RedGreenJob& job, const ProgressCallback& progress);

}  // namespace lockstep::lab
