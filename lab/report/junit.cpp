#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "lab/report/tables.hpp"
#include "lab/report/text.hpp"

namespace lockstep::report {
namespace {

struct TestCase {
  std::string name;
  std::string_view outcome;  // "failure", "error" or "skipped"; empty for a pass
  std::string message;
  std::string details;
  double seconds = 0;
};

std::string counts_of(const std::vector<TestCase>& tests) {
  const auto count = [&](std::string_view outcome) { return std::ranges::count(tests, outcome, &TestCase::outcome); };
  return fmt::format(R"(tests="{}" failures="{}" errors="{}" skipped="{}")", tests.size(), count("failure"),
                     count("error"), count("skipped"));
}

std::string suite_text(std::string_view name, const std::vector<TestCase>& tests) {
  std::string text = fmt::format("  <testsuite name=\"{}\" {}>\n", name, counts_of(tests));
  for (const TestCase& test : tests) {
    text += fmt::format(R"(    <testcase classname="lockstep.{}" name="{}" time="{:.3f}")", name, escaped(test.name),
                        test.seconds);
    text += test.outcome.empty() ? "/>\n"
                                 : fmt::format(">\n      <{0} message=\"{1}\">{2}</{0}>\n    </testcase>\n",
                                               test.outcome, escaped(test.message), escaped(test.details));
  }
  return text + "  </testsuite>\n";
}

std::vector<TestCase> finding_tests(const Report& report) {
  std::vector<TestCase> tests;
  for (const Finding& finding : report.findings) {
    const lab::CampaignFinding& record = finding.record;
    std::string details = fmt::format("{}\n{}", withheld_note(finding), record.explanation);
    for (const auto& [place, expected, actual] : record.lanes) {
      details += fmt::format("{}: expected {:#010x}, actual {:#010x}\n", place, expected, actual);
    }
    details += record.listing;
    if (!finding.replay.empty()) {
      details +=
          fmt::format("driver: {}\nreplay, in the report's folder: {}\n", to_string(record.driver), finding.replay);
    }
    tests.push_back({record.signature, finding.standing == Standing::New ? "failure" : "skipped",
                     fmt::format("{}: {}", to_string(finding.standing), finding_summary(finding)), details});
  }
  return tests;
}

// A check's mismatches are reported as findings, and must not look like a pass here.
std::vector<TestCase> check_tests(const Report& report) {
  std::vector<TestCase> tests;
  for (const auto& [name, counts] : report.checks) {
    if (counts.mismatch == 0) tests.push_back({name, counts.agree == 0 ? "skipped" : "", "nothing was compared"});
  }
  return tests;
}

std::vector<TestCase> shard_tests(const Report& report) {
  if (report.gaps.empty()) return {{"every shard is complete", "", "", "", report.seconds}};
  return {{"every shard is complete", "error", report.gaps.front(), fmt::format("{}", fmt::join(report.gaps, "\n"))}};
}

std::vector<TestCase> control_tests(const Report& report) {
  std::vector<TestCase> tests;
  tests.reserve(report.controls.size());
  for (const Control& control : report.controls) {
    tests.push_back({control.id, control.caught ? "" : "failure", "not caught", "", control.cpu_seconds});
  }
  return tests;
}

}  // namespace

std::string to_junit(const Report& report) {
  std::vector<TestCase> all;
  std::string suites;
  for (const auto& [name, tests] :
       {std::pair{"findings", finding_tests(report)}, std::pair{"checks", check_tests(report)},
        std::pair{"shards", shard_tests(report)}, std::pair{"controls", control_tests(report)}}) {
    if (!tests.empty()) suites += suite_text(name, tests);
    all.insert(all.end(), tests.begin(), tests.end());
  }
  return fmt::format("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"lockstep\" {}>\n{}</testsuites>\n",
                     counts_of(all), suites);
}

}  // namespace lockstep::report
