#pragma once

#include "lab/equiv/evidence.hpp"
#include "lab/equiv/module_pair.hpp"

namespace lockstep::equiv {

// Runs one entry point on inputs until a value differs, there is little left to learn, or the budget is spent.
// `loaded` has the default setting. The budget grows with `words`, the share of both modules' size that is this entry
// point's.
void search(const Modules& modules, ModulePair loaded, std::uint64_t words, const Options& options, Evidence& evidence);

}  // namespace lockstep::equiv
