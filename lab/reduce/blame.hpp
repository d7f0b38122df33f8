#pragma once

#include <string>
#include <vector>

#include "gpu_exec/process/child.hpp"
#include "lab/check/options.hpp"
#include "oracles/case/program_case.hpp"

// Who is at fault for a program that fails check_execution(). Every run is made in a child process.
namespace lockstep::lab {

enum class Culprit : std::uint8_t { Recompiler, Driver, Runner, Interpreter, Unknown };

struct Blame {
  Culprit culprit = Culprit::Unknown;
  std::string evidence;  // what the machine and the driver said

  // These are for our own recompiler.
  std::string pass;                // the first that goes wrong, or empty
  std::string pass_evidence;       // how it was found
  std::vector<std::string> cures;  // the pairs whose old form makes the case pass
};

// The program's finding note names its target.
Blame assign_blame(const ProgramCase& program, const CheckOptions& options, const process::Limits& limits);

}  // namespace lockstep::lab
