#pragma once

#include <string>
#include <vector>

#include "lab/inspect/code_stats.hpp"
#include "oracles/case/any_case.hpp"

namespace lockstep::lab {

// The files below these paths that `inspect` reads.
Result<std::vector<std::string>> inspectable_files(const std::vector<std::string>& paths);

// Its state as lines of a name and a value, and then its code.
std::string describe_case(const AnyCase& test);

// It holds nothing of the code itself.
struct RankedCode {
  std::string name;
  std::string stage;
  CodeStats stats;
};

struct Ranking {
  std::vector<RankedCode> rows;  // the largest first
  std::vector<std::string> unread;
  std::vector<std::string> warnings;
};

// `key` is "size", "blocks" or "fan-out". A file that cannot be read does not stop the others.
Ranking rank_code(const std::vector<std::string>& files, const std::string& key);

}  // namespace lockstep::lab
