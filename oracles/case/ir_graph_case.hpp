#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "lockstep/use_list_script.hpp"
#include "oracles/case/program_case.hpp"

namespace lockstep {

class CaseDocument;

// IR values with their operands, and the edits to make to them.
struct IrGraphCase {
  std::string name;
  std::string description;
  checks::UseListScript script;
  std::optional<FindingNote> finding;
};

// Errors name the line and the cause. Every value that is named exists, and so does every operand that a step sets.
Result<IrGraphCase> read_ir_graph_case(const CaseDocument& document, std::string_view text);

std::string to_toml(const IrGraphCase& test);

}  // namespace lockstep
