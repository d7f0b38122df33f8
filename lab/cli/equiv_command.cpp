#include <memory>

#include "lab/cli/commands.hpp"
#include "lab/cli/shared_arguments.hpp"
#include "lab/cli/terminal.hpp"
#include "lab/equiv/equiv_job.hpp"

namespace lockstep::cli {
namespace {

using equiv::Verdict;

struct Arguments {
  equiv::Job job;
  std::string floats = "exact";
};

Result<Exit> run(Arguments arguments) {
  LOCKSTEP_ASSIGN(arguments.job.options.floats, equiv::parse_float_tolerance(arguments.floats));
  LOCKSTEP_ASSIGN(const equiv::JobResult result, equiv::run_job(arguments.job));
  const equiv::Report& report = result.report;
  const bool same = report.verdict == Verdict::Equivalent;
  const bool differ = report.verdict == Verdict::Different;
  const Colour colour = same ? Colour::Green : differ ? Colour::Red : Colour::Yellow;
  fmt::print("{}: {}\n", coloured(name_of(report.verdict), colour), report.summary);
  if (!report.detail.empty()) fmt::print("{}", indented(report.detail, 2));
  if (!result.replay.empty()) fmt::print("  replay: {}\n", result.replay);
  warn(result.warnings);
  return same ? Exit::Agreed : differ ? Exit::Finding : Exit::Undecided;
}

}  // namespace

Command equiv_command(const std::string& program) {
  const auto arguments = std::make_shared<Arguments>();
  equiv::Job& job = arguments->job;
  job.program = program;
  return {"equiv",
          "Do two SPIR-V modules behave alike? Needs no bindings and no data.",
          "lockstep generate --shape diamonds --size 4 --out modules\n"
          "lockstep opt modules/*.spv -o after.spv --pass redundancy\n"
          "lockstep equiv modules/*.spv after.spv --float nan,zero",
          {
              text("A", "", job.a, "A SPIR-V binary or assembly text").required(),
              text("B", "", job.b, "The module to compare it with").required(),
              seed_argument(job.options.seed),
              text("--float", "LIST", arguments->floats,
                   "Float differences to tolerate: exact (default), or any of nan, zero, ulp=N and words, with commas"),
              number("--effort", 1, 10'000, into(job.options.effort), "Search this many times as long (default 1)"),
              number("--subgroup", 4, 64, into(job.options.subgroup_size),
                     "The subgroup width: 4, 8, 16, 32 (default) or 64"),
              text("--replay", "FILE", job.replay, "Run only this stored input"),
              output_folder("--out", job.out, "Where an input that differs is stored (default lockstep-findings)"),
          },
          [arguments] { return run(*arguments); }};
}

}  // namespace lockstep::cli
