#include "lab/check_job/redgreen_job.hpp"

#include "lab/check_job/one_case.hpp"
#include "lab/inputs.hpp"

namespace lockstep::lab {

Result<std::vector<RedGreenCase>> run_redgreen(const RedGreenJob& job, const ProgressCallback& progress) {
  LOCKSTEP_ASSIGN(const auto files, expand_paths(job.check.paths, {".toml", ".req", ".spv", ".spvasm"}));
  CheckOptions base = job.check;
  CheckOptions head = job.check;
  base.subject = job.base;
  head.subject = job.head;
  std::vector<RedGreenCase> cases;
  for (const std::string& file : files) {
    RedGreenCase& each = cases.emplace_back(RedGreenCase{file});
    LOCKSTEP_ASSIGN(each.base, check_one_case(file, base));
    LOCKSTEP_ASSIGN(each.head, check_one_case(file, head));
    progress(cases.size(), files.size());
  }
  return cases;
}

}  // namespace lockstep::lab
