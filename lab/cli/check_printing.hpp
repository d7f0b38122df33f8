#pragma once

#include <string>
#include <vector>

#include "lab/check/report.hpp"

// What `check` and `fuzz` print alike.
namespace lockstep::cli {

std::string explanation_and_listing(const std::string& explanation, const std::string& listing);

std::string counts_table(const std::vector<lab::CheckRow>& rows);

}  // namespace lockstep::cli
