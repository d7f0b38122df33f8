#include "lab/ctest/test_list.hpp"

#include <algorithm>
#include <filesystem>

#include <nlohmann/json.hpp>

#include "lab/report/text.hpp"

namespace lockstep::ctest {
namespace {

using Json = nlohmann::json;

constexpr std::uint64_t most_listing_bytes = 256 << 20;
// Listing can run every test program, to discover its tests.
constexpr std::chrono::minutes listing_time{5};

std::vector<std::string> texts_of(const Json& value) {
  std::vector<std::string> texts;
  for (const Json& each : value) texts.push_back(each.is_string() ? each.get<std::string>() : each.dump());
  return texts;
}

std::vector<Test> read_tests(const Json& listing) {
  std::vector<Test> tests;
  std::map<std::string, std::size_t> seen;
  for (const Json& entry : listing.at("tests")) {
    Test test{entry.at("name").get<std::string>(), texts_of(entry.value("command", Json::array()))};
    if (const std::size_t count = ++seen[test.name]; count > 1) test.name += fmt::format(" ({})", count);
    for (const Json& property : entry.value("properties", Json::array())) {
      test.properties[property.at("name").get<std::string>()] = texts_of(property.at("value"));
    }
    tests.push_back(std::move(test));
  }
  return tests;
}

std::vector<Test> in_order_of_dependence(std::vector<Test> tests) {
  std::map<std::string, std::size_t> unvisited;
  for (std::size_t at = 0; at < tests.size(); ++at) unvisited[tests[at].name] = at;
  std::vector<Test> ordered;
  for (std::size_t root = 0; root < tests.size(); ++root) {
    if (unvisited.erase(tests[root].name) == 0) continue;
    for (std::vector<std::size_t> path{root}; !path.empty();) {
      const std::vector<std::string>& needs = tests[path.back()].list("DEPENDS");
      const auto next = std::ranges::find_if(needs, [&](const std::string& name) { return unvisited.contains(name); });
      if (next != needs.end()) {
        path.push_back(unvisited.extract(*next).mapped());
      } else {
        ordered.push_back(tests[path.back()]);
        path.pop_back();
      }
    }
  }
  return ordered;
}

}  // namespace

const std::vector<std::string>& Test::list(std::string_view property) const {
  static const std::vector<std::string> none;
  const auto found = properties.find(property);
  return found == properties.end() ? none : found->second;
}

std::string Test::value(std::string_view property) const {
  return list(property).empty() ? "" : list(property).front();
}

const Test* Build::find(std::string_view name) const {
  const auto found = std::ranges::find(tests, name, &Test::name);
  return found == tests.end() ? nullptr : &*found;
}

Result<Build> list_tests(const std::string& folder, const std::string& config, process::Launcher& launcher) {
  std::error_code error;
  if (!std::filesystem::is_regular_file(folder + "/CTestTestfile.cmake", error)) {
    return bad_input("{}: not a CTest build folder, as it has no CTestTestfile.cmake; configure it with tests on",
                     folder);
  }
  const Result<std::string> program = process::find_program("ctest");
  if (!program) return environment_error("ctest is not on the PATH; it comes with cmake");
  Build build{std::filesystem::canonical(folder, error).string()};
  process::Command command{.line = {.arguments = {*program, "--show-only=json-v1"}},
                           .directory = build.folder,
                           .timeout = listing_time,
                           .capture_bytes = most_listing_bytes,
                           .output_cap = most_listing_bytes};
  if (!config.empty()) command.line.arguments.insert(command.line.arguments.end(), {"-C", config});
  const process::RunResult run = launcher.run(command);
  if (!run.succeeded()) {
    return bad_input("{}: asked for its tests, ctest {}\n{}", folder, describe(run), report::public_block(run.errors));
  }
  // The project's scripts may print first.
  const std::size_t start = run.output.starts_with("{\n") ? 0 : run.output.rfind("\n{\n") + 1;
  try {
    build.tests = in_order_of_dependence(read_tests(Json::parse(run.output.substr(start))));
  } catch (const Json::exception&) {
    return bad_input("{}: ctest gave no list of tests in JSON; that needs CMake 3.14 or later", folder);
  }
  return build;
}

}  // namespace lockstep::ctest
