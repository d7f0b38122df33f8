#include <memory>

#include "fuzz/sweeps/sweep.hpp"
#include "lab/cli/commands.hpp"
#include "lab/cli/shared_arguments.hpp"
#include "lab/opcode_coverage.hpp"

namespace lockstep::cli {
namespace {

struct Arguments {
  std::string patterns = "*";
  lab::CoverageOptions coverage;
  lab::HostOptions host{.on = "machine"};
};

Result<Exit> run(const Arguments& arguments) {
  LOCKSTEP_ASSIGN(const auto opcodes, fuzz::swept_opcodes(arguments.patterns));
  LOCKSTEP_ASSIGN(const auto host, lab::open_host(arguments.host));
  bool mismatched = false;
  bool agreed = false;
  for (const rdna::Opcode opcode : opcodes) {
    const auto [reach, reason] = lab::measure_coverage(opcode, *host, arguments.coverage);
    fmt::print("{:<32}{}{}{}\n", rdna::info(opcode).mnemonic, name_of(reach), reason.empty() ? "" : "  ", reason);
    mismatched = mismatched || reach == lab::Reach::Mismatch;
    agreed = agreed || reach >= lab::Reach::Agrees;
  }
  return mismatched ? Exit::Finding : agreed ? Exit::Agreed : Exit::Undecided;
}

}  // namespace

Command opcodes_command() {
  const auto arguments = std::make_shared<Arguments>();
  Command command{"opcodes",
                  "Say for each opcode whether its sweeps agree, and go red when our recompiler corrupts it.",
                  "lockstep opcodes 'v_pk_add_*,ds_read_b32' --rounds 2",
                  {
                      text("PATTERNS", "", arguments->patterns, "Mnemonics with *, between commas (default: all)"),
                      number("--rounds", 1, unbounded, into(arguments->coverage.rounds), "Sweeps for each (default 8)"),
                      seed_argument(arguments->coverage.seed),
                  },
                  [arguments] { return run(*arguments); }};
  add_host_arguments(command.arguments, arguments->host, false);
  return command;
}

}  // namespace lockstep::cli
