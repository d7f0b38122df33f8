#pragma once

#include <string>

#include "lab/check/probing.hpp"

// All that probing learned, for `lockstep probe`.
namespace lockstep::lab {

std::string listing_text(const Probed& probed);
std::string listing_json(const Probed& probed, const CheckOptions& options);

}  // namespace lockstep::lab
