#include <algorithm>
#include <charconv>
#include <cstdio>
#include <filesystem>

#include <getopt.h>

#include "corpora/piglit/scoreboard.hpp"
#include "corpora/piglit/shader_runner.hpp"
#include "gpu_exec/process/message.hpp"
#include "lab/cli/command.hpp"
#include "lab/hosts.hpp"
#include "lab/job_pool.hpp"
#include "recompiler/support/files.hpp"
#include "recompiler/support/random.hpp"

namespace lockstep::piglit {
namespace {

namespace fs = std::filesystem;
using cli::Exit;

constexpr std::string_view usage = R"(usage: lockstep-piglit-glsl FOLDER --cache DIR [OPTION...]
Runs each .shader_test file below FOLDER that has a compute shader, and applies its own probes.
  --cache DIR       where compiled modules are kept
  --undefined FILE  the list of tests that rely on undefined behaviour
  --on HOST         machine (default) or vulkan
  --device TEXT     part of a Vulkan device's name (default: lavapipe)
  --subgroup N      the machine's subgroup width (default 32)
  --only TEXT       only the tests with TEXT in their name
  --sample N        only N tests, drawn with --seed N (default 1)
  --at-least N      fail if fewer than N tests pass
  --jobs N          processes (default: one for each core))";

struct Options {
  std::string folder;
  std::string cache;
  std::string undefined_list;
  std::string only;
  lab::HostOptions host{.on = "machine"};
  std::uint64_t sample = cli::unbounded;
  std::uint64_t seed = 1;
  std::uint64_t at_least = 0;
  std::uint64_t jobs = 0;
  bool help = false;
};

template <class T>
Status read_number(std::string_view text, T& number) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error == std::errc() && end == text.data() + text.size()) return {};
  return bad_input("'{}' is not a whole number", text);
}

Result<Options> read_options(int argc, char** argv) {
  static constexpr option known[] = {
      {"cache", required_argument, nullptr, 'c'},    {"undefined", required_argument, nullptr, 'u'},
      {"on", required_argument, nullptr, 'h'},       {"device", required_argument, nullptr, 'd'},
      {"subgroup", required_argument, nullptr, 'w'}, {"only", required_argument, nullptr, 'o'},
      {"sample", required_argument, nullptr, 'n'},   {"seed", required_argument, nullptr, 's'},
      {"at-least", required_argument, nullptr, 'l'}, {"jobs", required_argument, nullptr, 'j'},
      {"help", no_argument, nullptr, 'H'},           {}};
  Options options;
  for (int key = 0; (key = getopt_long(argc, argv, "", known, nullptr)) != -1;) {
    switch (key) {
      case 'c': options.cache = optarg; break;
      case 'u': options.undefined_list = optarg; break;
      case 'h': options.host.on = optarg; break;
      case 'd': options.host.vulkan.device = optarg; break;
      case 'o': options.only = optarg; break;
      case 'w': LOCKSTEP_TRY(read_number(optarg, options.host.subgroup)); break;
      case 'n': LOCKSTEP_TRY(read_number(optarg, options.sample)); break;
      case 's': LOCKSTEP_TRY(read_number(optarg, options.seed)); break;
      case 'l': LOCKSTEP_TRY(read_number(optarg, options.at_least)); break;
      case 'j': LOCKSTEP_TRY(read_number(optarg, options.jobs)); break;
      case 'H': return Options{.help = true};
      default: return bad_input("{}", usage);
    }
  }
  if (optind + 1 != argc || options.cache.empty()) return bad_input("{}", usage);
  options.folder = argv[optind];
  return options;
}

struct Test {
  std::string name;
  std::string path;
  bool operator<(const Test& other) const { return std::tie(name, path) < std::tie(other.name, other.path); }
};

// The path below piglit's spec/ folder, which is the same wherever the package was unpacked.
std::string name_of(fs::path path) {
  const std::string text = path.replace_extension().string();
  const std::size_t spec = text.rfind("/spec/");
  return spec == std::string::npos ? text : text.substr(spec + std::string_view("/spec/").size());
}

