#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "recompiler/options.hpp"
#include "recompiler/support/bytes.hpp"

// The one door to SPIRV-Tools, whose headers are heavy.
namespace lockstep::spirv {

// Vulkan is the oldest that takes the module's version. AnyClient leaves out what depends on the API or the device.
enum class ValidFor : std::uint8_t { Vulkan, AnyClient };

// spirv-val, with its size limits raised to ours. An invalid module gives BadInput, with the validator's words.
Status validate(std::span<const std::uint32_t> module, ValidFor client = ValidFor::Vulkan);

// Numeric ids are kept. The version is 1.3, unless a comment such as "; Version: 1.5" names another.
Result<Words> assemble(std::string_view text);
Result<std::string> disassemble(std::span<const std::uint32_t> module);

// For each call of optimize(), the passes that SPIRV-Tools says it was given.
struct OptimizerLog {
  std::vector<std::vector<std::string>> runs;
};

// Runs one of the lists of pass_lists.hpp on a valid module, and keeps its bindings, its interface and its
// specialization constants. OptLevel::None returns the module untouched.
Result<Words> optimize(Words module, OptLevel level, const Switches& switches = {}, OptimizerLog* log = nullptr);

std::string tools_version();

}  // namespace lockstep::spirv
