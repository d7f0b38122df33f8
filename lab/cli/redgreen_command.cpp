#include <algorithm>
#include <filesystem>
#include <memory>

#include "lab/check_job/redgreen_job.hpp"
#include "lab/cli/commands.hpp"
#include "lab/cli/replay_arguments.hpp"
#include "lab/cli/terminal.hpp"
#include "lab/ctest/builds_report.hpp"
#include "lab/report/text.hpp"
#include "recompiler/support/files.hpp"

namespace lockstep::cli {
namespace {

std::string outcome_of(const Verdict& verdict) {
  if (verdict.is_mismatch()) return fmt::format("fails ({})", verdict.signature);
  return verdict.agrees() ? "passes" : "undecided";
}

Result<std::vector<lab::RedGreenCase>> run_with_progress(const lab::RedGreenJob& job) {
  ProgressLine progress{"cases"};
  return lab::run_redgreen(job, [&](std::uint64_t done, std::uint64_t total) { progress.update(done, total); });
}

Result<Exit> run(const lab::RedGreenJob& job) {
  LOCKSTEP_ASSIGN(const auto cases, run_with_progress(job));
  std::vector<std::vector<std::string>> table{{"case", "base", "head", "result"}};
  for (const lab::RedGreenCase& each : cases) {
    const char* result = each.shown()              ? "fixed"
                         : each.head.is_mismatch() ? (each.base.agrees() ? "broken by head" : "not fixed")
                         : each.base.agrees()      ? "not red on base"
                                                   : "undecided";
    table.push_back({each.path, outcome_of(each.base), outcome_of(each.head), result});
    if (!each.head.agrees()) fmt::print("{} on head:\n{}\n", each.path, indented(each.head.explanation, 2));
    if (!each.base.agrees() && !each.base.is_mismatch()) {
      fmt::print("{} on base:\n{}\n", each.path, indented(each.base.explanation, 2));
    }
  }
  const auto shown = static_cast<std::size_t>(std::ranges::count_if(cases, &lab::RedGreenCase::shown));
  const bool refuted = std::ranges::any_of(cases, &lab::RedGreenCase::refuted);
  const Exit exit = refuted ? Exit::Finding : shown == cases.size() ? Exit::Agreed : Exit::Undecided;
  fmt::print("{}\n{}: {} of {} cases fail on base and pass on head\n", format_table(table, 4),
             refuted                ? coloured("FAILED", Colour::Red)
             : exit == Exit::Agreed ? coloured("PASSED", Colour::Green)
                                    : coloured("UNDECIDED", Colour::Yellow),
             shown, cases.size());
  return exit;
}

struct Arguments {
  lab::RedGreenJob cases;
  ctest::BuildsJob builds;
  std::string requirement = "fix";
  std::string json;
  std::string markdown;
  std::string builds_option;  // one that was given and means nothing for cases
};

Result<ctest::BuildsReport> run_with_progress(const ctest::BuildsJob& job) {
  ProgressLine progress{"tests"};
  return run_builds(job, [&](std::uint64_t done, std::uint64_t total) { progress.update(done, total); });
}

Result<Exit> run_on_builds(const Arguments& arguments) {
  ctest::BuildsJob job = arguments.builds;
  job.base = arguments.cases.base;
  job.head = arguments.cases.head;
  job.require_fix = arguments.requirement == "fix";
  LOCKSTEP_ASSIGN(const ctest::BuildsReport report, run_with_progress(job));
  const auto table = tests_table(report, report::public_line);
  if (table.size() > 1) fmt::print("{}\n", format_table(table, 4));
  for (const std::string& line : summary_lines(report, report::public_line)) fmt::print("{}\n", line);
  const ctest::Conclusion conclusion = conclude(report);
  const bool passed = conclusion.kind == ctest::Conclusion::Kind::Passed;
  const bool failed = conclusion.kind == ctest::Conclusion::Kind::Failed;
  fmt::print("\n{}: {}\n",
             coloured(conclusion.word(), passed   ? Colour::Green
                                         : failed ? Colour::Red
                                                  : Colour::Yellow),
             conclusion.reason);
  if (!arguments.json.empty()) LOCKSTEP_TRY(write_text_file(arguments.json, to_json(report)));
  if (!arguments.markdown.empty()) LOCKSTEP_TRY(write_text_file(arguments.markdown, to_markdown(report)));
  return passed ? Exit::Agreed : failed ? Exit::Finding : Exit::Undecided;
}

Result<Exit> run(const Arguments& arguments) {
  const lab::RedGreenJob& job = arguments.cases;
  if (!job.check.paths.empty()) {
    if (arguments.builds_option.empty()) return run(job);
    return bad_input("{} is for two CTest build folders, which take no CASE", arguments.builds_option);
  }
  for (const std::string& folder : {job.base, job.head}) {
    if (std::error_code absent; std::filesystem::is_directory(folder, absent)) continue;
    return bad_input("{}: no such folder; name two CTest build folders, or two subjects and a CASE", folder);
  }
  return run_on_builds(arguments);
}

// The same argument, which also does this once it has taken its word.
Argument followed_by(Argument argument, const std::function<void()>& more) {
  argument.take = [take = argument.take, more](const std::string& word) -> Status {
    LOCKSTEP_TRY(take(word));
    more();
    return {};
  };
  return argument;
}

std::vector<Argument> builds_arguments(Arguments& arguments) {
  ctest::BuildsJob& job = arguments.builds;
  std::vector<Argument> list{
      number("--runs", 1, 10'000, into(job.runs), "Build folders: runs of each test on each side (default 3)"),
      text("--tests", "REGEX", job.tests, "Build folders: only the tests whose names match, as ctest -R"),
      text("--config", "NAME", job.config, "Build folders: the configuration, as ctest -C"),
      choice("--require", {"fix", "no-regression"}, arguments.requirement,
             "Build folders: what passes (default fix: a test is fixed, and none fails on head)"),
      flag("--require-layer", job.require_layer, "Build folders: do not pass without proof of the validation layer"),
      output_file("--json", arguments.json, "Build folders: also write the results as JSON"),
      output_file("--markdown", arguments.markdown, "Build folders: also write them for a pull request"),
  };
  for (Argument& each : list)
    each = followed_by(each, [&arguments, name = each.names] { arguments.builds_option = name; });
  return list;
}

}  // namespace

Command redgreen_command() {
  const auto arguments = std::make_shared<Arguments>();
  lab::RedGreenJob& job = arguments->cases;
  job.check.host.on = "machine";
  Command command{
      "redgreen",
      "Show that a fix is one: cases, or the tests of two CTest builds, fail on the base and pass on the head.",
      "lockstep controls --fault mad-fused --out red\n"
      "lockstep redgreen --base fault:mad-fused --head builtin red/mad-fused.toml\n"
      "# Two CTest builds: lockstep redgreen --base main/build --head fix/build --tests 'agc_.*' --markdown pr.md",
      {
          texts("CASE", "", job.check.paths, "Case files, requests, modules, or folders of them"),
          text("--base", "S|DIR", job.base, "The subject, or the CTest build folder, without the fix").required(),
          text("--head", "S|DIR", job.head, "The subject, or the CTest build folder, with the fix").required(),
      },
      [arguments] { return run(*arguments); }};
  for (Argument& each : builds_arguments(*arguments)) command.arguments.push_back(std::move(each));
  add_check_arguments(command.arguments, job.check);
  Argument& timeout = *std::ranges::find(command.arguments, "--timeout", &Argument::names);
  timeout = followed_by(timeout,
                        [arguments] { arguments->builds.time_limit = arguments->cases.check.host.vulkan.time_limit; });
  timeout.help += ", or the most for one test (default: its TIMEOUT, or 120s)";
  return command;
}

}  // namespace lockstep::cli
