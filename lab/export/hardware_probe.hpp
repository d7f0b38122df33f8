#pragma once

#include <optional>
#include <string>
#include <vector>

#include "oracles/case/probe.hpp"
#include "oracles/interpreter/interpreter.hpp"

namespace lockstep::exporting {

inline constexpr std::size_t most_results = 16;

// All that one call of AnyPS5's hw_oracle.py needs.
struct HardwareProbe {
  std::string body;
  std::vector<Row> rows;
  RowSettings settings;
  std::size_t outs = most_results;
  Words suspects;  // the finding's own instructions as the body has them, without what feeds and shows them
};

using Results = std::vector<Words>;  // for each row, from v10 on

struct ProbeTruth {
  Results results;
  // For each result: whether some row's is left open by hardware, or depends on where memory or the code lies.
  std::vector<bool> unsettled;
};

// The error says why the interpreter has no answer.
Result<ProbeTruth> run_on_interpreter(const HardwareProbe& probe, const interp::Options& options);

// Whether the code leaves the wrapper's registers alone, and names none that the kernel does not declare.
bool keeps_to_wrapper(const Words& body, unsigned wave_size);

// The arguments that hw_oracle.py and `lockstep rows` share, for files named body.s, rows.txt and extra.bin.
std::string oracle_arguments(const HardwareProbe& probe);

std::string rows_text(const HardwareProbe& probe);
// As both programs print them.
std::string results_text(const Results& results);

}  // namespace lockstep::exporting
