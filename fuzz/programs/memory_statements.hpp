#pragma once

#include "fuzz/programs/draft.hpp"

namespace lockstep::fuzz {

// Of one element in memory.
std::uint32_t access_bytes(const rdna::OpcodeInfo& row);

// A load, store or atomic of any family, in a random addressing form. It races with nothing and stays in mapped memory.
void add_memory_access(Draft& draft, const rdna::OpcodeInfo& row);

}  // namespace lockstep::fuzz
