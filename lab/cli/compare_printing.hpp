#pragma once

#include "lab/compare/report.hpp"

namespace lockstep::cli {

struct ComparePrinting {
  bool all_rows = false;
  bool details = false;
};

void print_comparison(const compare::Report& report, const ComparePrinting& printing);

}  // namespace lockstep::cli
