#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gpu_exec/host.hpp"
#include "oracles/case/program_case.hpp"
#include "oracles/subjects/subject.hpp"
#include "oracles/verdict.hpp"

namespace lockstep {

struct ExecutionOptions {
  std::optional<Target> target;  // the host's own, if not given
  bool validate = true;          // a module that misbehaves is validated regardless
};

struct Execution {
  std::optional<Verdict> failure;  // what it means that there is no result
  Words module;                    // empty for a runner
  std::vector<Memory> memories;    // one for each input
};

// Takes a program that is known to end through the subject and the host. `control_steps` is the
// largest that the interpreter counted on these inputs.
Execution compile_and_execute(const Shader& shader, std::vector<Memory> inputs, std::uint64_t control_steps,
                              Subject& subject, Host& host, const ExecutionOptions& options = {});

// What it means that the subject gave this error for the shader.
Verdict verdict_of_refusal(const Shader& shader, const Error& error);

// The buffers that the module starts with.
spirv::Buffers place_regions(const Memory& memory, const CompiledShader& compiled);

// A mismatch, if spirv-val refuses the module.
std::optional<Verdict> invalidity(const Words& module);

}  // namespace lockstep
