#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <unordered_set>

#include "lab/check/batch.hpp"
#include "lab/check/report.hpp"

namespace lockstep::lab {

// Counts judgements into a report, and stores findings as they arrive.
class Tally {
 public:
  using Refine = std::function<Judgement(const Judgement&)>;

  // A replay command is `command`, the arguments that pick the case, and `flags`.
  // Each finding that is kept goes through `refine` first.
  Tally(std::string out, std::string command, std::string flags, Refine refine);

  void add(const Batch& batch, std::uint64_t index, const Judgement& judgement);
  CheckReport finish() &&;

 private:
  Counts& row(const std::string& name);
  void add_finding(const Batch& batch, std::uint64_t index, const Judgement& judgement);
  Result<std::string> store(const std::string& name, const std::string& text) const;

  std::string out_;
  std::string command_;
  std::string flags_;
  Refine refine_;
  CheckReport report_;
  std::unordered_set<std::uint64_t> programs_;
  std::map<std::string, std::uint64_t> signatures_;
};

}  // namespace lockstep::lab
