#pragma once

#include <string>

#include "fuzz/reduce/listing.hpp"
#include "oracles/verdict.hpp"

namespace lockstep::fuzz::shrink {

// The kind of failure, and what is essential in the reduced code or in the diagnostic. `body` may be empty.
std::string signature_of(const Verdict& verdict, const Listing& body);

}  // namespace lockstep::fuzz::shrink
