#pragma once

#include <functional>

#include "lab/export/hardware_probe.hpp"

namespace lockstep::exporting {

struct Trial {
  bool passed = false;                      // the subject fails on the probe as it does on the case
  std::optional<std::size_t> wrong_result;  // one that it gets wrong
};
using ProbeTest = std::function<Trial(const HardwareProbe& probe, const Results& expected)>;

// Whether the program is a probe of `lockstep rows`, or in the reducer's frame.
bool has_body(const ProgramCase& program, const interp::Options& options);

// The first probe that passes the test, among those whose results on the interpreter are the program's own. It is the
// last that the test passed. The error says why there is none.
Result<HardwareProbe> find_probe(const ProgramCase& program, const ProbeTest& test, const interp::Options& options);

// The instructions between prologue and epilogue; all, if the program has neither.
Words own_code(const ProgramCase& program, const interp::Options& options);

}  // namespace lockstep::exporting
