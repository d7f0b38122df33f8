#pragma once

#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "oracles/case/cfg_case.hpp"
#include "oracles/case/ir_graph_case.hpp"
#include "oracles/case/module_case.hpp"
#include "oracles/case/program_case.hpp"
#include "oracles/case/request_case.hpp"

namespace lockstep {

// A new kind needs a place here, `name` and `finding` members, a to_toml(), and a row in any_case.cpp.
using AnyCase = std::variant<ProgramCase, ModuleCase, CfgCase, IrGraphCase, RequestCase>;

// Errors name the line and the cause.
Result<AnyCase> parse_case(std::string_view text);

// Errors also name the file. A case without a name takes the file's. It may also be a .req file or a log that holds
// one request.
Result<AnyCase> load_case(const std::string& path);

// The same, with every request of a log. `warnings` learns what was skipped or not understood.
Result<std::vector<AnyCase>> load_cases(const std::string& path, std::vector<std::string>& warnings);

std::string case_text(const AnyCase& test);

}  // namespace lockstep
