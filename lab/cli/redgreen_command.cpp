#include <algorithm>
#include <memory>

#include "lab/cli/commands.hpp"
#include "lab/cli/replay_arguments.hpp"
#include "lab/cli/terminal.hpp"
#include "lab/reduce/redgreen_job.hpp"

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

}  // namespace

Command redgreen_command() {
  const auto job = std::make_shared<lab::RedGreenJob>();
  job->check.host.on = "machine";
  Command command{
      "redgreen",
      "Show that a fix is one: each case must fail on the base and pass on the head.",
      "lockstep redgreen --base fault:mad-fused --head builtin small.toml",
      {
          texts("CASE", "", job->check.paths, "Case files, requests, modules, or folders of them").required(),
          text("--base", "S", job->base, "The subject without the fix").required(),
          text("--head", "S", job->head, "The subject with the fix").required(),
      },
      [job] { return run(*job); }};
  add_check_arguments(command.arguments, job->check);
  return command;
}

}  // namespace lockstep::cli
