#pragma once

#include <string>
#include <string_view>

#include "oracles/case/program_case.hpp"

// Cases as TOML; docs/case-files.md has the format.
namespace lockstep {

class CaseDocument;

// Errors name the line and the cause. The shader has passed validate().
Result<ProgramCase> parse_program_case(std::string_view text);
Result<ProgramCase> read_program_case(const CaseDocument& document, std::string_view text);

// Errors also name the file. A case without a name takes the file's.
Result<ProgramCase> load_program_case(const std::string& path);

std::string to_toml(const ProgramCase& program);

}  // namespace lockstep
