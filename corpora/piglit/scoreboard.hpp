#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>

#include "corpora/piglit/outcome.hpp"
#include "recompiler/support/result.hpp"

namespace lockstep::piglit {

// Counts outcomes. An excusable one is a failure too, unless the test is listed with that kind of report.
class Scoreboard {
 public:
  // Each line of the list is "TEST: KIND OF REPORT: CAUSE", or starts with '#'. TEST may be "FILE#NUMBER", or a whole
  // file.
  static Result<Scoreboard> with_list(std::string_view list);

  // Returns the line to print for the test, or nothing for one that passed or was skipped.
  std::string add(const std::string& test, const Outcome& outcome);

  [[nodiscard]] std::uint64_t passed() const { return passed_; }
  [[nodiscard]] std::uint64_t failed() const { return failed_; }
  [[nodiscard]] std::string summary() const;

 private:
  std::set<std::pair<std::string, std::string>> listed_reports_;
  std::map<std::string, std::uint64_t> skips_;
  std::uint64_t passed_ = 0;
  std::uint64_t failed_ = 0;
  std::uint64_t listed_ = 0;
};

}  // namespace lockstep::piglit
