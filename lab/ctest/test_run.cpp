#include "lab/ctest/test_run.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <set>

#include <unistd.h>

#include "lab/ctest/pattern.hpp"

namespace lockstep::ctest {
namespace {

namespace fs = std::filesystem;
using process::Ending;

constexpr std::uint64_t kept_output_bytes = 8 << 20;
constexpr std::uint64_t flood_bytes = 1 << 30;
constexpr int usual_skip_status = 77;
constexpr int not_found_status = 127;  // of a shell, of env, and of the dynamic linker
constexpr double longest_seconds = 1e6;

Run skipped(std::string reason) { return {Outcome::Skipped, std::move(reason)}; }

bool is_there(const fs::path& path) {
  std::error_code absent;
  return fs::exists(path, absent);
}

// A launcher such as `cmake -E env` exists, and fails, when the program behind it was not built.
bool lacks_program(const Test& test, const Build& build, const Build& other) {
  return test.command.empty() || std::ranges::any_of(test.command, [&](const std::string& word) {
           if (!word.starts_with(build.folder + "/") || is_there(word)) return false;
           const std::string twin = other.folder + word.substr(build.folder.size());
           std::error_code absent;
           return fs::is_regular_file(twin, absent) && access(twin.c_str(), X_OK) == 0;
         });
}

// `change` is one of ENVIRONMENT_MODIFICATION's, such as "PATH=path_list_prepend:/opt/bin".
void modify(std::vector<std::string>& environment, const std::string& change, std::vector<std::string>& unset) {
  const std::string name = change.substr(0, change.find('='));
  const std::size_t colon = change.find(':', name.size());
  if (colon == std::string::npos) return;
  const std::string how = change.substr(name.size() + 1, colon - name.size() - 1);
  std::string value = change.substr(colon + 1);
  const char* const inherited = std::getenv(name.c_str());
  std::string old = inherited != nullptr && std::erase(unset, name) == 0 ? inherited : "";
  for (const std::string& each : environment) {
    if (each.starts_with(name + "=")) old = each.substr(name.size() + 1);
  }
  std::erase_if(environment, [&](const std::string& each) { return each.starts_with(name + "="); });
  if (how == "unset") unset.push_back(name);
  if (how == "unset" || how == "reset") return;
  const char* const between = old.empty() || how.starts_with("string") ? "" : how.starts_with("path") ? ":" : ";";
  if (how.ends_with("_append")) value = old + between + value;
  if (how.ends_with("_prepend")) value += between + old;
  environment.push_back(name + "=" + value);
}

bool matches_any(const std::string& output, const std::vector<std::string>& patterns) {
  return std::ranges::any_of(patterns, [&](const std::string& pattern) {
    const Result<bool> matches = contains_match(output, pattern);
    return matches && *matches;
  });
}

Run judge_exit(const Test& test, int status, const std::string& output, bool is_cut) {
  if (status == usual_skip_status || test.value("SKIP_RETURN_CODE") == std::to_string(status)) {
    return skipped(fmt::format("skipped with status {}", status));
  }
  if (matches_any(output, test.list("SKIP_REGULAR_EXPRESSION"))) return skipped("skipped by its output");
  if (status == not_found_status) return skipped("not built: status 127, a program or library is missing");
  const std::vector<std::string>& wanted = test.list("PASS_REGULAR_EXPRESSION");
  const std::vector<std::string>& unwanted = test.list("FAIL_REGULAR_EXPRESSION");
  if (is_cut && (!wanted.empty() || !unwanted.empty())) return skipped("too much output for its regular expressions");
  std::string failure;
  if (wanted.empty() && status != 0) failure = fmt::format("status {}", status);
  if (!wanted.empty() && !matches_any(output, wanted)) failure = "PASS_REGULAR_EXPRESSION not found";
  if (matches_any(output, unwanted)) failure = "FAIL_REGULAR_EXPRESSION found";
  if (test.value("WILL_FAIL") == "true") failure = failure.empty() ? "passed against WILL_FAIL" : "";
  return {failure.empty() ? Outcome::Passed : Outcome::Failed, failure};
}

Run judge(const Test& test, const process::RunResult& result) {
  std::string output = result.output;
  std::string errors = result.errors;
  LayerEvidence layer = take_evidence(output);
  layer += take_evidence(errors);
  output += errors;
  std::ranges::replace(output, '\0', ' ');
  const bool is_cut = std::max(result.output.size(), result.errors.size()) > kept_output_bytes;
  Run run{Outcome::Failed, describe(result)};
  if (result.ending == Ending::Exited) run = judge_exit(test, result.code, output, is_cut);
  if (result.ending == Ending::TimedOut) run.reason = "timed out";
  if (result.ending == Ending::NotStarted || result.ending == Ending::Interrupted)
    run = skipped("could not be started");
  run.layer = std::move(layer);
  run.output_cut = is_cut;
  return run;
}

// Those of the build's tests that list one of the fixtures under this property.
std::vector<const Test*> serving(const Build& build, std::string_view property, const std::set<std::string>& fixtures) {
  std::vector<const Test*> tests;
  for (const Test& test : build.tests) {
    const auto is_wanted = [&](const std::string& name) { return fixtures.contains(name); };
    if (std::ranges::any_of(test.list(property), is_wanted)) tests.push_back(&test);
  }
  return tests;
}

// With those that their own setups require.
std::set<std::string> fixtures_of(const Test& test, const Build& build) {
  std::set<std::string> fixtures{test.list("FIXTURES_REQUIRED").begin(), test.list("FIXTURES_REQUIRED").end()};
  for (std::size_t known = 0; known != fixtures.size();) {
    known = fixtures.size();
    for (const Test* setup : serving(build, "FIXTURES_SETUP", fixtures)) {
      fixtures.insert(setup->list("FIXTURES_REQUIRED").begin(), setup->list("FIXTURES_REQUIRED").end());
    }
  }
  return fixtures;
}

}  // namespace

process::Command TestRunner::command_for(const Test& test, const Build& build) const {
  process::Command command{
      .line = {test.list("ENVIRONMENT"), test.command},
      .directory = test.value("WORKING_DIRECTORY").empty() ? build.folder : test.value("WORKING_DIRECTORY"),
      .timeout = settings_.time_limit.value_or(default_time_limit),
      .capture_bytes = kept_output_bytes,
      .output_cap = flood_bytes};
  if (const double seconds = std::strtod(test.value("TIMEOUT").c_str(), nullptr); seconds > 0) {
    const std::chrono::milliseconds own{1 + static_cast<std::int64_t>(1000 * std::min(seconds, longest_seconds))};
    command.timeout = std::min(own, settings_.time_limit.value_or(own));
  }
  std::vector<std::string>& environment = command.line.environment;
  std::vector<std::string> unset;
  for (const std::string& change : test.list("ENVIRONMENT_MODIFICATION")) modify(environment, change, unset);
  environment.insert(environment.end(), settings_.environment.begin(), settings_.environment.end());
  std::vector<std::string>& arguments = command.line.arguments;
  for (const std::string& name : unset) arguments.insert(arguments.begin(), {"/usr/bin/env", "-u", name});
  return command;
}

Run TestRunner::run_alone(const Test& test, const Build& build, const Build& other) {
  if (test.value("DISABLED") == "true") return skipped("disabled");
  if (lacks_program(test, build, other)) return skipped("not built");
  const process::Command command = command_for(test, build);
  for (const std::string& file : test.list("REQUIRED_FILES")) {
    if (!is_there(fs::path{command.directory} / file)) return skipped("a required file is missing");
  }
  return judge(test, launcher_.run(command));
}

Run TestRunner::run(const Test& test, const Build& build, const Build& other) {
  const bool will_run = test.value("DISABLED") != "true" && !test.command.empty();
  const std::set<std::string> fixtures = will_run ? fixtures_of(test, build) : std::set<std::string>{};
  const bool is_set_up = std::ranges::all_of(serving(build, "FIXTURES_SETUP", fixtures), [&](const Test* setup) {
    return setup->value("DISABLED") == "true" || run_alone(*setup, build, other).outcome == Outcome::Passed;
  });
  Run run = is_set_up ? run_alone(test, build, other) : skipped("its fixture was not set up");
  for (const Test* cleanup : serving(build, "FIXTURES_CLEANUP", fixtures)) run_alone(*cleanup, build, other);
  return run;
}

}  // namespace lockstep::ctest
