#pragma once

#include <cstdint>
#include <span>

#include "recompiler/support/result.hpp"

namespace lockstep {

// Whether every path from the entry holds only instructions and stays inside the code. A run sees one path and a
// compiler all of them, so this tells a fair refusal from a wrong one.
Status check_well_formed(std::span<const std::uint32_t> code);

}  // namespace lockstep
