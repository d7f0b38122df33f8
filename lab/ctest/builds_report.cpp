#include "lab/ctest/builds_report.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>
#include <sys/utsname.h>

#include "lab/provenance.hpp"
#include "lab/public_text.hpp"
#include "lab/report/text.hpp"

namespace lockstep::ctest {
namespace {

using Json = nlohmann::ordered_json;
using report::counted;
using report::public_line;
using enum Change;

constexpr std::array changes{Broken, BothFailing, Flaky, Fixed, Skipped, BothPassing};
constexpr std::array<const char*, changes.size()> change_names{"broken", "both-failing", "flaky",
                                                               "fixed",  "skipped",      "both-passing"};
constexpr std::size_t most_passing_rows = 20;
constexpr std::size_t most_listed_vuids = 50;
// A comment on GitHub holds 65,536 characters.
constexpr std::size_t table_budget = 40'000;

const char* name_of(Change change) { return change_names[static_cast<std::size_t>(change)]; }

std::size_t count(const BuildsReport& report, Change change) {
  return static_cast<std::size_t>(std::ranges::count(report.tests, change, &TestResult::change));
}

std::size_t count_if(const BuildsReport& report, const std::function<bool(const TestResult&)>& test) {
  return static_cast<std::size_t>(std::ranges::count_if(report.tests, test));
}

// Each with the first test that shows it.
std::map<std::string, std::string> vuids_only_on_head(const BuildsReport& report, bool with_baseline) {
  std::map<std::string, std::string> vuids;
  for (const TestResult& test : report.tests) {
    if (test.has_baseline() != with_baseline) continue;
    for (const std::string& vuid : test.vuids_only_on_head()) vuids.try_emplace(vuid, test.name);
  }
  return vuids;
}

struct LayerCounts {
  std::size_t loaded = 0;   // tests
  std::size_t missing = 0;  // tests in which the loader ran without it

