#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "recompiler/options.hpp"
#include "recompiler/spirv/module.hpp"

// Which passes of SPIRV-Tools each OptLevel stands for.
namespace lockstep::spirv {

// Passes as spirv-opt's flags name them, without the dashes.
using PassList = std::vector<std::string>;

inline constexpr std::string_view dead_code_pass = "eliminate-dead-code-aggressive";

// An aggregate with more elements stays in memory, since splitting it costs time and code for each.
inline constexpr std::uint32_t scalar_replacement_cap = 64;

// Cleans up without inlining. Both lists leave out the passes that fold constants if the module has 8- or 16-bit types
// for storage only, because a constant of such a type is invalid. They do so too if it has a signed minimum, maximum,
// clamp or conversion to float of an unsigned type, which SPIRV-Tools 2023.1 folds as unsigned, or a null array or
// struct, on which its folding can crash.
PassList default_list(std::span<const std::uint32_t> module, const Switches& switches);

// `performance` is the library's own list, that of spirv-opt -O. It keeps its own limit on scalar replacement, except
// for modules with storage-only types, which get the cap.
PassList full_list(std::span<const std::uint32_t> module, const Switches& switches, PassList performance);

// Some passes go wrong on shapes that earlier passes may make or remove, so the module is tested when their turn comes,
// and the pass is left out if the test is true. Null for any other pass.
using HazardTest = bool (*)(const Module& module);
HazardTest hazard_test_for(std::string_view pass);

}  // namespace lockstep::spirv
