#include "lab/reduce/redgreen_job.hpp"

#include "lab/inputs.hpp"

namespace lockstep::lab {
namespace {

Result<Verdict> verdict_on(const std::string& path, const std::string& subject, CheckOptions options) {
  options.paths = {path};
  options.subject = subject;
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

}  // namespace

Result<std::vector<RedGreenCase>> run_redgreen(const RedGreenJob& job, const ProgressCallback& progress) {
  LOCKSTEP_ASSIGN(const auto files, expand_paths(job.check.paths, {".toml", ".req", ".spv", ".spvasm"}));
  std::vector<RedGreenCase> cases;
  for (const std::string& file : files) {
    RedGreenCase& each = cases.emplace_back(RedGreenCase{file});
    LOCKSTEP_ASSIGN(each.base, verdict_on(file, job.base, job.check));
    LOCKSTEP_ASSIGN(each.head, verdict_on(file, job.head, job.check));
    progress(cases.size(), files.size());
  }
  return cases;
}

}  // namespace lockstep::lab
