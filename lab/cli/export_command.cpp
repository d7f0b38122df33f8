#include <algorithm>
#include <memory>

#include "lab/cli/commands.hpp"
#include "lab/cli/replay_arguments.hpp"
#include "lab/cli/shared_arguments.hpp"
#include "lab/cli/terminal.hpp"
#include "lab/export/export_job.hpp"
#include "lab/report/text.hpp"

namespace lockstep::cli {
namespace {

void print(const exporting::Exported& exported) {
  if (!exported.account) {
    fmt::print("{} {}\n", coloured("left out", Colour::Yellow), report::public_line(exported.account.error().message));
    return;
  }
  const exporting::Account& account = *exported.account;
  fmt::print("wrote {}/README.md  {}\n", exported.folder, report::public_line(account.signature));
  if (account.probe) {
    fmt::print("  hardware  hw_oracle.py {}\n", oracle_arguments(*account.probe));
  } else {
    fmt::print("  no body   {}\n", report::public_line(account.why_no_probe));
  }
  if (account.wrapper_refused)
    fmt::print("  note      the subject refuses the wrapper, so the body shows no failure\n");
  if (!account.ran_subject) fmt::print("  note      no subject was run; --subject adds the values that it gives\n");
}

Result<Exit> run(const exporting::ExportJob& job) {
  std::size_t found = 0;
  std::size_t written = 0;
  std::size_t withheld = 0;
  LOCKSTEP_TRY(run_export(job, [&](const exporting::Exported& exported) {
    print(exported);
    ++found;
    written += exported.account ? 1 : 0;
    withheld += exported.is_withheld ? 1 : 0;
  }));
  if (found != 1) fmt::print("\nexported {} of {}\n", written, report::counted(found, "finding"));
  if (withheld != 0 && withheld == found) return Exit::BadUsage;
  return written + withheld == found ? Exit::Agreed : Exit::Undecided;
}

}  // namespace

Command export_command() {
  const auto job = std::make_shared<exporting::ExportJob>();
  exporting::FindingOptions& finding = job->finding;
  Command command{
      "export",
      "Write a finding as maintainers take it: a body and rows for hardware, a request, and an account.",
      "lockstep controls --fault mad-fused --out red\n"
      "lockstep export red/mad-fused.toml --out issue --subject fault:mad-fused",
      {
          text("CASE", "", job->input, "A case file, a request, or a campaign's folder").required(),
          output_folder("-o,--out", job->out, "The folder to write").required(),
          subject_argument(finding.check.subject),
          text("--revision", "TEXT", finding.revision, "The subject's revision, if it does not tell it"),
          flag("--include-private", job->include_private, "Also export findings that come from your own files"),
          number("--checks", 0, unbounded, into(finding.reduction),
                 "The most candidates to check in reducing a program that is not reduced yet (default 1000)"),
      },
      [job] { return run(*job); }};
  add_check_arguments(command.arguments, finding.check);
  std::ranges::find(command.arguments, "--on", &Argument::names)->help =
      "Where to run (default: the machine, or else the driver if the case fails only there)";
  return command;
}

}  // namespace lockstep::cli
