#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "oracles/case/program_case.hpp"
#include "recompiler/request/request.hpp"

namespace lockstep {

class CaseDocument;

// A request of any stage, from a case file, a .req file or a log.
struct RequestCase {
  std::string name;
  std::string description;
  request::Request request;
  std::optional<FindingNote> finding;
  bool is_private = false;
};

// Errors name the line and the cause.
Result<RequestCase> read_request_case(const CaseDocument& document, std::string_view text);

std::string to_toml(const RequestCase& test);

}  // namespace lockstep
