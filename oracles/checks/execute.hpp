#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gpu_exec/host.hpp"
#include "oracles/case/program_case.hpp"
#include "oracles/interpreter/interpreter.hpp"
#include "oracles/subjects/subject.hpp"
#include "oracles/verdict.hpp"

namespace lockstep {

struct ExecutionOptions {
  std::optional<Target> target;  // the host's own, if not given
  bool validate = true;          // a module that misbehaves is validated regardless
};

struct Execution {
  std::optional<Verdict> failure;  // what it means that there is no result
  Words module;
  std::vector<Memory> memories;  // one for each input
};

// Takes a program that is known to end through the subject and the host.
Execution compile_and_execute(const Shader& shader, std::vector<Memory> inputs, Subject& subject, Host& host,
                              const ExecutionOptions& options = {});

// A mismatch, if spirv-val refuses the module.
std::optional<Verdict> invalidity(const Words& module);

// Why the host's answer for this run could not be believed, if its silent loop cap is within reach.
std::optional<std::string> loop_cap_in_reach(const Host& host, const interp::Outcome& truth);

}  // namespace lockstep