Result<std::vector<Test>> find_tests(const Options& options) {
  std::vector<Test> tests;
  std::error_code error;
  for (fs::recursive_directory_iterator at(options.folder, error), end; !error && at != end; at.increment(error)) {
    if (at->path().extension() != ".shader_test") continue;
    Test test{name_of(at->path()), at->path().string()};
    if (test.name.find(options.only) == std::string::npos) continue;
    LOCKSTEP_ASSIGN(const Bytes bytes, read_file(test.path));
    if (std::string(bytes.begin(), bytes.end()).find("[compute shader]") != std::string::npos)
      tests.push_back(std::move(test));
  }
  if (error) return bad_input("cannot read {}: {}", options.folder, error.message());
  std::sort(tests.begin(), tests.end());
  return tests;
}

void keep_sample(std::vector<Test>& tests, std::uint64_t count, std::uint64_t seed) {
  if (count >= tests.size()) return;
  Random random(seed);
  for (std::size_t i = 0; i < count; ++i) std::swap(tests[i], tests[i + random.next() % (tests.size() - i)]);
  tests.resize(count);
  std::sort(tests.begin(), tests.end());
}

Result<lab::TaskRunner> start_job(const Options& options, const std::vector<Test>& tests) {
  LOCKSTEP_ASSIGN(const std::shared_ptr<Host> host, lab::open_host(options.host));
  return lab::TaskRunner([host, &options, &tests](std::uint64_t task) {
    const Result<std::string> text = read_text_file(tests[task].path);
    const Outcome outcome =
        text ? run_shader_test(*text, *host, options.cache) : Outcome{.reason = text.error().message};
    return process::MessageWriter().put(outcome.kind, outcome.reason).take();
  });
}

Outcome outcome_of(const process::Reply& reply) {
  Outcome outcome;
  if (reply.outcome != process::Outcome::Answered) return {.reason = "its process " + reply.reason};
  if (process::MessageReader(reply.message).get(outcome.kind, outcome.reason).complete()) return outcome;
  return {.reason = "its process sent a garbled answer"};
}

Result<Scoreboard> make_scoreboard(const std::string& list) {
  if (list.empty()) return Scoreboard();
  LOCKSTEP_ASSIGN(const std::string text, read_text_file(list));
  Result<Scoreboard> board = Scoreboard::with_list(text);
  if (!board) return board.error().within(list);
  return board;
}

Result<Exit> run_tool(int argc, char** argv) {
  LOCKSTEP_ASSIGN(const Options options, read_options(argc, argv));
  if (options.help) {
    fmt::print("{}\n", usage);
    return Exit::Agreed;
  }
  LOCKSTEP_ASSIGN(Scoreboard board, make_scoreboard(options.undefined_list));
  LOCKSTEP_ASSIGN(std::vector<Test> tests, find_tests(options));
  keep_sample(tests, options.sample, options.seed);
  std::error_code error;
  fs::create_directories(options.cache, error);
  if (error) return environment_error("cannot create {}: {}", options.cache, error.message());

  LOCKSTEP_TRY(lab::run({.tasks = tests.size(),
                         .jobs = options.jobs,
                         .task_limit = std::chrono::minutes(5),
                         .start_job = [&] { return start_job(options, tests); },
                         .finish_task =
                             [&](std::uint64_t task, const process::Reply& reply) {
                               fmt::print("{}", board.add(tests[task].name, outcome_of(reply)));
                               std::fflush(stdout);
                             }}));
  fmt::print("{}", board.summary());
  if (board.passed() < options.at_least) fmt::print("FAILED: fewer than {} passed\n", options.at_least);
  if (board.failed() > 0 || board.passed() < options.at_least) return Exit::Finding;
  return board.passed() > 0 ? Exit::Agreed : Exit::Undecided;
}

}  // namespace
}  // namespace lockstep::piglit

int main(int argc, char** argv) {
  const auto exit = lockstep::piglit::run_tool(argc, argv);
  if (!exit) fmt::print(stderr, "{}\n", exit.error().message);
  return static_cast<int>(exit ? *exit : lockstep::cli::Exit::BadUsage);
}
