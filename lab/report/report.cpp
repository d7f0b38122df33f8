#include "lab/report/report.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "lab/inputs.hpp"
#include "lab/public_text.hpp"
#include "lab/report/text.hpp"
#include "recompiler/support/files.hpp"

namespace lockstep::report {
namespace {

Status copy_case(const Finding& finding, const std::string& folder) {
  LOCKSTEP_TRY(lab::make_folder(folder + "/cases"));
  LOCKSTEP_ASSIGN(const Bytes bytes, read_file(finding.record.file));
  if (!finding.copy.ends_with(".toml")) return write_file(case_path(finding, folder), bytes);
  // A case names its subject, whose command may lie in a home folder.
  return write_text_file(case_path(finding, folder), lab::without_home(std::string(bytes.begin(), bytes.end())));
}

}  // namespace

std::string_view to_string(Standing standing) {
  switch (standing) {
    case Standing::New: return "new";
    case Standing::NotReproduced: return "not reproduced";
    case Standing::InBase: return "also in base";
    case Standing::Known: return "known";
  }
  return {};
}

Conclusion conclude(const Report& report) {
  const std::size_t fresh = std::ranges::count(report.findings, Standing::New, &Finding::standing);
  const std::size_t missed = std::ranges::count(report.controls, false, &Control::caught);
  std::vector<std::string> reasons;
  if (fresh != 0) reasons.push_back(counted(fresh, "new finding"));
  if (missed != 0) reasons.push_back(counted(missed, "planted fault") + " not caught");
  const bool failed = !reasons.empty();
  if (!report.gaps.empty()) reasons.push_back(report.gaps.front());
  if (report.gaps.size() > 1) reasons.push_back(counted(report.gaps.size() - 1, "more gap"));
  const std::string reason = fmt::format("{}", fmt::join(reasons, "; "));

  if (failed) return {Conclusion::Kind::Failed, "FAILED", reason};
  if (!reasons.empty()) return {Conclusion::Kind::Undecided, "UNDECIDED", reason};
  return {Conclusion::Kind::Passed, "PASSED",
          fmt::format("no {}finding in {}", report.findings.empty() ? "" : "new ",
                      counted(report.total.verdicts(), "verdict"))};
}

std::string replay_command(const Finding& finding, const std::string& file) {
  // A shell expands only a tilde that stands outside quotes.
  const std::string word = file.starts_with("~/") ? "~/" + lab::shell_quoted(file.substr(2)) : lab::shell_quoted(file);
  if (!finding.record.fuzzer.empty()) return fmt::format("{} {}", lab::shell_quoted(finding.record.fuzzer), word);
  return fmt::format("lockstep check {}{}", word, finding.record.replay_flags);
}

std::string case_path(const Finding& finding, const std::string& folder) {
  return finding.copy.empty() ? finding.record.file : fmt::format("{}/{}", folder, finding.copy);
}

Status write_report(const Report& report, const std::string& folder) {
  LOCKSTEP_TRY(lab::make_folder(folder));
  for (const Finding& finding : report.findings) {
    if (!finding.copy.empty()) LOCKSTEP_TRY(copy_case(finding, folder));
  }
  LOCKSTEP_TRY(write_text_file(folder + "/index.html", to_html(report)));
  LOCKSTEP_TRY(write_text_file(folder + "/summary.md", to_markdown(report)));
  return write_text_file(folder + "/junit.xml", to_junit(report));
}

}  // namespace lockstep::report
