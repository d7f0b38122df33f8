#pragma once

#include "fuzz/choices.hpp"
#include "oracles/case/module_case.hpp"

namespace lockstep::fuzz {

// A valid Vulkan compute module that ends, does nothing undefined and leaves a checksum of what it computes, with
// several input sets. The interface has a value for every specialization constant, and never the default one.
ModuleCase generate_module(Choices& choices);

}  // namespace lockstep::fuzz
