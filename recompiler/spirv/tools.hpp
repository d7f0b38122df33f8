#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "recompiler/options.hpp"
#include "recompiler/support/bytes.hpp"

// The one door to SPIRV-Tools, whose headers are heavy.
namespace lockstep::spirv {

// spirv-val, for the oldest Vulkan that takes the module's version and with its size limits raised to ours.
// An invalid module gives BadInput, with the validator's words.
Status validate(std::span<const std::uint32_t> module);

// Numeric ids are kept. The version is 1.3, unless a comment such as "; Version: 1.5" names another.
Result<Words> assemble(std::string_view text);
Result<std::string> disassemble(std::span<const std::uint32_t> module);

// Runs a list of spirv-opt passes. OptLevel::None returns the module untouched.
Result<Words> optimize(Words module, OptLevel level);

std::string tools_version();

}  // namespace lockstep::spirv
