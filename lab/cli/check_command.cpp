#include <algorithm>
#include <memory>
#include <set>

#include "lab/check/acceptance.hpp"
#include "lab/check/request_batches.hpp"
#include "lab/check_job/check_job.hpp"
#include "lab/check_job/plan_check.hpp"
#include "lab/cli/check_printing.hpp"
#include "lab/cli/commands.hpp"
#include "lab/cli/shared_arguments.hpp"
#include "lab/cli/terminal.hpp"
#include "lab/inputs.hpp"
#include "recompiler/support/files.hpp"

namespace lockstep::cli {
namespace {

constexpr std::size_t listed_undecided = 10;

struct Arguments {
  lab::CheckOptions options;
  std::string json;
};

// The first finding of each kind in full, and the others by their replay commands.
void print_findings(const lab::CheckReport& report) {
  std::set<std::string> shown;
  for (const lab::Finding& finding : report.findings) {
    fmt::print("{} {} in {} ({})\n", coloured("MISMATCH", Colour::Red), finding.signature, finding.name, finding.row);
    if (shown.insert(finding.signature).second) {
      fmt::print("{}", explanation_and_listing(finding.explanation, finding.listing));
    }
    fmt::print("  replay    {}\n\n", finding.replay);
  }
}

void print_export_hint(const lab::CheckReport& report, const lab::CheckOptions& options) {
  const auto finding = std::ranges::find_if(
      report.findings, [](const lab::Finding& each) { return !each.is_private && !each.file.empty(); });
  if (finding == report.findings.end()) return;
  fmt::print("To hand a finding to its maintainers:\n  {} export {} --out exported{}\n\n",
             lab::shell_quoted(options.program), lab::shell_quoted(finding->file), replay_flags(options));
}

void print_undecided(const lab::CheckReport& report) {
  const std::size_t listed = std::min(report.undecided.size(), listed_undecided);
  for (const lab::UndecidedCase& each : std::span{report.undecided}.first(listed)) {
    const bool open = each.verdict.kind == Verdict::Kind::Inconclusive;
    fmt::print("{} {} ({}): {}\n", coloured(open ? "inconclusive" : "unsupported", Colour::Yellow), each.name, each.row,
               each.verdict.explanation);
  }
  const std::uint64_t all = report.total.inconclusive + report.total.unsupported;
  if (all > listed) fmt::print("and {} more undecided\n", all - listed);
  if (all != 0) fmt::print("\n");
}

void print_table(const lab::CheckReport& report) {
  fmt::print("subject {}{} on {}, seed {}\n\n{}\n", report.subject, lab::version_remark(report.subject_version),
             report.device, report.seed, counts_table(report.rows));
}

Exit conclude(const lab::CheckReport& report) {
  const lab::Counts& total = report.total;
  if (total.mismatch != 0) {
    fmt::print("{}: {} of {} verdicts are mismatches\n", coloured("FAILED", Colour::Red), total.mismatch,
               total.agree + total.mismatch + total.inconclusive + total.unsupported);
    return Exit::Finding;
  }
  if (!report.decided) {
    fmt::print("{}: no result of the subject could be compared\n", coloured("UNDECIDED", Colour::Yellow));
    return Exit::Undecided;
  }
  if (const auto reason = lab::too_little_accepted(report.subject, report.rows, report.probing)) {
    fmt::print("{}: {}\n", coloured("UNDECIDED", Colour::Yellow), *reason);
    return Exit::Undecided;
  }
  const std::string programs =
      report.programs == 0 ? "" : fmt::format(", with {} distinct programs executed", report.programs);
  fmt::print("{}: {} verdicts agree{}\n", coloured("PASSED", Colour::Green), total.agree, programs);
  return Exit::Agreed;
}

Result<lab::CheckReport> run_with_progress(const lab::CheckOptions& options) {
  ProgressLine progress{"cases"};
  return lab::run_check(options, [&](std::uint64_t done, std::uint64_t total) { progress.update(done, total); });
}

Result<Exit> run(const Arguments& arguments) {
  LOCKSTEP_ASSIGN(const lab::CheckReport report, run_with_progress(arguments.options));
  warn(report.warnings);
  print_findings(report);
  print_export_hint(report, arguments.options);
  print_undecided(report);
  print_table(report);
  fmt::print("{}{}", lab::summary_text(report.probing), lab::compiled_share(report));
  const Exit exit = conclude(report);
  if (!arguments.json.empty()) LOCKSTEP_TRY(write_text_file(arguments.json, to_json(report)));
  return exit;
}

}  // namespace

Command check_command(const std::string& program) {
  const auto arguments = std::make_shared<Arguments>();
  lab::CheckOptions& options = arguments->options;
  options.program = program;
  Command command{
      "check",
      "Run cases through a recompiler and compare with the truth. With no arguments: the corpus and every check.",
      "lockstep check --cases 20 --seed 7 --on machine",
      {
          texts("PATH", "", options.paths,
                "Case files, requests, logs that quote requests, SPIR-V modules, or folders of them"),
          choice("--only", lab::generated_batch_names(), options.only,
                 "Check generated cases of this kind (with --cases alone: programs)"),
          text("--opcodes", "PATTERNS", options.opcodes, "Sweep only these, such as 'v_pk_*,ds_read_b32'"),
          number("--cases", 1, unbounded, into(options.cases), "Check this many generated cases"),
          number("--first", 0, unbounded, into(options.first), "The number of the first generated case (default 0)"),
          seed_argument(options.seed),
          subject_argument(options.subject),
          float_argument(options.terms),
          deviations_argument(options.terms),
          truth_argument(options.terms),
          pair_argument(options.pairs),
          text("--target", "NAME", options.target, "What to compile for (default: what suits the host)"),
          output_folder("--out", options.out, "Where findings are stored (default lockstep-findings)"),
          number("--jobs", 1, 1024, into(options.jobs), "Processes to use (default: one for each core)"),
          flag("--no-reduce", options.reduce, "Store findings as they were found", false),
          fuel_argument(options.interpreter.fuel),
          json_argument(arguments->json),
      },
      [arguments] { return run(*arguments); }};
  add_host_arguments(command.arguments, options.host, false);
  return command;
}

}  // namespace lockstep::cli
