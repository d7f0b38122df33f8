#include "lab/campaign/fuzzers.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include <unistd.h>

#include "gpu_exec/process/launcher.hpp"
#include "gpu_exec/process/scratch_directory.hpp"
#include "lab/inputs.hpp"
#include "recompiler/support/files.hpp"

namespace lockstep::lab {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr std::size_t quoted_output_bytes = 4000;
// It has no subject, and finds the driver's own bugs, which must not fail a recompiler's campaign.
constexpr std::string_view target_of_the_driver = "fuzz_hosts";

std::vector<std::string> fuzzers_in(const fs::path& folder) {
  std::vector<std::string> programs;
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator{folder, absent}) {
    const bool runnable = entry.is_regular_file(absent) && access(entry.path().c_str(), X_OK) == 0;
    const std::string name = entry.path().filename();
    if (runnable && name.starts_with("fuzz_") && name != target_of_the_driver)
      programs.push_back(fs::absolute(entry.path()));
  }
  std::ranges::sort(programs);
  return programs;
}

std::string rest_of_line(const std::string& text, std::string_view marker) {
  const std::size_t found = text.rfind(marker);
  if (found == std::string::npos) return {};
  const std::size_t start = found + marker.size();
  return text.substr(start, text.find('\n', start) - start);
}

// From "SUMMARY: AddressSanitizer: heap-use-after-free /a/b.cpp:1:2 in f(int)", the words that outlive a rebuild.
std::string crash_kind(const std::string& output) {
  std::string summary = rest_of_line(output, "SUMMARY: ");
  if (const std::size_t colon = summary.find(": "); colon != std::string::npos) summary.erase(0, colon + 2);
  if (summary.find("leaked") != std::string::npos) return "leak";
  const std::size_t in = summary.find(" in ");
  const std::string function = in == std::string::npos ? "" : summary.substr(in, summary.find('(', in) - in);
  const std::string what = summary.substr(0, std::min({in, summary.find(" ("), summary.rfind(' ', summary.find('/'))}));
  if (summary.find('/') == std::string::npos && in == std::string::npos) return summary.empty() ? "crash" : summary;
  return what + function;
}

// A target prints the case of a mismatch before it aborts.
std::string printed_case(const std::string& output) {
  const std::size_t start = output.find("\nformat = 1\n");
  return start == std::string::npos ? "" : output.substr(start + 1, output.find("\n==", start) - start);
}

class FuzzerRun {
 public:
  FuzzerRun(const std::string& program, process::ScratchDirectory scratch)
      : program_(program), name_(fs::path{program}.filename()), scratch_(std::move(scratch)) {}

  FuzzerSlice run(const std::string& corpus, std::uint64_t seed, std::chrono::seconds time, Workbench& workbench) {
    const std::string input = scratch_.file("input");
    // A seed of 0 would ask for a random one.
    const process::RunResult result =
        launch({corpus, fmt::format("-seed={}", seed % 0x7fffffff + 1), fmt::format("-max_total_time={}", time.count()),
                "-print_final_stats=1", "-exact_artifact_path=" + input, "-report_slow_units=1000"},
               time);
    Judgement judgement{fuzzer_row(program_), Verdict::agree()};
    judgement.decisive = false;
    judgement.comparisons =
        std::strtoull(rest_of_line(result.errors, "number_of_executed_units:").c_str(), nullptr, 10);
    if (result.succeeded()) return {judgement};
    if (!fs::exists(input)) {
      judgement.verdict = Verdict::inconclusive(fmt::format("{} {}, and left no input", name_, describe(result)));
      return {judgement};
    }
    const std::string& output = result.errors;
    judgement.verdict = Verdict::mismatch(crash_kind(output),
                                          output.substr(output.size() - std::min(output.size(), quoted_output_bytes)));
    Failure failure{judgement, {}, 30s};
    failure.judgement.case_file = printed_case(output);
    Examined examined = examine(failure, workbench, 60s);
    // What only a sanitizer sees does not fail in this build.
    if (!examined.finding.reproduced) examined = raw_finding(judgement, input);
    examined.finding.name = name_;
    return {judgement, std::move(examined)};
  }

