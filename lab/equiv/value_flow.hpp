#pragma once

#include <vector>

#include "lab/equiv/live_code.hpp"

namespace lockstep::equiv {

// In the order of the blocks, the instructions from which data or control flows to an output, a discard, or a write
// to a buffer or an image. A variable counts as a whole, and any store to it as reaching any load.
std::vector<spirv::Handle> instructions_reaching_outputs(const spirv::Module& module, const LiveCode& code);

// By handle, whether data flows to the instruction from one of `sources`, by the same rules.
std::vector<bool> instructions_fed_by(const spirv::Module& module, const LiveCode& code,
                                      const std::vector<spirv::Handle>& sources);

}  // namespace lockstep::equiv
