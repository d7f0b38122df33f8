#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "oracles/case/program_case.hpp"
#include "recompiler/cfg/graph.hpp"

namespace lockstep {

class CaseDocument;

// A bare control-flow graph. A stored one may have nodes with any number of successors.
struct CfgCase {
  std::string name;
  std::string description;
  cfg::Graph graph;
  std::optional<FindingNote> finding;
};

// Errors name the line and the cause. The graph has an entry, and every edge ends at one of its nodes.
Result<CfgCase> read_cfg_case(const CaseDocument& document, std::string_view text);

std::string to_toml(const CfgCase& test);

}  // namespace lockstep
