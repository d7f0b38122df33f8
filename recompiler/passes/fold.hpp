#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "recompiler/ir/value.hpp"

namespace lockstep::passes {

// The result of an integer or Bool operation whose (at most two) operands have these bits, if it is defined and is the
// same in every lane.
std::optional<std::uint64_t> fold(const ir::Value& value, std::array<std::uint64_t, 2> bits, std::uint32_t wave_size);

}  // namespace lockstep::passes
