#include <memory>

#include "lab/cli/commands.hpp"
#include "lab/cli/shared_arguments.hpp"
#include "lab/cli/terminal.hpp"
#include "lab/report/report.hpp"
#include "recompiler/support/files.hpp"

namespace lockstep::cli {
namespace {

struct Arguments {
  std::vector<std::string> folders;
  std::string out;
  std::string controls;
  std::string json;
};

void print_findings(const report::Report& merged, const std::string& out) {
  for (const report::Finding& finding : merged.findings) {
    const bool is_new = finding.standing == report::Standing::New;
    fmt::print("{}: {}\n", coloured(to_string(finding.standing), is_new ? Colour::Red : Colour::Yellow),
               finding.record.signature);
    if (!is_new || finding.replay.empty()) continue;
    fmt::print("  replay  {}\n",
               finding.copy.empty() ? finding.replay : replay_command(finding, case_path(finding, out)));
  }
  for (const std::string& entry : merged.stale) fmt::print("{}: {}\n", coloured("stale", Colour::Yellow), entry);
}

Result<Exit> run(const Arguments& arguments) {
  LOCKSTEP_ASSIGN(report::Report merged, report::merge_campaigns(arguments.folders));
  if (!arguments.controls.empty()) {
    LOCKSTEP_ASSIGN(merged.controls, report::read_controls(arguments.controls));
  }
  LOCKSTEP_TRY(write_report(merged, arguments.out));
  if (!arguments.json.empty()) LOCKSTEP_TRY(write_text_file(arguments.json, to_json(merged, arguments.out)));

  warn(merged.warnings);
  if (merged.gaps.size() > 1) warn(merged.gaps);
  print_findings(merged, arguments.out);
  fmt::print("wrote index.html, summary.md and junit.xml in {}\n", arguments.out);
  const auto [kind, word, reason] = conclude(merged);
  const bool passed = kind == report::Conclusion::Kind::Passed;
  const bool failed = kind == report::Conclusion::Kind::Failed;
  fmt::print("{}: {}\n", coloured(word, passed ? Colour::Green : failed ? Colour::Red : Colour::Yellow), reason);
  return passed ? Exit::Agreed : failed ? Exit::Finding : Exit::Undecided;
}

}  // namespace

Command report_command() {
  const auto arguments = std::make_shared<Arguments>();
  return {"report",
          "Merge the shards of a campaign into an HTML page, Markdown and JUnit XML.",
          "lockstep fuzz --out shard-1 --shard 1/2 --cases 10 --only programs --no-driver\n"
          "lockstep fuzz --out shard-2 --shard 2/2 --cases 10 --only programs --no-driver\n"
          "lockstep report shard-1 shard-2 --out report",
          {
              texts("DIR", "", arguments->folders, "Campaigns' folders, or a folder of them").required(),
              output_folder("--out", arguments->out, "Where the report is written").required(),
              text("--controls", "FILE", arguments->controls, "What `lockstep controls --json` wrote"),
              json_argument(arguments->json),
          },
          [arguments] { return run(*arguments); }};
}

}  // namespace lockstep::cli
