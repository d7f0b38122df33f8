#pragma once

#include "lab/ctest/builds_job.hpp"

// No report holds what a test printed, apart from VUIDs and the names of devices.
namespace lockstep::ctest {

struct Conclusion {
  enum class Kind : std::uint8_t { Passed, Failed, Undecided };

  Kind kind = Kind::Undecided;
  std::string reason;

  [[nodiscard]] std::string_view word() const;
};

Conclusion conclude(const BuildsReport& report);

// Makes a name that is not ours fit for its place.
using Quote = std::string (*)(std::string_view name);

// With a heading row. Tests that pass on both sides are only counted, unless they are few.
std::vector<std::vector<std::string>> tests_table(const BuildsReport& report, Quote quote);
// The counts, the validation layer and the VUIDs, a line each.
std::vector<std::string> summary_lines(const BuildsReport& report, Quote quote);

std::string to_json(const BuildsReport& report);
std::string to_markdown(const BuildsReport& report);

}  // namespace lockstep::ctest
