#pragma once

#include <string>

#include "fuzz/reduce/listing.hpp"
#include "oracles/verdict.hpp"

namespace lockstep::fuzz::shrink {

// What signatures call this opcode. Several spellings of one operation have the same name.
std::string operation_of(const rdna::OpcodeInfo& row);

// The kind of failure, and what is essential in the reduced code or in the diagnostic. `body` may be empty.
std::string signature_of(const Verdict& verdict, const Listing& body);

}  // namespace lockstep::fuzz::shrink
