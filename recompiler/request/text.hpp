#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "recompiler/request/request.hpp"

// Requests as they travel: a line of base64, in a file of its own or somewhere in a log.
namespace lockstep::request {

// As AnyPS5 writes it: one line, with no line end.
std::string to_text(const Request& request);

struct Found {
  std::vector<Request> requests;     // at least one, and each only once
  std::vector<std::string> skipped;  // why others could not be read, with their lines
};

// Takes text in any encoding that editors and shells save, with lines that may be wrapped, indented or quoted with ">".
// It also takes the decoded bytes of one request.
Result<Found> find_requests(std::span<const std::uint8_t> file);

// Whether find_requests() would see the start of one.
bool mentions_request(std::span<const std::uint8_t> file);

}  // namespace lockstep::request
