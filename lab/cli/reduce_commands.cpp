#include <algorithm>
#include <memory>

#include "lab/cli/commands.hpp"
#include "lab/cli/shared_arguments.hpp"
#include "lab/cli/terminal.hpp"
#include "lab/reduce/redgreen_job.hpp"
#include "lab/reduce/reduce_job.hpp"

namespace lockstep::cli {
namespace {

void print_blame(const lab::Blame& blame) {
  const char* culprit = blame.culprit == lab::Culprit::Recompiler ? "the recompiler"
                        : blame.culprit == lab::Culprit::Driver   ? "the driver"
                                                                  : "unknown";
  fmt::print("  at fault  {} ({})\n", culprit, blame.evidence);
  if (!blame.pass.empty()) fmt::print("  pass      {} ({})\n", blame.pass, blame.pass_evidence);
  for (const std::string& pair : blame.cures) fmt::print("  cured by  --pair {}=old\n", pair);
}

Result<Exit> run(const lab::ReduceJob& job) {
  LOCKSTEP_ASSIGN(const lab::ReduceReport report, lab::run_reduce(job));
  const auto& reduced = report.reduced;
  fmt::print("{}\n{}", reduced.signature, indented(reduced.verdict.explanation, 2));
  if (!report.listing.empty()) fmt::print("  program\n{}", indented(report.listing, 4));
  if (report.blame) print_blame(*report.blame);
  fmt::print("  replay    {}\n\n", report.replay);
  fmt::print("wrote {}: {} instruction{} after {} checks{}\n", job.output, reduced.instructions,
             reduced.instructions == 1 ? "" : "s", reduced.checks,
             reduced.finished ? "" : "; the budget ran out, so --checks or --time may get further");
  return Exit::Agreed;
}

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

void add_check_arguments(std::vector<Argument>& arguments, lab::CheckOptions& options) {
  arguments.push_back(pair_argument(options.pairs));
  arguments.push_back(text("--target", "NAME", options.target, "What to compile for (default: that of the finding)"));
  arguments.push_back(fuel_argument(options.interpreter.fuel));
  add_host_arguments(arguments, options.host, false);
}

Argument optional_duration(std::string names, std::optional<std::chrono::milliseconds>& target, std::string help) {
  const auto value = std::make_shared<std::chrono::milliseconds>();
  Argument argument = duration(std::move(names), *value, std::move(help));
  argument.take = [take = argument.take, value, &target](const std::string& word) -> Status {
    LOCKSTEP_TRY(take(word));
    target = *value;
    return {};
  };
  return argument;
}

}  // namespace

Command reduce_command(const std::string& program) {
  const auto job = std::make_shared<lab::ReduceJob>();
  job->check.program = program;
  Command command{
      "reduce",
      "Shrink a failing case to the smallest that fails the same way, and say who is at fault.",
      "lockstep reduce finding.toml -o small.toml --subject fault:mad-fused",
      {
          text("CASE", "", job->input, "A case file or a compute request").required(),
          text("-o,--output", "FILE", job->output, "The case file to write").required(),
          subject_argument(job->check.subject),
          number("--checks", 1, unbounded, into(job->budget.checks), "The most candidates to check (default 10000)"),
          optional_duration("--time", job->budget.time, "Stop after this long with the best so far"),
          optional_duration("--hang-after", job->budget.isolation->cpu_time,
                            "The CPU time after which one check counts as a hang (default 5s)"),
      },
      [job] { return run(*job); }};
  add_check_arguments(command.arguments, job->check);
  std::ranges::find(command.arguments, "--on", &Argument::names)->help =
      "Where to run (default: the machine, or else the driver if the case fails only there)";
  return command;
}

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
