#pragma once

#include <string>
#include <string_view>

#include "corpora/piglit/outcome.hpp"
#include "gpu_exec/host.hpp"

namespace lockstep::piglit {

// Performs the text of a .shader_test file. It passes only if every command ran and every probe held.
Outcome run_shader_test(std::string_view text, Host& host, const std::string& spirv_cache);

}  // namespace lockstep::piglit
