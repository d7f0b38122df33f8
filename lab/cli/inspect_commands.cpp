#include <cstdio>
#include <memory>

#include "lab/cli/commands.hpp"
#include "lab/cli/terminal.hpp"
#include "lab/inspect/convert_job.hpp"
#include "lab/inspect/inspect_job.hpp"

namespace lockstep::cli {
namespace {

struct InspectArguments {
  std::vector<std::string> paths;
  bool stats = false;
  std::string sort;
};

// Comes last, so that one bad file in a folder hides nothing of the others.
Exit report_unread(const std::vector<std::string>& errors) {
  std::fflush(stdout);
  for (const std::string& error : errors) fmt::print(stderr, "lockstep: {}\n", error);
  return errors.empty() ? Exit::Agreed : Exit::BadUsage;
}

Exit print_ranking(const lab::Ranking& ranking) {
  warn(ranking.warnings);
  std::vector<std::vector<std::string>> table{
      {"file", "stage", "words", "instructions", "blocks", "fan-out", "fan-in"}};
  for (const auto& [name, stage, stats] : ranking.rows) {
    table.push_back({name, stage, std::to_string(stats.words), std::to_string(stats.instructions),
                     std::to_string(stats.blocks), std::to_string(stats.fan_out), std::to_string(stats.fan_in)});
  }
  fmt::print("{}", format_table(table, 2));
  return report_unread(ranking.unread);
}

Exit print_files(const std::vector<std::string>& files) {
  std::vector<std::string> unread;
  const char* separator = "";
  for (const std::string& file : files) {
    std::vector<std::string> warnings;
    const Result<std::vector<AnyCase>> cases = lab::load_any_file(file, warnings);
    warn(warnings);
    if (!cases) {
      unread.push_back(cases.error().message);
      continue;
    }
    for (const AnyCase& test : *cases) {
      fmt::print("{}{}\n{}", separator, file, lab::describe_case(test));
      separator = "\n";
    }
  }
  return report_unread(unread);
}

Result<Exit> inspect(const InspectArguments& arguments) {
  if (!arguments.stats && !arguments.sort.empty()) return bad_input("--sort needs --stats");
  LOCKSTEP_ASSIGN(const auto files, lab::inspectable_files(arguments.paths));
  return arguments.stats ? print_ranking(lab::rank_code(files, arguments.sort)) : print_files(files);
}

Result<Exit> convert(const lab::ConvertJob& job) {
  std::vector<std::string> warnings;
  const Status status = lab::run_convert(job, warnings);
  warn(warnings);
  LOCKSTEP_TRY(status);
  return Exit::Agreed;
}

}  // namespace

Command inspect_command() {
  const auto arguments = std::make_shared<InspectArguments>();
  return {"inspect",
          "Show requests, cases, code objects or modules with their disassembly, or rank them without showing code.",
          "lockstep generate --kind request --count 5 --out dumps\n"
          "lockstep inspect --stats dumps",
          {
              texts("FILE", "", arguments->paths,
                    ".req files, logs, cases, code objects, SPIR-V modules, or folders of them")
                  .required(),
              flag("--stats", arguments->stats, "Print only a table of size, blocks and largest fan-out"),
              choice("--sort", {"size", "blocks", "fan-out"}, arguments->sort,
                     "What the table is ranked by (default size)"),
          },
          [arguments] { return inspect(*arguments); }};
}

Command convert_command() {
  const auto job = std::make_shared<lab::ConvertJob>();
  const auto set_version = [job](std::uint64_t version) { job->version = static_cast<std::uint32_t>(version); };
  return {"convert",
          "Turn a request, case or code object into another kind.",
          "lockstep generate --kind request --out dumps\n"
          "lockstep convert dumps/*.req -o shader.toml",
          {
              text("INPUT", "", job->input, "A .req file, a log, a case, a code object or a module").required(),
              output_file("-o,--output", job->output, "Its ending picks the form: .req, .toml, .s or .spv").required(),
              choice("--to", lab::output_forms(), job->to, "The form, whatever the ending"),
              number("--index", 1, unbounded, into(job->index), "Which request of a log, or kernel of a code object"),
              choice("--stage", lab::request_stages(), job->stage, "The stage of a fresh request (default compute)"),
              number("--request-version", 1, request::newest_version, set_version,
                     "The version to write (default 13, or a request's own)"),
              number("--threads", 1, 1024, into(job->threads), "A kernel's workgroup size (default 64)"),
          },
          [job] { return convert(*job); }};
}

}  // namespace lockstep::cli
