#include <memory>

#include "lab/cli/commands.hpp"
#include "lab/cli/shared_arguments.hpp"
#include "lab/cli/terminal.hpp"
#include "lab/rows/rows_job.hpp"
#include "recompiler/support/limits.hpp"

namespace lockstep::cli {
namespace {

struct Arguments {
  lab::RowsOptions options;
  bool wave64 = false;
  bool json = false;
  bool trace = false;
};

Result<Exit> run(Arguments& arguments) {
  lab::RowsOptions& options = arguments.options;
  options.settings.wave_size = arguments.wave64 ? 64 : 32;
  if (arguments.trace && !options.traced_row) options.traced_row = 0;
  LOCKSTEP_ASSIGN(const lab::RowsReport report, lab::run_rows(options));
  fmt::print(stderr, "{}", report.trace);
  if (!report.verdict.agrees()) {
    fmt::print(stderr, "lockstep: {}: {}\n", options.body_file, report.verdict.explanation);
    return report.verdict.is_mismatch() ? Exit::Finding : Exit::Undecided;
  }
  warn(report.warnings);
  if (arguments.json && !options.validate_only) {
    fmt::print("{}", to_json(report, options));
    return Exit::Agreed;
  }
  for (const Words& row : report.outputs) {
    for (std::size_t i = 0; i < row.size(); ++i) fmt::print("{:08x}{}", row[i], i + 1 < row.size() ? ' ' : '\n');
  }
  return Exit::Agreed;
}

}  // namespace

Command rows_command() {
  const auto arguments = std::make_shared<Arguments>();
  lab::RowsOptions& options = arguments->options;
  FloatMode& mode = options.settings.mode;
  Command command{
      "rows",
      "Run a few instructions, with one input row for each lane.",
      "echo 'v_add_f32 v10, v4, v5' > body.s\n"
      "echo '0x3f800000 0x40000000 0 0' > rows.txt\n"
      "lockstep rows body.s rows.txt --outs 1",
      {
          text("BODY", "", options.body_file, "Assembly that reads v4 to v7 and writes v10 to v25").required(),
          text("ROWS", "", options.rows_file, "Four unsigned integers on each line").required(),
          number("--ieee", 0, 1, into(mode.ieee), "IEEE mode (default 0)"),
          number("--dx10-clamp", 0, 1, into(mode.dx10_clamp), "Clamp NaN to zero (default 1)"),
          number("--fp16-overflow", 0, 1, into(mode.fp16_overflow), "Saturate f16 overflow (default 0)"),
          number("--denorm32", 0, 3, into(mode.denorm32),
                 "Denormals of f32: bit 0 keeps inputs, bit 1 results (default 0)"),
          number("--denorm16", 0, 3, into(mode.denorm16), "The same for f16 and f64 (default 3)"),
          number("--round32", 0, 3, into(mode.round32),
                 "Rounding of f32: 0 nearest even (default), 1 up, 2 down, 3 toward zero"),
          number("--round16", 0, 3, into(mode.round16), "The same for f16 and f64 (default 0)"),
          flag("--wave64", arguments->wave64, "64 lanes in a wave (default 32)"),
          number("--outs", 1, 16, into(options.outs), "Print this many results (default 16)"),
          text("--extra", "FILE", options.extra_file, "Bytes placed after the rows"),
          flag("--coarse", options.coarse, "Accepted for hw_oracle.py's sake; changes only the JSON report"),
          number("--lds", 0, limits::lds_bytes, into(options.settings.lds_bytes), "Bytes of LDS (default 4096)"),
          flag("--json", arguments->json, "Print a report in hw_oracle.py's schema"),
          flag("--trace", arguments->trace,
               "List on standard error each instruction and the registers that it changed"),
          number("--lane", 0, unbounded, into(options.traced_row),
                 "Trace this lane, which is the row counted from 0 (default 0)"),
          flag("--validate-only", options.validate_only, "Check the inputs and run nothing"),
          subject_argument(options.probe.subject),
          fuel_argument(options.probe.interpreter.fuel),
      },
      [arguments] { return run(*arguments); }};
  add_host_arguments(command.arguments, options.probe.host, true);
  return command;
}

}  // namespace lockstep::cli
