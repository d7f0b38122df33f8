#include <algorithm>
#include <memory>

#include "lab/cli/commands.hpp"
#include "lab/cli/replay_arguments.hpp"
#include "lab/cli/shared_arguments.hpp"
#include "lab/cli/terminal.hpp"
#include "lab/reduce/reduce_job.hpp"

namespace lockstep::cli {
namespace {

void print_blame(const lab::Blame& blame) {
  constexpr const char* culprits[] = {"the recompiler", "the driver", "the runner", "the interpreter", "unknown"};
  const char* culprit = culprits[static_cast<std::size_t>(blame.culprit)];
  fmt::print("  at fault  {} ({})\n", culprit, blame.evidence);
  if (!blame.pass.empty()) fmt::print("  pass      {} ({})\n", blame.pass, blame.pass_evidence);
  for (const std::string& pair : blame.cures) fmt::print("  cured by  --pair {}=old\n", pair);
}

Result<Exit> run(const lab::ReduceJob& job) {
  LOCKSTEP_ASSIGN(const lab::ReduceReport report, lab::run_reduce(job));
  const auto& reduced = report.reduced;
  warn(report.warnings);
  fmt::print("{}\n{}", reduced.signature, indented(reduced.verdict.explanation, 2));
  if (!report.listing.empty()) fmt::print("  program\n{}", indented(report.listing, 4));
  if (report.blame) print_blame(*report.blame);
  if (!report.left.empty()) fmt::print("  all that is left of the original (`lockstep inspect` shows it)\n");
  for (const std::string& part : report.left) fmt::print("    {}\n", part);
  fmt::print("  replay    {}\n\n", report.replay);
  fmt::print("wrote {}: {} instruction{} after {} checks{}\n", job.output, reduced.instructions,
             reduced.instructions == 1 ? "" : "s", reduced.checks,
             reduced.finished ? "" : "; the budget ran out, so --checks or --time may get further");
  return Exit::Agreed;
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
      "lockstep controls --fault mad-fused --no-reduce --out red\n"
      "lockstep reduce red/mad-fused.toml -o small.toml --subject fault:mad-fused",
      {
          text("CASE", "", job->input, "A case file or a request").required(),
          text("-o,--output", "FILE", job->output, "The case file to write, or a request if it ends in .req")
              .required(),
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

}  // namespace lockstep::cli