 private:
  process::RunResult launch(std::vector<std::string> arguments, std::chrono::seconds time) {
    arguments.insert(arguments.begin(), {program_, "-timeout=120", "-rss_limit_mb=4096"});
    return launcher_.run({.line = {{}, std::move(arguments)},
                          .directory = scratch_.path(),
                          .timeout = time + 5min,
                          .capture_bytes = 4 << 20});
  }

  Examined raw_finding(const Judgement& judgement, std::string input) {
    const std::string& kind = judgement.verdict.signature;
    const auto fails = [&](const std::string& file) {
      const process::RunResult again = launch({file}, 0s);
      return !again.succeeded() && crash_kind(again.errors) == kind;
    };
    CampaignFinding finding{.signature = fmt::format("{}: {}", name_, kind),
                            .kind = kind,
                            .check = judgement.row,
                            .file = "input.bin",
                            .explanation = judgement.verdict.explanation,
                            .fuzzer = name_,
                            .reproduced = fails(input)};
    if (finding.reproduced) {
      const std::string smaller = scratch_.file("smaller");
      launch({input, "-minimize_crash=1", "-max_total_time=2", "-exact_artifact_path=" + smaller}, 0s);
      finding.reduced = fs::exists(smaller) && fails(smaller);
      if (finding.reduced) input = smaller;
    }
    const Result<Bytes> bytes = read_file(input);
    return {std::move(finding), bytes ? std::string(bytes->begin(), bytes->end()) : ""};
  }

  const std::string& program_;
  std::string name_;
  process::ScratchDirectory scratch_;
  process::Launcher launcher_;
};

}  // namespace

Result<std::vector<std::string>> find_fuzzers(const std::string& folder) {
  if (!folder.empty()) {
    std::vector<std::string> programs = fuzzers_in(folder);
    if (!programs.empty()) return programs;
    return bad_input(
        "{}: no program named fuzz_* that a campaign runs is there; `cmake --build --preset fuzz` makes them", folder);
  }
  std::error_code absent;
  const fs::path tree = fs::read_symlink("/proc/self/exe", absent).parent_path().parent_path();
  std::vector<std::string> programs = fuzzers_in(tree / "fuzzers");
  return programs.empty() ? fuzzers_in(tree.parent_path() / "fuzz" / "fuzzers") : programs;
}

std::string fuzzer_row(const std::string& program) { return "libFuzzer: " + fs::path{program}.filename().string(); }

FuzzerSlice run_fuzzer(const std::string& program, const std::string& corpora, std::uint64_t seed,
                       std::chrono::seconds time, Workbench& workbench) {
  const std::string corpus = fs::absolute(fs::path{corpora} / fs::path{program}.filename());
  const auto cannot_run = [&](const Error& error) {
    return FuzzerSlice{{fuzzer_row(program), Verdict::inconclusive(error.message)}};
  };
  if (const Status made = make_folder(corpus); !made) return cannot_run(made.error());
  if (const Result<std::string> cases = corpus_folder(); cases) {
    const std::string name = fs::path{program}.filename().string().substr(std::string_view{"fuzz_"}.size());
    std::error_code no_seeds;
    fs::copy(fs::path{*cases} / ".." / "seeds" / name, corpus,
             fs::copy_options::skip_existing | fs::copy_options::recursive, no_seeds);
  }
  Result<process::ScratchDirectory> scratch = process::ScratchDirectory::create();
  if (!scratch) return cannot_run(scratch.error());
  return FuzzerRun{program, std::move(*scratch)}.run(corpus, seed, time, workbench);
}

}  // namespace lockstep::lab
