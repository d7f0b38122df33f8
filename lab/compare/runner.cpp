#include "lab/compare/runner.hpp"

#include <filesystem>

#include "gpu_exec/process/scratch_directory.hpp"
#include "lab/interruption.hpp"
#include "oracles/subjects/replay_tool.hpp"
#include "recompiler/support/files.hpp"
#include "recompiler/support/limits.hpp"

namespace lockstep::compare {
namespace {

constexpr const char* output_file = "out.spv";

void read_module(const std::string& path, Run& run) {
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(path, error);  // fails for all but regular files
  if (error || size == 0) {
    run.failure = "exited with status 0 but wrote no module";
  } else if (size > 4 * limits::spirv_words) {
    run.failure = fmt::format("wrote more than the limit of {} words", limits::spirv_words);
  } else if (Result<Bytes> bytes = read_file(path); bytes && !bytes->empty()) {
    run.module = std::move(*bytes);
  } else {
    run.failure = "wrote a module that cannot be read";
  }
}

}  // namespace

process::Command Runner::command(const Side& side, const std::string& input, const std::string& directory) const {
  process::CommandLine line =
      process::substitute(side.line, {{"{in}", input}, {"{out}", directory + '/' + output_file}});
  // Any command may be a script around the replay tool.
  line.environment.emplace(line.environment.begin(), replay_tool::cache_off);
  return {
      .line = std::move(line), .directory = directory, .timeout = options_.timeout, .memory_cap = options_.memory_cap};
}

Result<Run> Runner::run(const Side& side, const std::string& input) {
  LOCKSTEP_ASSIGN(const auto directory, process::ScratchDirectory::create());
  Run run{.process = launcher_.run(command(side, input, directory.path()), interrupted)};
  const process::RunResult& ended = run.process;
  const bool not_its_doing =
      ended.ending == process::Ending::NotStarted || ended.ending == process::Ending::Interrupted;
  if (not_its_doing && !interrupted()) return environment_error("{}", ended.errors);

  if (ended.succeeded()) {
    read_module(directory.file(side.is_replay_tool ? replay_tool::output_name(input) : output_file), run);
  } else {
    run.failure = process::describe(ended);
  }
  if (run.failure.empty()) return run;

  if (side.is_replay_tool) {
    if (const auto flag = replay_tool::unknown_flag(side.line, ended.output)) {
      return bad_input("{}: this revision has no flag {}; build one that has", side.line.arguments.front(), *flag);
    }
    if (const auto phase = replay_tool::failed_phase(ended.output)) run.failure += fmt::format(" ({} failed)", *phase);
  }
  run.message = replay_tool::without_request_text(ended.output + ended.errors);
  return run;
}

Result<Samples> Runner::sample(const Side& side, const std::string& input) {
  LOCKSTEP_ASSIGN(const auto directory, process::ScratchDirectory::create());
  return profile(launcher_, command(side, input, directory.path()), options_.profile, interrupted);
}

std::string command_to_repeat(const Side& side, const std::string& input) {
  return process::to_string(process::substitute(side.line, {{"{in}", input}, {"{out}", output_file}}));
}

}  // namespace lockstep::compare
