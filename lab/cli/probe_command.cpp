#include <memory>

#include "lab/check/acceptance.hpp"
#include "lab/check/probe_listing.hpp"
#include "lab/cli/commands.hpp"
#include "lab/cli/shared_arguments.hpp"
#include "lab/cli/terminal.hpp"
#include "oracles/subjects/adapter_subject.hpp"
#include "recompiler/support/files.hpp"

namespace lockstep::cli {
namespace {

struct Arguments {
  lab::CheckOptions options{.host = {.on = "machine"}};
  std::string json;
};

Result<Exit> run(const Arguments& arguments) {
  const lab::CheckOptions& options = arguments.options;
  if (!options.subject.starts_with(adapter_prefix)) {
    return bad_input("--subject {}: only an adapter is probed; give --subject adapter:COMMAND", options.subject);
  }
  LOCKSTEP_ASSIGN(const auto probed, lab::probe_subject(options));
  warn(probed->warnings);
  fmt::print("{}", lab::listing_text(*probed));
  if (!arguments.json.empty()) LOCKSTEP_TRY(write_text_file(arguments.json, lab::listing_json(*probed, options)));
  if (!probed->summary.failed.empty()) {
    fmt::print("{}: `check --cases 1` with this subject stores and reduces the failed probes\n",
               coloured("FAILED", Colour::Red));
    return Exit::Finding;
  }
  if (const auto reason = lab::too_little_accepted(options.subject, {}, probed->summary)) {
    fmt::print("{}: {}\n", coloured("UNDECIDED", Colour::Yellow), *reason);
    return Exit::Undecided;
  }
  return probed->learned.has_frame ? Exit::Agreed : Exit::Undecided;
}

}  // namespace

Command probe_command() {
  const auto arguments = std::make_shared<Arguments>();
  lab::CheckOptions& options = arguments->options;
  Command command{"probe",
                  "List the opcodes, forms and features that an adapter accepts, which check and fuzz keep to.",
                  "lockstep probe --subject adapter:lockstep-adapter",
                  {
                      text("--subject", "S", options.subject, "The recompiler to probe, as adapter:COMMAND"),
                      float_argument(options.terms),
                      deviations_argument(options.terms),
                      text("--target", "NAME", options.target, "What to compile for (default: what suits the host)"),
                      json_argument(arguments->json),
                  },
                  [arguments] { return run(*arguments); }};
  add_host_arguments(command.arguments, options.host, false);
  return command;
}

}  // namespace lockstep::cli
