#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <nlohmann/json_fwd.hpp>

#include "lab/check/probe_summary.hpp"
#include "oracles/verdict.hpp"

namespace lockstep::lab {

struct Counts {
  std::uint64_t agree = 0;
  std::uint64_t mismatch = 0;
  std::uint64_t inconclusive = 0;
  std::uint64_t unsupported = 0;
  std::uint64_t comparisons = 0;  // within the cases that agreed or did not

  void add(Verdict::Kind kind, std::uint64_t compared);
  void operator+=(const Counts& more);
  [[nodiscard]] std::uint64_t verdicts() const { return agree + mismatch + inconclusive + unsupported; }
};

struct CheckRow {
  std::string name;
  Counts counts;
};

struct Finding {
  std::string signature;
  std::string row;
  std::string name;
  std::string explanation;
  std::string listing;
  std::uint64_t instructions = 0;
  std::string file;  // empty if it could not be stored
  std::string replay;
  bool is_private = false;
};

struct UndecidedCase {
  std::string row;
  std::string name;
  Verdict verdict;
};

struct CheckReport {
  std::string subject;
  std::string subject_version;  // as an adapter declares it
  std::string device;
  std::uint64_t seed = 0;
  std::vector<CheckRow> rows;
  Counts total;
  bool decided = false;                  // some decisive check agreed
  std::uint64_t programs = 0;            // distinct programs executed and compared
  std::vector<Finding> findings;         // the first few of each signature; `total` counts all
  std::vector<UndecidedCase> undecided;  // the first few
  std::vector<std::string> warnings;
  ProbeSummary probing;
};

// To follow the subject in a report's heading: " (NAME REVISION)", or nothing.
std::string version_remark(const std::string& subject_version);

nlohmann::ordered_json counts_json(const Counts& counts);
nlohmann::ordered_json checks_json(const std::vector<CheckRow>& rows);
std::string to_json(const CheckReport& report);

}  // namespace lockstep::lab
