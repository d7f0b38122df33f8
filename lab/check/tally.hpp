#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <unordered_set>

#include "lab/check/batch.hpp"
#include "lab/check/report.hpp"

namespace lockstep::lab {

// Counts judgements into a report, and stores findings as they arrive.
class Tally {
 public:
  // A replay command is `command`, the arguments that pick the case, and `flags`.
  Tally(std::string out, std::string command, std::string flags);

  void add(const Batch& batch, std::uint64_t index, const Judgement& judgement);
  CheckReport finish() &&;

 private:
  Counts& row(const std::string& name);
  void add_finding(const Batch& batch, std::uint64_t index, const Judgement& judgement);
  Result<std::string> store(const std::string& name, const std::string& text) const;

  std::string out_;
  std::string command_;
  std::string flags_;
  CheckReport report_;
  std::unordered_set<std::uint64_t> programs_;
  std::map<std::string, std::uint64_t> signatures_;
};

}  // namespace lockstep::lab
