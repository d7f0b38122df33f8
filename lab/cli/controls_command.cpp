#include <memory>

#include "lab/cli/commands.hpp"
#include "lab/cli/shared_arguments.hpp"
#include "lab/cli/terminal.hpp"
#include "lab/controls/controls_job.hpp"
#include "lab/inputs.hpp"
#include "recompiler/support/files.hpp"

namespace lockstep::cli {
namespace {

using Table = std::vector<std::vector<std::string>>;

struct Arguments {
  lab::ControlsOptions options;
  bool list = false;
  std::string json;
  std::string program;
};

Exit list_faults() {
  Table table{{"fault", "wrong behaviour"}};
  for (const FaultInfo& fault : all_faults()) table.push_back({std::string{fault.id}, std::string{fault.description}});
  fmt::print("{}", format_table(table, 2));
  return Exit::Agreed;
}

void print_table(const lab::ControlsReport& report) {
  Table table{{"fault", "caught by", "as", "cases", "CPU s", "reduced to"}};
  for (const lab::Control& control : report.controls) {
    table.push_back({control.id, control.caught ? control.check : "MISSED", control.kind, std::to_string(control.cases),
                     fmt::format("{:.2f}", control.cpu_seconds),
                     control.reduced ? std::to_string(control.instructions) : "-"});
  }
  fmt::print("seed {}, on the machine\n\n{}\n", report.seed, format_table(table, 3));
}

void print_replays(const lab::ControlsReport& report, const Arguments& arguments) {
  const std::string program = lab::shell_quoted(arguments.program);
  for (const lab::Control& control : report.controls) {
    if (control.not_green != 0) {
      warn({fmt::format("{}: {} red cases do not agree without the fault either; `{} fuzz --seed {}` looks into them",
                        control.id, control.not_green, program, report.seed)});
    }
    if (const std::string path = stored_case_path(arguments.options, control); !path.empty()) {
      fmt::print("replay    {} check {}{}\n", program, lab::shell_quoted(path), control.replay_flags);
    } else if (!control.caught) {
      fmt::print("replay    {} controls --fault {} --seed {} --time {}ms\n", program, control.id, report.seed,
                 arguments.options.time.count());
    }
  }
}

Exit conclude(const lab::ControlsReport& report) {
  const std::size_t all = report.controls.size();
  fmt::print("median {:.2f} CPU s", report.median_cpu_seconds());
  if (const auto size = report.median_instructions())
    fmt::print("; wrong results reduce to a median of {} instructions", *size);
  if (report.missed() != 0) {
    fmt::print("\n{}: {} of {} faults were missed\n", coloured("FAILED", Colour::Red), report.missed(), all);
    return Exit::Finding;
  }
  fmt::print("\n{}: {} of {} faults are red, and green without the fault\n", coloured("PASSED", Colour::Green), all,
             all);
  return Exit::Agreed;
}

Result<lab::ControlsReport> run_with_progress(const lab::ControlsOptions& options) {
  ProgressLine progress{"faults"};
  return lab::run_controls(options, [&](std::uint64_t done, std::uint64_t total) { progress.update(done, total); });
}

Result<Exit> run(const Arguments& arguments) {
  if (arguments.list) return list_faults();
  LOCKSTEP_ASSIGN(const lab::ControlsReport report, run_with_progress(arguments.options));
  warn(report.warnings);
  print_table(report);
  print_replays(report, arguments);
  const Exit exit = conclude(report);
  if (!arguments.json.empty()) LOCKSTEP_TRY(write_text_file(arguments.json, to_json(report, arguments.options)));
  return exit;
}

}  // namespace

Command controls_command(const std::string& program) {
  const auto arguments = std::make_shared<Arguments>();
  arguments->program = program;
  lab::ControlsOptions& options = arguments->options;
  return {
      "controls",
      "Plant each fault in our recompiler. A campaign's cases must go red, and green without it.",
      "lockstep controls --fault mad-fused cmpx-revives-lanes",
      {
          texts("--fault", "ID", options.faults, "Plant only these (default: all)"),
          texts("ID", "", options.faults, "More faults, as after --fault"),
          flag("--list", arguments->list, "List the faults, and plant none"),
          seed_argument(options.seed),
          duration("--time", options.time, "CPU time after which a fault counts as missed (default 60s)"),
          number("--jobs", 1, 1024, into(options.jobs), "Faults to search for at once (default: one for each core)"),
          flag("--no-reduce", options.reduce, "Leave the red cases as they were found", false),
          output_folder("--out", options.out, "Store each fault's case here, as ID.toml"),
          json_argument(arguments->json),
      },
      [arguments] { return run(*arguments); }};
}

}  // namespace lockstep::cli
