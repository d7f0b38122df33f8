#include "corpora/piglit/suite.hpp"

#include <algorithm>
#include <cstdio>
#include <filesystem>

#include <getopt.h>

#include "corpora/piglit/scoreboard.hpp"
#include "gpu_exec/process/message.hpp"
#include "lab/exit.hpp"
#include "lab/inputs.hpp"
#include "lab/job_pool.hpp"
#include "recompiler/support/files.hpp"
#include "recompiler/support/random.hpp"
#include "recompiler/support/text.hpp"

namespace lockstep::piglit {
namespace {

namespace fs = std::filesystem;
using lab::Exit;

constexpr std::string_view common_usage = R"(  --cache DIR       where compiled code is kept
  --undefined FILE  the list of tests that rely on undefined behaviour, or are wrong themselves
  --device TEXT     part of a Vulkan device's name (default: lavapipe)
  --subgroup N      the machine's subgroup width (default 32)
  --only TEXT       only the files with TEXT in their name
  --sample N        only N files, drawn with --seed N (default 1)
  --at-least N      fail if fewer than N tests pass
  --jobs N          processes (default: one for each core))";

template <class T>
Status read_number(std::string_view text, T& number) {
  const std::optional<T> read = number_from<T>(text);
  if (!read) return bad_input("'{}' is not a whole number", text);
  number = *read;
  return {};
}

Result<SuiteOptions> read_options(std::string_view usage, int argc, char** argv) {
  static constexpr option known[] = {
      {"cache", required_argument, nullptr, 'c'},    {"undefined", required_argument, nullptr, 'u'},
      {"on", required_argument, nullptr, 'h'},       {"device", required_argument, nullptr, 'd'},
      {"subgroup", required_argument, nullptr, 'w'}, {"only", required_argument, nullptr, 'o'},
      {"sample", required_argument, nullptr, 'n'},   {"seed", required_argument, nullptr, 's'},
      {"at-least", required_argument, nullptr, 'l'}, {"jobs", required_argument, nullptr, 'j'},
      {"compiler", required_argument, nullptr, 'C'}, {"cases", required_argument, nullptr, 'k'},
      {"help", no_argument, nullptr, 'H'},           {}};
  SuiteOptions options;
  for (int key = 0; (key = getopt_long(argc, argv, "", known, nullptr)) != -1;) {
    switch (key) {
      case 'c': options.cache = optarg; break;
      case 'u': options.undefined_list = optarg; break;
      case 'h': options.host.on = optarg; break;
      case 'd': options.host.vulkan.device = optarg; break;
      case 'C': options.compiler = optarg; break;
      case 'k': options.cases = optarg; break;
      case 'o': options.only = optarg; break;
      case 'w': LOCKSTEP_TRY(read_number(optarg, options.host.subgroup)); break;
      case 'n': LOCKSTEP_TRY(read_number(optarg, options.sample)); break;
      case 's': LOCKSTEP_TRY(read_number(optarg, options.seed)); break;
      case 'l': LOCKSTEP_TRY(read_number(optarg, options.at_least)); break;
      case 'j': LOCKSTEP_TRY(read_number(optarg, options.jobs)); break;
      case 'H': return SuiteOptions{.help = true};
      default: return bad_input("{}", usage);
    }
  }
  if (optind + 1 != argc || options.cache.empty()) return bad_input("{}", usage);
  options.folder = argv[optind];
  return options;
}

struct TestFile {
  std::string name;
  std::string path;
  std::size_t tests = 0;
  bool operator<(const TestFile& other) const { return std::tie(name, path) < std::tie(other.name, other.path); }
};

std::string name_of(fs::path path, std::string_view root) {
  const std::string text = path.replace_extension().string();
  const std::size_t start = text.rfind(root);
  return start == std::string::npos ? text : text.substr(start + root.size());
}

Result<std::vector<TestFile>> find_files(const Suite& suite, const SuiteOptions& options) {
  std::vector<TestFile> files;
  std::error_code error;
  for (fs::recursive_directory_iterator at(options.folder, error), end; !error && at != end; at.increment(error)) {
    if (std::ranges::count(suite.extensions, at->path().extension().string()) == 0) continue;
    TestFile file{name_of(at->path(), suite.root), at->path().string()};
    if (file.name.find(options.only) == std::string::npos) continue;
    LOCKSTEP_ASSIGN(const Bytes bytes, read_file(file.path));
    const Result<std::string> text = decode_text(bytes);
    file.tests = suite.count_tests(text ? *text : std::string(bytes.begin(), bytes.end()));
    if (file.tests > 0) files.push_back(std::move(file));
  }
  if (error) return bad_input("cannot read {}: {}", options.folder, error.message());
  std::sort(files.begin(), files.end());
  return files;
}

void keep_sample(std::vector<TestFile>& files, std::uint64_t count, std::uint64_t seed) {
  if (count >= files.size()) return;
  Random random(seed);
  for (std::size_t i = 0; i < count; ++i) std::swap(files[i], files[i + random.next() % (files.size() - i)]);
  files.resize(count);
  std::sort(files.begin(), files.end());
}

Result<lab::TaskRunner> start_job(const Suite& suite, const SuiteOptions& options, const std::vector<TestFile>& files) {
  LOCKSTEP_ASSIGN(const FileRunner run_file, suite.start_job(options));
  return lab::TaskRunner([run_file, &files](std::uint64_t task) {
    const Result<std::vector<Outcome>> outcomes = run_file(files[task].path);
    process::MessageWriter writer;
    for (const Outcome& outcome :
         outcomes ? *outcomes : std::vector(files[task].tests, Outcome{.reason = outcomes.error().message})) {
      writer.put(outcome.kind, outcome.reason);
    }
    return writer.take();
  });
}

std::vector<Outcome> outcomes_of(const process::Reply& reply, std::size_t tests) {
  if (reply.outcome != process::Outcome::Answered) return {tests, {.reason = "its process " + reply.reason}};
  std::vector<Outcome> outcomes(tests);
  process::MessageReader reader(reply.message);
  for (Outcome& outcome : outcomes) reader.get(outcome.kind, outcome.reason);
  if (reader.complete()) return outcomes;
  return {tests, {.reason = "its process sent a garbled answer"}};
}

// The tests of a file that has several are numbered from 1.
void score(const TestFile& file, const process::Reply& reply, Scoreboard& board) {
  std::size_t number = 0;
  for (const Outcome& outcome : outcomes_of(reply, file.tests)) {
    fmt::print("{}", board.add(file.tests == 1 ? file.name : fmt::format("{}#{}", file.name, ++number), outcome));
  }
  std::fflush(stdout);
}

Result<Scoreboard> make_scoreboard(const std::string& list) {
  if (list.empty()) return Scoreboard();
  LOCKSTEP_ASSIGN(const std::string text, read_text_file(list));
  Result<Scoreboard> board = Scoreboard::with_list(text);
  if (!board) return board.error().within(list);
  return board;
}

Result<Exit> run_tool(const Suite& suite, int argc, char** argv) {
  const std::string usage = fmt::format("{}\n{}", suite.usage, common_usage);
  LOCKSTEP_ASSIGN(const SuiteOptions options, read_options(usage, argc, argv));
  if (options.help) {
    fmt::print("{}\n", usage);
    return Exit::Agreed;
  }
  LOCKSTEP_ASSIGN(Scoreboard board, make_scoreboard(options.undefined_list));
  LOCKSTEP_ASSIGN(std::vector<TestFile> files, find_files(suite, options));
  keep_sample(files, options.sample, options.seed);
  for (const std::string& folder : {options.cache, options.cases}) {
    if (!folder.empty()) LOCKSTEP_TRY(lab::make_folder(folder));
  }

  LOCKSTEP_TRY(lab::run(
      {.tasks = files.size(),
       .jobs = options.jobs,
       .task_limit = std::chrono::minutes(5),
       .start_job = [&] { return start_job(suite, options, files); },
       .finish_task = [&](std::uint64_t task, const process::Reply& reply) { score(files[task], reply, board); }}));
  fmt::print("{}", board.summary());
  if (board.passed() < options.at_least) fmt::print("FAILED: fewer than {} passed\n", options.at_least);
  if (board.failed() > 0 || board.passed() < options.at_least) return Exit::Finding;
  return board.passed() > 0 ? Exit::Agreed : Exit::Undecided;
}

}  // namespace

int run_suite(const Suite& suite, int argc, char** argv) {
  const Result<Exit> exit = run_tool(suite, argc, argv);
  if (!exit) fmt::print(stderr, "{}\n", exit.error().message);
  return static_cast<int>(exit ? *exit : Exit::BadUsage);
}

}  // namespace lockstep::piglit
