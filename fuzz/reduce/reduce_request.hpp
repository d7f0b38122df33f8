#pragma once

#include <string>
#include <vector>

#include "fuzz/reduce/reduce.hpp"
#include "recompiler/request/request.hpp"

namespace lockstep::fuzz {

using RequestCheck = std::function<Verdict(const request::Request&)>;

// A request of any stage and version, which is never run. Besides code, it loses all else that the failure does not
// need: memory, user data, the header, addresses, linked programs and the description of the host.
Result<Reduced<request::Request>> reduce_request(const request::Request& request, const RequestCheck& check,
                                                 const ReduceOptions& options = {});

// All that `reduced` holds beyond a fresh request of its stage, as counts that show nothing of the contents.
std::vector<std::string> what_is_left(const request::Request& original, const request::Request& reduced);

// What every field is compared with and reset to.
request::Request blank_like(const request::Request& request);

}  // namespace lockstep::fuzz
