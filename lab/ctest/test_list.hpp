#pragma once

#include <map>
#include <string>
#include <vector>

#include "gpu_exec/process/launcher.hpp"

namespace lockstep::ctest {

struct Test {
  std::string name;                                                         // a second of one name is "NAME (2)"
  std::vector<std::string> command;                                         // empty if CTest finds no program
  std::map<std::string, std::vector<std::string>, std::less<>> properties;  // "true" or "false" for a switch

  [[nodiscard]] const std::vector<std::string>& list(std::string_view property) const;
  // Empty if it is not set.
  [[nodiscard]] std::string value(std::string_view property) const;
};

struct Build {
  std::string folder;       // absolute
  std::vector<Test> tests;  // each after those that it DEPENDS on

  [[nodiscard]] const Test* find(std::string_view name) const;
};

// From `ctest --show-only=json-v1`. `config` may be empty.
Result<Build> list_tests(const std::string& folder, const std::string& config, process::Launcher& launcher);

}  // namespace lockstep::ctest
