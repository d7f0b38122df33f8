#pragma once

#include <span>

#include "corpora/piglit/opencl_script.hpp"
#include "oracles/case/program_case.hpp"

namespace lockstep::piglit {

// Does what an OpenCL runtime does to start the test's kernel. The first regions are the test's outputs, in order.
Result<ProgramCase> launch_opencl_test(const OpenClTest& test, std::span<const std::uint8_t> code_object);

}  // namespace lockstep::piglit
