#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <nlohmann/json_fwd.hpp>

namespace lockstep::lab {

// What probing found, as reports give it.
struct ProbeSummary {
  std::uint64_t probes = 0;   // 0 if the subject was not probed
  std::uint64_t opcodes = 0;  // asked about, so without those that the user left out
  std::uint64_t opcodes_accepted = 0;
  std::uint64_t programs = 0;  // generated within what was learned, and compiled
  std::uint64_t programs_accepted = 0;
  std::vector<std::string> features_accepted;
  std::vector<std::string> features_refused;
  std::vector<std::string> failed;  // names of probes, each a finding
  bool decides = false;             // the run is about all opcodes, so a pass needs enough of them
};

// Both add nothing if the subject was not probed.
std::string summary_text(const ProbeSummary& summary);
void add_summary(nlohmann::ordered_json& report, const ProbeSummary& summary);

}  // namespace lockstep::lab
