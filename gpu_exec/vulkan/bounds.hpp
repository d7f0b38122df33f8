#pragma once

#include <vector>

#include "recompiler/spirv/interface.hpp"
#include "recompiler/support/result.hpp"

namespace lockstep::gpu {

// BadInput unless all that the interface names lies within the inputs, of which there is at least one. Checked here as
// well as by the layer, because this decides which of our own bytes the driver touches.
Status check_bounds(const spirv::Interface& interface, const std::vector<spirv::Buffers>& inputs);

}  // namespace lockstep::gpu
