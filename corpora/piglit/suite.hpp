#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "corpora/piglit/outcome.hpp"
#include "lab/hosts.hpp"

// What the programs that run piglit's tests share: options, the choice of files, processes and the score.
namespace lockstep::piglit {

struct SuiteOptions {
  std::string folder;
  std::string cache;
  std::string undefined_list;
  std::string compiler;
  std::string cases;
  std::string only;
  lab::HostOptions host{.on = "machine"};
  std::uint64_t sample = UINT64_MAX;
  std::uint64_t seed = 1;
  std::uint64_t at_least = 0;
  std::uint64_t jobs = 0;
  bool help = false;
};

// One outcome for each test of the file. An error fails them all.
using FileRunner = std::function<Result<std::vector<Outcome>>(const std::string& path)>;

struct Suite {
  std::string_view usage;  // without the options that all suites have
  std::vector<std::string_view> extensions;
  std::string_view root;  // tests are named by their path below this, which is the same wherever they were unpacked
  std::function<std::size_t(std::string_view text)> count_tests;
  std::function<Result<FileRunner>(const SuiteOptions&)> start_job;  // runs once in each process
};

// Returns the exit status.
int run_suite(const Suite& suite, int argc, char** argv);

}  // namespace lockstep::piglit
