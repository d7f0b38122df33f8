#pragma once

#include <cstdint>

#include "fuzz/programs/draft.hpp"

namespace lockstep::fuzz {

// Leaves `work::slot_bytes * index + bytes` in a VGPR, which may be the index. At times it gets there by a detour,
// since recompilers reason about the low bits of an address from how it was made. It may use the second temporary.
void set_slot_offset(Draft& draft, rdna::Operand target, Source index, std::int64_t bytes);

}  // namespace lockstep::fuzz
