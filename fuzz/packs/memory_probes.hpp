#pragma once

#include "fuzz/packs/packed_probe.hpp"

// A lane's memory is its own row of the input, and its LDS the 16 bytes at the same offset. So nothing races, no
// address is a constant, and the wrapper's registers do for an address.
namespace lockstep::fuzz {

inline constexpr std::uint32_t scalar_table_bytes = 128;  // behind the rows

bool has_memory_probe(const rdna::OpcodeInfo& row);
PackedProbe memory_probe(Choices& choices, const rdna::OpcodeInfo& row, const ProbeSetting& setting, Shape shape);

// Lanes pass a word through LDS: across the group with barriers, or within a wave without.
PackedProbe exchange_probe(Choices& choices, const ProbeSetting& setting, bool with_barriers);

}  // namespace lockstep::fuzz
