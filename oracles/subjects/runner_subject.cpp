#include "oracles/subjects/runner_subject.hpp"

#include <csignal>
#include <filesystem>
#include <map>

#include "gpu_exec/process/scratch_directory.hpp"
#include "oracles/case/probe.hpp"
#include "oracles/subjects/hardware_code.hpp"
#include "oracles/subjects/outside_subject.hpp"
#include "oracles/subjects/replay_tool.hpp"
#include "oracles/subjects/runner_width.hpp"
#include "recompiler/support/files.hpp"

namespace lockstep {
namespace {

using process::Ending;

// Far more than any driver logs for one dispatch.
constexpr std::uint64_t flood_bytes = 8 << 20;
constexpr int refusal_status = 1;
constexpr int usage_status = 2;
// Of a shell script round the runner.
constexpr int cannot_execute_status = 126;
constexpr int not_found_status = 127;
constexpr int signal_status = 128;

// Scratch folders have other names each time, and a reason should not.
std::string errors_of(const process::RunResult& end, const std::string& folder) {
  std::string text = replay_tool::without_request_text(end.errors.substr(0, end.errors.find("RecompileRequest:")));
  for (std::size_t at = 0; (at = text.find(folder + "/", at)) != std::string::npos;) text.erase(at, folder.size() + 1);
  text.erase(text.find_last_not_of(" \r\n") + 1);
  return text;
}

// Drivers may have logged before the protocol's own line.
std::string reason_in(const std::string& errors) {
  constexpr std::string_view lead = "oracle runner: ";
  const std::size_t start = errors.find(lead);
  if (start != std::string::npos) return ascii_excerpt(errors.substr(start + lead.size()));
  return errors.empty() ? "it gave no reason" : ascii_excerpt(errors.substr(errors.rfind('\n') + 1));
}

// A refusal is BadInput.
Error failure_of(const process::RunResult& end, const std::string& errors) {
  const std::string how = describe(end);
  if (end.ending == Ending::NotStarted || end.ending == Ending::Interrupted) return environment_error("it {}", how);
  if (end.ending == Ending::OutOfMemory) return {ErrorKind::OutOfMemory, "the subject " + how + quoted_output(errors)};
  if (end.ending == Ending::Flooded) return misbehaved(Misbehaviour::Flood, how);
  if (end.ending == Ending::TimedOut) return misbehaved(Misbehaviour::RunnerHang, how + quoted_output(errors));
  if (end.ending == Ending::Exited && end.code == refusal_status) {
    if (errors.find("bad_alloc") == std::string::npos && reason_in(errors) != "out of memory") {
      return bad_input("{}", reason_in(errors));
    }
    return {ErrorKind::OutOfMemory, "the subject ran out of memory" + quoted_output(errors)};
  }
  const bool by_signal = end.ending == Ending::Exited && end.code > signal_status && end.code < signal_status + NSIG;
  const std::string signal = by_signal ? fmt::format(", a shell's word for signal {}", end.code - signal_status) : "";
  return misbehaved(Misbehaviour::Crash, how + signal + quoted_output(errors));
}

Result<Bytes> read_output(const std::string& path, std::uint64_t wanted, const std::string& errors) {
  std::error_code failed;
  const std::uint64_t size = std::filesystem::file_size(path, failed);
  if (failed) {
    return misbehaved(Misbehaviour::MissingOutput,
                      "reported success, but wrote no output file" + quoted_output(errors));
  }
  if (size == wanted) return read_file(path);
  return misbehaved(size < wanted ? Misbehaviour::ShortOutput : Misbehaviour::LongOutput,
                    fmt::format("wrote {} bytes of output instead of {}{}", size, wanted, quoted_output(errors)));
}

Verdict verdict_of(const Error& error) {
  if (auto misbehaviour = verdict_of_misbehaviour(error)) return std::move(*misbehaviour);
  if (error.kind == ErrorKind::OutOfMemory) return Verdict::mismatch("out-of-memory", error.message);
  if (error.kind == ErrorKind::BadInput) return Verdict::unsupported("the runner refuses it: " + error.message);
  return Verdict::inconclusive("the runner did not run: " + error.message);
}

}  // namespace

// What this process, or the one that it was forked from, has found out about a command.
struct Runner::Measured {
  bool calibrated = false;
  bool misbehaves = false;  // even on the empty wrapper, so nothing can be measured
  int last_status = 0;
  rdna::Processor processor;
  std::map<std::uint32_t, std::uint32_t> widths;
};

Runner::Runner(std::string name, process::Command command, Role role)
    : name_(std::move(name)), command_(std::move(command)), role_(role) {
  static std::map<std::pair<std::string, Role>, Measured> known;
  measured_ = &known[{name_, role}];
}

Result<std::unique_ptr<Runner>> Runner::open(std::string_view command, Role role) {
  const std::string name = fmt::format("{}{}", runner_prefix, command);
  Result<process::Command> parsed = process::parse_limited_command(command, {.output_cap = flood_bytes});
  if (!parsed) return parsed.error().within(name);
  std::unique_ptr<Runner> runner{new Runner(name, std::move(*parsed), role)};
  if (const Status ready = runner->calibrate(); !ready) return ready.error().within(name);
  return runner;
}

Status Runner::calibrate() {
  if (measured_->calibrated) return {};
  if (role_ == Role::Hardware) LOCKSTEP_TRY(ask_for_processor());
  const Row row{};
  Result<Bytes> output = run(*probe_from_body({}, {&row, 1}, {}));
  if (!output && output.error().kind == ErrorKind::BadInput) {
    if (Result<Bytes> wide = run(*probe_from_body({}, {&row, 1}, {.wave_size = 64}))) output = std::move(wide);
  }
  if (!output) {
    const Error& error = output.error();
    const int status = measured_->last_status;
    const bool is_no_runner = status == usage_status || status == cannot_execute_status || status == not_found_status;
    // From a subject, all else is a result. A refusal may mean a missing device, but the protocol cannot say so.
    if (role_ == Role::Hardware || is_no_runner || error.kind == ErrorKind::Environment) {
      const std::optional<Verdict> misbehaviour = verdict_of_misbehaviour(error);
      return environment_error("it fails even on the empty wrapper: {}",
                               misbehaviour ? misbehaviour->explanation : error.message);
    }
    measured_->misbehaves = true;
  }
  measured_->calibrated = true;
  return {};
}

// Only the program for real hardware answers. A loader takes code objects for its own chip alone.
Status Runner::ask_for_processor() {
  process::Command command = command_;
  command.line.arguments.emplace_back("--target");
  const process::RunResult end = launcher_.run(command);
  const std::size_t start = end.output.find("gfx");
  if (!end.succeeded() || start == std::string::npos) return {};
  const std::size_t stop = end.output.find_first_not_of("0123456789abcdef", start + 3);
  LOCKSTEP_ASSIGN(measured_->processor, rdna::find_processor(end.output.substr(start, stop - start)));
  return {};
}

Result<CompiledShader> Runner::compile(const Shader&, const Target&) {
  return unsupported("compiling alone: a runner executes programs and gives no SPIR-V");
}

std::uint32_t Runner::width(std::uint32_t wave_size) {
  if (measured_->misbehaves) return wave_size;
  const auto [known, is_new] = measured_->widths.try_emplace(wave_size, wave_size);
  if (!is_new) return known->second;
  bool answers = true;
  return known->second = measure_width(wave_size, [&](const ProgramCase& probe) -> std::optional<Words> {
           if (!answers) return std::nullopt;
           const Result<Bytes> output = run(probe);
           // Each further hang would cost the whole time limit.
           answers = output || verdict_of(output.error()).signature != "hang";
           return output ? std::optional{to_words(*output)} : std::nullopt;
         });
}

Result<Runner::Prepared> Runner::prepare(const Shader& shader, const Memory& memory, std::uint64_t control_steps) {
  Prepared prepared{.code = shader.code};
  LOCKSTEP_ASSIGN(prepared.call, fit_to_runner(shader, memory, control_steps));
  const std::uint32_t lanes = width(shader.launch.wave_size);
  if (const auto why = needs_wider_subgroups(shader, memory, prepared.call, lanes)) {
    return unsupported("a cross-lane case, and the runner's subgroups hold {} of a wave's {} lanes: {}", lanes,
                       shader.launch.wave_size, *why);
  }
  if (role_ == Role::Subject) return prepared;
  Result<Words> guarded = code_for_hardware(shader.code, measured_->processor);
  if (!guarded) return guarded.error().within("the case is not fit for a GPU");
  prepared.code = std::move(*guarded);
  return prepared;
}

std::optional<Verdict> Runner::obstacle(const Shader& shader, const Memory& memory, std::uint64_t control_steps) {
  const Result<Prepared> prepared = prepare(shader, memory, control_steps);
  return prepared ? std::nullopt : std::optional{Verdict::unsupported(prepared.error().message)};
}

RunnerResult Runner::execute(const Shader& shader, const Memory& memory, std::uint64_t control_steps) {
  Result<Prepared> prepared = prepare(shader, memory, control_steps);
  if (!prepared) return {Verdict::unsupported(prepared.error().message)};
  RunnerCall& call = prepared->call;
  Result<Bytes> output = run(prepared->code, shader.launch, memory[call.input]);
  if (!output) return {verdict_of(output.error())};
  call.outcome.memory[call.output] = std::move(*output);
  return {std::nullopt, std::move(call.outcome.memory)};
}

Result<Bytes> Runner::run(const ProgramCase& probe) {
  const Shader& shader = probe.shader;
  return run(shader.code, shader.launch, initial_memory(shader, probe.inputs.front())[probe_input_region]);
}

Result<Bytes> Runner::run(const Words& code, const Launch& launch, const Bytes& input) {
  LOCKSTEP_ASSIGN(const auto folder, process::ScratchDirectory::create());
  Status written = write_file(folder.file("k.co"), rdna::write_probe_code_object(code, launch, measured_->processor));
  if (written) written = write_file(folder.file("in.bin"), input);
  if (!written) return environment_error("{}", written.error().message);

  process::Command command = command_;
  command.line.arguments.insert(command.line.arguments.end(), {folder.file("k.co"), std::to_string(launch.threads[0]),
                                                               folder.file("in.bin"), folder.file("out.bin"), "16"});
  const process::RunResult end = launcher_.run(command);
  measured_->last_status = end.ending == Ending::Exited ? end.code : 0;
  const std::string errors = errors_of(end, folder.path());
  if (!end.succeeded()) return failure_of(end, errors);
  return read_output(folder.file("out.bin"), launch.threads[0] * probe_output_bytes, errors);
}

}  // namespace lockstep
