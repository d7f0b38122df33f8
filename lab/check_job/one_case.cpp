#include "lab/check_job/one_case.hpp"

#include "lab/check_job/check_job.hpp"

namespace lockstep::lab {

Result<Verdict> check_one_case(const std::string& path, CheckOptions options) {
  options.paths = {path};
  options.out.clear();
  options.reduce = false;
  options.jobs = 1;
  LOCKSTEP_ASSIGN(const CheckReport report, run_check(options, [](std::uint64_t, std::uint64_t) {}));
  if (!report.findings.empty()) {
    return Verdict::mismatch(report.findings.front().signature, report.findings.front().explanation);
  }
  if (!report.undecided.empty()) return report.undecided.front().verdict;
  return report.decided ? Verdict::agree() : Verdict::inconclusive("no result of the subject could be compared");
}

}  // namespace lockstep::lab
