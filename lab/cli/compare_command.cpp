#include <algorithm>
#include <cctype>
#include <memory>

#include "lab/cli/commands.hpp"
#include "lab/cli/compare_printing.hpp"
#include "lab/cli/shared_arguments.hpp"
#include "lab/cli/terminal.hpp"
#include "lab/compare/compare_job.hpp"
#include "lab/generate_job.hpp"
#include "lab/quantities.hpp"

namespace lockstep::cli {
namespace {

struct Arguments {
  compare::Options options;
  ComparePrinting printing;
  std::string require = "equivalent";
  std::string floats = "exact";
  std::string memory_cap;
};

Result<compare::Options> options_of(const Arguments& arguments) {
  compare::Options options = arguments.options;
  const auto& names = compare::requirement_names;
  options.require = static_cast<compare::Requirement>(std::ranges::find(names, arguments.require) - names.begin());
  const Result<equiv::FloatTolerance> floats = equiv::parse_float_tolerance(arguments.floats);
  if (!floats) return floats.error().within("--float");
  options.equiv.floats = *floats;
  if (!arguments.memory_cap.empty()) {
    const auto bytes = lab::parse_size(arguments.memory_cap);
    if (!bytes) return bad_input("--memory-cap: '{}' is not a size such as 512M, 16G or none", arguments.memory_cap);
    options.memory_cap = *bytes;
  }
  return options;
}

Result<Exit> run(const Arguments& arguments) {
  LOCKSTEP_ASSIGN(const compare::Options options, options_of(arguments));
  std::optional<ProgressLine> progress;
  const compare::Listener listener{.progress =
                                       [&](std::uint64_t done, std::uint64_t total) {
                                         if (!progress) progress.emplace("runs");
                                         progress->update(done, total);
                                       },
                                   .warn = [](const std::string& warning) { warn({warning}); },
                                   .show =
                                       [&](const compare::Report& report) {
                                         progress.reset();
                                         print_comparison(report, arguments.printing);
                                       }};
  LOCKSTEP_ASSIGN(const compare::Conclusion conclusion, compare::run_compare(options, listener));
  using Kind = compare::Conclusion::Kind;
  return conclusion.kind == Kind::Passed   ? Exit::Agreed
         : conclusion.kind == Kind::Failed ? Exit::Finding
                                           : Exit::Undecided;
}

void add_side_arguments(std::vector<Argument>& arguments, const std::string& name, compare::SideOptions& side) {
  const std::string stem = "--" + name;
  arguments.insert(
      arguments.end(),
      {text(stem, "CMD", side.command, "A command with {in} and {out}, or the path of an agc_shader_replay").required(),
       text(stem + "-label", "TEXT", side.label, "What reports call it, such as its commit"),
       texts(stem + "-flags", "WORDS", side.flags, "More arguments: at the word {flags}, or else at the end"),
       texts(stem + "-env", "NAME=VALUE", side.environment, "An environment variable for it; may be repeated")});
}

}  // namespace

Command compare_command(const std::string& program) {
  const auto arguments = std::make_shared<Arguments>();
  compare::Options& options = arguments->options;
  options.program = program;
  Command command{"compare",
                  "Run two builds over the same inputs, and compare outputs, behaviour, time and memory.",
                  "lockstep compare --cases 3 --runs 2 --markdown pr.md \\\n"
                  "  --base 'lockstep compile {in} -o {out} --algorithms reference' \\\n"
                  "  --head 'lockstep compile {in} -o {out}'\n"
                  "# AnyPS5: lockstep compare --base main/agc_shader_replay --head mine/agc_shader_replay dumps",
                  {},
                  [arguments] { return run(*arguments); }};
  for (const std::size_t side : {compare::base, compare::head}) {
    add_side_arguments(command.arguments, compare::side_names[side], options.sides[side]);
  }
  command.arguments.insert(
      command.arguments.end(),
      {
          texts("INPUT", "", options.paths, "Files, or folders of them"),
          texts("--ending", ".EXT", options.endings,
                "Take only such files from folders (default: all, or .req for agc_shader_replay)"),
          number("--cases", 1, 1'000'000, into(options.cases), "Use this many generated inputs"),
          choice("--kind", lab::generated_kinds(), options.kind,
                 "The kind of generated inputs (default: one that the commands can read)"),
          seed_argument(options.equiv.seed),
          number(
              "--runs", 0, 1'000'000, [&options](std::uint64_t runs) { options.runs = static_cast<unsigned>(runs); },
              "Timed runs of each side on each input (default 8, and more for few inputs); 0 for no timing"),
          duration("--timeout", options.timeout, "The time for one run (default 10m)"),
          text("--memory-cap", "SIZE", arguments->memory_cap, "The resident memory for one run, or none (default 12G)"),
          text("--profile", "SYMBOL", options.profile, "Also measure this function's share on each side, with perf"),
          choice("--require", {compare::requirement_names.begin(), compare::requirement_names.end()},
                 arguments->require, "What passes (default equivalent)"),
          number(
              "--max-slowdown", 0, 1'000'000,
              [&options](std::uint64_t percent) { options.slowdown_percent = static_cast<unsigned>(percent); },
              "Fail when head is shown to be slower by more than this many percent"),
          text("--float", "LIST", arguments->floats,
               "Float differences to tolerate, such as nan,zero,ulp=4 (default exact)"),
          number("--effort", 1, 1000, into(options.equiv.effort),
                 "Search this many times as long for a difference in behaviour (default 1)"),
          duration("--equiv-timeout", options.equiv_timeout, "The time to validate a pair, and for equiv (default 5m)"),
          output_file("--markdown", options.markdown, "Also write a block to paste in a pull request"),
          json_argument(options.json),
          flag("--all", arguments->printing.all_rows, "Print every row of each table"),
          flag("--details", arguments->printing.details,
               "Print tools' messages and differing values, which may quote shaders"),
          output_folder("--out", options.out, "Where the journal and differing modules go (default lockstep-compare)"),
          flag("--resume", options.resume, "Go on with an interrupted comparison"),
      });
  return command;
}

}  // namespace lockstep::cli
