#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "oracles/case/any_case.hpp"

namespace lockstep::lab {

inline constexpr std::uint32_t default_kernel_threads = 64;

// All that a file holds: a case, a module, the requests of a .req file or a log, or the kernels of a code object. A
// kernel becomes a private program of one workgroup, with a seeded buffer for each pointer argument and the count of
// threads in every other.
Result<std::vector<AnyCase>> load_any_file(const std::string& path, std::vector<std::string>& warnings,
                                           std::uint32_t kernel_threads = default_kernel_threads);

const std::string& name_of(const AnyCase& test);

}  // namespace lockstep::lab