  [[nodiscard]] bool is_proven() const { return loaded != 0 && missing == 0; }
};

LayerCounts layer_counts(const BuildsReport& report, Side TestResult::* side) {
  LayerCounts counts;
  for (const TestResult& test : report.tests) {
    const Side& runs = test.*side;
    if (runs.ran() && (runs.layer.loaded || runs.layer.used_vulkan))
      ++(runs.layer.loaded ? counts.loaded : counts.missing);
  }
  return counts;
}

bool layer_is_proven(const BuildsReport& report) {
  return layer_counts(report, &TestResult::base).is_proven() && layer_counts(report, &TestResult::head).is_proven();
}

std::string layer_text(const LayerCounts& counts) {
  if (counts.is_proven()) return "loaded in " + counted(counts.loaded, "test");
  if (counts.missing == 0) return "NOT loaded: the Vulkan loader spoke in no test, so no VUID could show";
  return fmt::format("NOT loaded in {} of the {} that used Vulkan; is it installed?", counts.missing,
                     counted(counts.loaded + counts.missing, "test"));
}

std::string devices_of(const BuildsReport& report) {
  LayerEvidence all;
  for (const TestResult& test : report.tests) {
    all += test.base.layer;
    all += test.head.layer;
  }
  return fmt::format("{}", fmt::join(all.devices, "; "));
}

std::string system_name() {
  utsname names{};
  return uname(&names) == 0 ? fmt::format("{} {} {}", +names.sysname, +names.release, +names.machine) : "unknown";
}

std::string side_text(const Side& side) {
  const std::string reasons = fmt::format("{}", fmt::join(side.reasons, "; "));
  if (!side.ran()) return reasons;
  const std::uint64_t runs = side.passed + side.failed + side.skipped;
  const std::string share =
      side.failed != 0 ? fmt::format("fails {}/{}", side.failed, runs) : fmt::format("passes {}/{}", side.passed, runs);
  return reasons.empty() ? share : fmt::format("{} ({})", share, reasons);
}

// Why the head cannot be called as good as the base, although nothing is shown to be worse.
std::optional<std::string> doubt_about(const BuildsReport& report) {
  const std::size_t unexplained =
      count_if(report, [](const TestResult& test) { return test.head.failed != 0 && test.base.failed == 0; });
  if (unexplained != 0) return counted(unexplained, "flaky or skipped test") + " failed on head and never on base";
  if (!vuids_only_on_head(report, false).empty()) return "head has VUIDs in tests that the base did not run alike";
  if (count_if(report, [](const TestResult& test) { return test.head.output_cut && test.head.layer.loaded; }) != 0) {
    return "a test printed too much to search it all for VUIDs";
  }
  if (report.job.require_layer && !layer_is_proven(report)) return "the validation layer did not load";
  if (count(report, Fixed) + count(report, BothPassing) == 0) return "no test passed every run on head and ran on base";
  if (report.job.require_fix && count(report, Fixed) == 0) {
    return "nothing is broken, but no test fails on base and passes on head (--require no-regression accepts that)";
  }
  return std::nullopt;
}

Json side_json(const Side& side) {
  return {{"passed", side.passed},
          {"failed", side.failed},
          {"skipped", side.skipped},
          {"reasons", side.reasons},
          {"layer_loaded", side.layer.loaded},
          {"vuids", side.layer.vuids},
          {"output_cut", side.output_cut}};
}

Json vuids_json(const std::map<std::string, std::string>& vuids) {
  Json names = Json::array();
  for (const auto& [vuid, test] : vuids) names.push_back(vuid);
  return names;
}

std::string as_code(std::string_view name) { return lab::code_span(public_line(name)); }

}  // namespace

std::string_view Conclusion::word() const {
  return kind == Kind::Passed ? "PASSED" : kind == Kind::Failed ? "FAILED" : "UNDECIDED";
}

Conclusion conclude(const BuildsReport& report) {
  std::vector<std::string> faults;
  if (const std::size_t broken = count(report, Broken); broken != 0)
    faults.push_back(counted(broken, "test") + " broken");
  if (const std::size_t failing = count(report, BothFailing); failing != 0 && report.job.require_fix) {
    faults.push_back(counted(failing, "test") + " failing on both sides");
  }
  if (const auto vuids = vuids_only_on_head(report, true); !vuids.empty())
    faults.push_back(counted(vuids.size(), "new VUID"));
  if (!faults.empty()) return {Conclusion::Kind::Failed, fmt::format("{}", fmt::join(faults, ", "))};
  if (std::optional<std::string> doubt = doubt_about(report)) return {Conclusion::Kind::Undecided, std::move(*doubt)};
  return {Conclusion::Kind::Passed,
          fmt::format("{} fixed and none broken{}", counted(count(report, Fixed), "test"),
                      layer_is_proven(report) ? ", with no new VUID" : ", without proof of validation")};
}

std::vector<std::vector<std::string>> tests_table(const BuildsReport& report, Quote quote) {
  std::vector<std::vector<std::string>> table{{"test", "base", "head", "result"}};
  const bool lists_passing = count(report, BothPassing) <= most_passing_rows;
  for (const TestResult& test : report.tests) {
    if (test.change() == BothPassing && !lists_passing) continue;
    table.push_back({quote(test.name), side_text(test.base), side_text(test.head), name_of(test.change())});
  }
  return table;
}

std::vector<std::string> summary_lines(const BuildsReport& report, Quote quote) {
  std::vector<std::string> counts;
  counts.reserve(changes.size());
  for (const Change change : changes) counts.push_back(fmt::format("{} {}", count(report, change), name_of(change)));
  const std::string devices = devices_of(report);
  std::vector<std::string> lines{
      fmt::format("Tests: {}; {} a side, interleaved, with shader caches off", fmt::join(counts, ", "),
                  counted(report.job.runs, "run")),
      "Validation layer on base: " + layer_text(layer_counts(report, &TestResult::base)),
      "Validation layer on head: " + layer_text(layer_counts(report, &TestResult::head)),
      fmt::format("System: {}{}", quote(system_name()), devices.empty() ? "" : ", with " + quote(devices))};
  for (const bool is_new : {true, false}) {
    const auto vuids = vuids_only_on_head(report, is_new);
    const char* const label = is_new ? "New on head" : "On head, with no base to compare";
    std::size_t listed = 0;
    for (const auto& [vuid, test] : vuids) {
      if (listed++ < most_listed_vuids) lines.push_back(fmt::format("{}: {} in {}", label, quote(vuid), quote(test)));
    }
    if (listed > most_listed_vuids) lines.push_back(fmt::format("{}: {} more", label, listed - most_listed_vuids));
  }
  return lines;
}

std::string to_json(const BuildsReport& report) {
  const Conclusion conclusion = conclude(report);
  Json json = lab::report_header(public_line(devices_of(report)), 0);
  json.update(Json{{"base", public_line(report.job.base)},
                   {"head", public_line(report.job.head)},
                   {"runs", report.job.runs},
                   {"conclusion", conclusion.word()},
                   {"reason", conclusion.reason},
                   {"validation_layer",
                    {{"base", layer_counts(report, &TestResult::base).is_proven()},
                     {"head", layer_counts(report, &TestResult::head).is_proven()}}},
                   {"new_vuids", vuids_json(vuids_only_on_head(report, true))},
                   {"uncompared_vuids", vuids_json(vuids_only_on_head(report, false))}});
  for (const Change change : changes) json["counts"][name_of(change)] = count(report, change);
  for (const TestResult& test : report.tests) {
    json["tests"].push_back({{"name", public_line(test.name)},
                             {"result", name_of(test.change())},
                             {"base", side_json(test.base)},
                             {"head", side_json(test.head)}});
  }
  return lab::to_text(json);
}

std::string to_markdown(const BuildsReport& report) {
  const Conclusion conclusion = conclude(report);
  std::string text = fmt::format("### lockstep redgreen\n\n**{}**: {}\n\n- Base {}, head {}\n", conclusion.word(),
                                 conclusion.reason, as_code(report.job.base), as_code(report.job.head));
  for (const std::string& line : summary_lines(report, as_code)) text += "- " + line + "\n";
  const auto table = tests_table(report, as_code);
  if (table.size() == 1) return text;
  text += "\n| Test | Base | Head | Result |\n|---|---|---|---|\n";
  std::size_t row = 1;
  for (; row < table.size() && text.size() < table_budget; ++row) {
    text += fmt::format("| {} |\n", fmt::join(table[row], " | "));
  }
  return row == table.size() ? text : text + fmt::format("\nAnd {} more.\n", table.size() - row);
}

}  // namespace lockstep::ctest
