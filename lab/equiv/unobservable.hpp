#pragma once

#include <string>
#include <vector>

#include "lab/equiv/block_hashes.hpp"

namespace lockstep::equiv {

// One line for each difference in what the modules ask of their client or allow to their compiler. The lines hold
// binding, location and enumerant numbers, but no names or constants.
std::vector<std::string> find_unobservable_differences(const Side& a, const Side& b);

}  // namespace lockstep::equiv
