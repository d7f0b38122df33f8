#include "oracles/subjects/replay_subject.hpp"

#include <algorithm>
#include <filesystem>
#include <map>
#include <tuple>

#include <unistd.h>

#include "gpu_exec/process/scratch_directory.hpp"
#include "oracles/subjects/outside_subject.hpp"
#include "oracles/subjects/replay_output.hpp"
#include "oracles/subjects/replay_tool.hpp"
#include "recompiler/request/conversion.hpp"
#include "recompiler/request/text.hpp"
#include "recompiler/support/files.hpp"
#include "recompiler/support/limits.hpp"
#include "recompiler/support/text.hpp"

namespace lockstep {
namespace {

using namespace std::chrono_literals;
using process::Ending;
using std::chrono::milliseconds;

// The name is the same for every run, since it may end up in the module.
constexpr const char* input_name = "shader.req";
constexpr std::uint32_t s_endpgm = 0xbf810000;
constexpr std::uint64_t header_bytes = 20;
constexpr std::uint64_t most_module_bytes = 4 * limits::spirv_words;

constexpr milliseconds least_limit = 5s;
constexpr milliseconds limit_for_a_word = 4ms;
constexpr milliseconds probe_limit = 10s;

// It prints a few lines and may quote the request, unless the user has asked for listings.
std::uint64_t output_cap(const process::CommandLine& line, const std::string& text) {
  const auto asks_for_listings = [](const std::string& word) {
    return word == "--asm" || word == "--dis" || word == "--cfg" || word.starts_with("APS5_DUMP_IR=");
  };
  const bool lists = std::ranges::any_of(line.arguments, asks_for_listings) ||
                     std::ranges::any_of(line.environment, asks_for_listings);
  return lists ? 4ULL << 30 : (512 << 10) + 8 * text.size();
}

// Ours first, then older ones, which every later tool reads too, and last those of a tool that reads only its own.
std::vector<std::uint32_t> versions_to_try() {
  std::vector<std::uint32_t> versions;
  for (std::uint32_t version = request::fresh_version; version > 0; --version) versions.push_back(version);
  for (std::uint32_t version = request::fresh_version + 1; version <= request::newest_version; ++version) {
    if (request::is_known_version(version)) versions.push_back(version);
  }
  return versions;
}

std::string empty_request(std::uint32_t version) {
  return request::to_text(request::fresh_request({.code = {s_endpgm}}, request::Stage::Compute, version));
}

bool was_not_loaded(const process::RunResult& run) {
  return run.ending == Ending::Exited && run.code == 1 && !contains(run.output, " failed:") &&
         !replay_tool::death_of(run);
}

Status check_started(const process::RunResult& run, const process::CommandLine& line) {
  if (run.ending == Ending::NotStarted || run.ending == Ending::Interrupted) {
    return environment_error("it {}", describe(run));
  }
  // A usage message, and what a shell or the loader leaves with.
  if (run.ending == Ending::Exited && (run.code == 2 || run.code == 126 || run.code == 127)) {
    return environment_error("it {} on an empty shader: {}", describe(run), replay_tool::gist_of(run.errors));
  }
  if (const auto flag = replay_tool::unknown_flag(line, run.output)) {
    return bad_input("this revision of the tool does not know {}", *flag);
  }
  return {};
}

Verdict misbehaviour(Misbehaviour kind, const std::string& what) {
  return verdict_of_misbehaviour(misbehaved(kind, what)).value_or(Verdict{});
}

Verdict out_of_memory(const std::string& how) { return Verdict::mismatch("out-of-memory", "the subject " + how); }

Verdict verdict_of_death(const process::RunResult& run, const std::string& death, const std::string& text) {
  const std::string words = replay_tool::last_words_in(run, text);
  const std::string account = describe(run) + (words.empty() ? "" : "\nIt printed: " + words);
  if (contains(words, "bad_alloc")) return out_of_memory(account);
  Verdict verdict = misbehaviour(Misbehaviour::Crash, account);
  // A kill comes from outside, and so tells no two crashes apart.
  if (death != "SIGKILL") verdict.signature += ": " + death + (words.empty() ? "" : ": " + words);
  return verdict;
}

Verdict verdict_of(const process::RunResult& run, const std::string& text, milliseconds limit) {
  switch (run.ending) {
    case Ending::NotStarted:
    case Ending::Interrupted: return Verdict::inconclusive("the subject " + describe(run));
    case Ending::TimedOut:
      return misbehaviour(Misbehaviour::Hang, fmt::format("did not end within its limit of {} ms", limit.count()));
    case Ending::Flooded: return misbehaviour(Misbehaviour::Flood, describe(run));
    case Ending::OutOfMemory: return out_of_memory(describe(run));
    case Ending::Exited:
    case Ending::Signalled: break;
  }
  if (const auto death = replay_tool::death_of(run)) return verdict_of_death(run, *death, text);
  if (run.succeeded()) return Verdict::agree();
  std::string reason = replay_tool::refusal_in(run, text);
  if (contains(reason, "bad_alloc")) return out_of_memory("says: " + reason);
  if (reason.starts_with("could not write")) return Verdict::inconclusive("the subject " + reason);
  return Verdict::unsupported(std::move(reason));
}

Verdict verdict_of_file(const std::optional<Bytes>& file, std::optional<std::uint64_t> announced) {
  if (!file) return Verdict::mismatch("missing-module", "the subject reports success, but wrote no module");
  if (file->size() >= header_bytes && file->size() % 4 == 0 && file->size() / 4 >= announced.value_or(0)) {
    return Verdict::agree();
  }
  return Verdict::mismatch("short-module",
                           fmt::format("the subject reports success{}, but its module has {} bytes",
                                       announced ? fmt::format(" with {} words", *announced) : "", file->size()));
}

}  // namespace

struct ReplaySubject::Raw {
  process::RunResult run;
  std::optional<Bytes> file;
};

Result<std::unique_ptr<ReplaySubject>> ReplaySubject::open(std::string_view command) {
  const std::string name = fmt::format("{}{}", replay_prefix, command);
  Result<process::Command> parsed = process::parse_limited_command(command, {.timeout = {}, .capture_bytes = 64 << 10});
  if (!parsed) return parsed.error().within(name);
  std::vector<std::string>& settings = parsed->line.environment;
  const std::vector<std::string> inherited = replay_tool::environment();
  settings.insert(settings.begin(), inherited.begin(), inherited.end());
  settings.emplace_back(replay_tool::cache_off);
  std::erase(parsed->line.arguments, "--spv");
  std::unique_ptr<ReplaySubject> subject{new ReplaySubject{name, std::move(*parsed)}};

  // Jobs are forks that open the subject again. They must agree on its abilities, and need not wait for a hang.
  static std::map<std::string, ReplayAbilities> probed;
  if (!probed.contains(name)) {
    const Result<ReplayAbilities> abilities = subject->probe();
    subject->launcher_.reset();
    if (!abilities) return abilities.error().within(name);
    probed.emplace(name, *abilities);
  }
  subject->abilities_ = probed.at(name);
  return subject;
}

ReplaySubject::~ReplaySubject() {
  if (launcher_owner_ != getpid()) std::ignore = launcher_.release();
}

process::Launcher& ReplaySubject::launcher() {
  // A fork has closed its parent's descriptors, and their numbers may now be its own files'.
  if (launcher_owner_ != getpid()) std::ignore = launcher_.release();
  if (!launcher_) launcher_ = std::make_unique<process::Launcher>();
  launcher_owner_ = getpid();
  return *launcher_;
}

Result<ReplayAbilities> ReplaySubject::probe() {
  const milliseconds limit = command_.timeout.count() != 0 ? command_.timeout : probe_limit;
  for (const std::uint32_t version : versions_to_try()) {
    const process::RunResult plain = launch(empty_request(version), limit, false).run;
    LOCKSTEP_TRY(check_started(plain, command_.line));
    if (was_not_loaded(plain)) continue;
    if (plain.ending == Ending::TimedOut) return ReplayAbilities{.version = version, .hangs_at_once = true};
    // A revision without the flag takes it for a file, and complains of that.
    const process::RunResult saving = launch(empty_request(version), limit, true).run;
    const bool lacks_flag = !saving.succeeded() && contains(saving.output + saving.errors, "--spv");
    const std::chrono::duration<double> start_up{std::min(plain.wall_seconds, saving.wall_seconds)};
    return ReplayAbilities{
        .version = version, .writes_modules = !lacks_flag, .start_up = std::chrono::ceil<milliseconds>(start_up)};
  }
  return ReplayAbilities{.loads_requests = false};
}

std::vector<std::string> ReplaySubject::warnings() const {
  std::vector<std::string> found;
  if (!abilities_.loads_requests) {
    found.push_back(fmt::format("the tool loads no request of any version from 1 to {}", request::newest_version));
  } else if (abilities_.version != request::fresh_version) {
    found.push_back(fmt::format("the tool does not load version {}, so generated requests have version {}",
                                request::fresh_version, abilities_.version));
  }
  if (!abilities_.writes_modules) {
    found.emplace_back(
        "the tool has no --spv, so its SPIR-V is not validated, and runs are compared only by outcome and size");
  }
  return found;
}

milliseconds ReplaySubject::time_limit(const request::Request& request) const {
  if (command_.timeout.count() != 0) return command_.timeout;
  // The cost of a shader that others are linked to lies in those too.
  auto words = std::ssize(request.program.code);
  for (const request::LinkedProgram& linked : request.graphics->linked) words += std::ssize(linked.program.code);
  return std::min(least_limit + 20 * abilities_.start_up + words * limit_for_a_word, process::Command{}.timeout);
}

milliseconds ReplaySubject::short_limit(const request::Request& request) const {
  const milliseconds full = time_limit(request);
  return std::min(full, std::max(full / 16, 100ms + 5 * abilities_.start_up));
}

ReplaySubject::Raw ReplaySubject::launch(const std::string& text, milliseconds limit, bool wants_module) {
  const auto directory = process::ScratchDirectory::create();
  const Status written = directory ? write_text_file(directory->file(input_name), text) : directory.error();
  if (!written) return {{.ending = Ending::NotStarted, .errors = written.error().message}};
  process::Command command = command_;
  command.directory = directory->path();
  command.timeout = limit;
  command.output_cap = output_cap(command.line, text);
  if (wants_module) command.line.arguments.emplace_back("--spv");
  command.line.arguments.emplace_back(input_name);

  const std::string module = directory->file(replay_tool::output_name(input_name));
  const auto overflows = [&] {
    std::error_code absent;
    return std::filesystem::file_size(module, absent) > most_module_bytes && !absent;
  };
  Raw raw{launcher().run(command, overflows)};
  if (overflows()) {
    raw.run.ending = Ending::Flooded;
  } else if (std::error_code absent; std::filesystem::is_regular_file(module, absent)) {
    if (Result<Bytes> file = read_file(module)) raw.file = std::move(*file);
  }
  return raw;
}

ReplayRun ReplaySubject::run(const request::Request& request, milliseconds limit) {
  const std::string text = request::to_text(request);
  const Raw raw = launch(text, limit, abilities_.writes_modules);
  ReplayRun result{.verdict = verdict_of(raw.run, text, limit),
                   .announced_words = replay_tool::announced_words(raw.run.output),
                   .cpu_seconds = raw.run.cpu_seconds,
                   .wall_seconds = raw.run.wall_seconds};
  if (result.verdict.agrees() && abilities_.writes_modules) {
    result.verdict = verdict_of_file(raw.file, result.announced_words);
    if (raw.file) result.module = to_words(*raw.file);
  }
  return result;
}

Result<CompiledShader> ReplaySubject::compile(const Shader&, const Target&) {
  return unsupported("running a program: the replay tool does not say how to bind its modules");
}

}  // namespace lockstep
