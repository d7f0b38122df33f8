#include "oracles/checks/execute.hpp"

#include <algorithm>

#include "gpu_exec/vulkan_host.hpp"
#include "oracles/checks/loop_cap.hpp"
#include "oracles/checks/well_formed.hpp"
#include "oracles/machine/haste.hpp"
#include "oracles/machine/width.hpp"
#include "oracles/subjects/outside_subject.hpp"
#include "oracles/subjects/runner_subject.hpp"
#include "recompiler/spirv/tools.hpp"

namespace lockstep {
namespace {

// A driver may spend the whole time limit on compiling a module larger than this.
constexpr std::size_t quickly_compiled_words = 100'000;

Verdict unfinished(const RunResult& run, const CompiledShader& compiled, const Host& host) {
  const std::string reason = host.name() + ": " + run.reason;
  switch (run.status) {
    case RunStatus::Unsupported: return Verdict::unsupported(reason);
    case RunStatus::Rejected: return Verdict::mismatch("rejected-module", reason);
    case RunStatus::Undefined: return Verdict::mismatch("undefined-behaviour", reason);
    case RunStatus::TimedOut:
      // A host with a loop cap leaves every loop, so there the time went into the driver.
      if (host.loop_cap() || compiled.module.size() > quickly_compiled_words) return Verdict::inconclusive(reason);
      return Verdict::mismatch("hang", "the program ends, but the subject's module does not: " + reason);
    default: return Verdict::inconclusive("the host failed, which says nothing about the subject: " + reason);
  }
}

// Ample for a dispatcher loop, for retries of an exchange by 1,024 lanes, and for loops over lanes or LDS.
std::uint64_t most_turns(std::uint64_t control_steps) { return 4096 + 16 * control_steps; }

// Each turn of a loop takes a guest branch or barrier.
std::optional<Verdict> capped(const Host& host, const Words& words, std::uint64_t control_steps) {
  if (!loop_cap_in_reach(host, words, control_steps)) return std::nullopt;
  if (auto invalid = invalidity(words)) return invalid;
  return Verdict::inconclusive(
      fmt::format("{} silently leaves loops after {} iterations, and this run of {} branches could reach that",
                  host.name(), host.loop_cap().value_or(0), control_steps));
}

void read_back(const spirv::Buffers& buffers, const CompiledShader& compiled, Memory& memory) {
  for (std::size_t region = 0; region < memory.size(); ++region) {
    const Placement& at = compiled.placements[region];
    std::copy_n(buffers[at.buffer].data() + at.offset, memory[region].size(), memory[region].data());
  }
}

spirv::Buffers stage(const Memory& memory, const CompiledShader& compiled, const spirv::Buffers& starts) {
  spirv::Buffers buffers;
  for (const std::uint64_t size : compiled.buffer_sizes) buffers.emplace_back(size);
  for (std::size_t buffer = 0; buffer < starts.size(); ++buffer)
    std::ranges::copy(starts[buffer], buffers[buffer].data());
  for (std::size_t region = 0; region < memory.size(); ++region) {
    const Placement& at = compiled.placements[region];
    std::ranges::copy(memory[region], buffers[at.buffer].data() + at.offset);
  }
  return buffers;
}

// The machine takes on the width that the module needs. A driver is asked for the nearest to its own, and may refuse.
Host& suit_width(OutsideModule& module, Host& host) {
  if (Host* const suited = machine::with_width(host, module.least_width, module.most_width)) return *suited;
  const auto* const driver = dynamic_cast<const gpu::VulkanHost*>(&host);
  const std::uint32_t own = driver != nullptr ? driver->profile().subgroup_size : 1;
  if (module.least_width != 0 || module.most_width != OutsideModule{}.most_width) {
    module.compiled.interface.subgroup_size = std::clamp(own, module.least_width, module.most_width);
  }
  return host;
}

Execution execute(CompiledShader compiled, const spirv::Buffers& starts, std::vector<Memory> inputs,
                  std::uint64_t control_steps, Host& host, const ExecutionOptions& options) {
  if (options.validate) {
    if (auto invalid = invalidity(compiled.module)) return {std::move(invalid)};
  }
  if (auto verdict = capped(host, compiled.module, control_steps)) return {std::move(verdict)};

  std::vector<spirv::Buffers> staged;
  for (const Memory& memory : inputs) staged.push_back(stage(memory, compiled, starts));
  const RunResult run =
      machine::run_expecting(host, most_turns(control_steps), compiled.module, compiled.interface, std::move(staged));
  if (run.status != RunStatus::Finished) {
    const std::optional<Verdict> invalid = options.validate ? std::nullopt : invalidity(compiled.module);
    return {invalid.value_or(unfinished(run, compiled, host))};
  }
  for (std::size_t input = 0; input < inputs.size(); ++input) read_back(run.outputs[input], compiled, inputs[input]);
  return {std::nullopt, std::move(compiled.module), std::move(inputs)};
}

Execution execute_on_runner(const Shader& shader, const std::vector<Memory>& inputs, std::uint64_t control_steps,
                            Runner& runner) {
  Execution all;
  for (const Memory& input : inputs) {
    RunnerResult one = runner.execute(shader, input, control_steps);
    if (one.failure) return {std::move(one.failure)};
    all.memories.push_back(std::move(one.memory));
  }
  return all;
}

}  // namespace

Verdict verdict_of_refusal(const Shader& shader, const Error& error) {
  if (auto misbehaviour = verdict_of_misbehaviour(error)) return std::move(*misbehaviour);
  if (is_runaway(error)) return Verdict::mismatch("compile-work", error.message);
  switch (error.kind) {
    case ErrorKind::Unsupported: return Verdict::unsupported("the subject does not implement " + error.message);
    case ErrorKind::Environment: return Verdict::inconclusive(error.message);
    case ErrorKind::OutOfMemory: return Verdict::mismatch("out-of-memory", "the subject ran out of memory");
    case ErrorKind::BadInput:
      if (!check_well_formed(shader.code)) return Verdict::unsupported("the subject refuses it: " + error.message);
      return Verdict::mismatch("refused", "the subject refuses a well-formed program: " + error.message);
    default: return Verdict::mismatch("compile-error", "the subject failed: " + error.message);
  }
}

spirv::Buffers place_regions(const Memory& memory, const CompiledShader& compiled) {
  return stage(memory, compiled, {});
}

std::optional<Verdict> invalidity(const Words& module) {
  const Status valid = spirv::validate(module);
  if (valid) return std::nullopt;
  return Verdict::mismatch("invalid-module", "the subject's SPIR-V is invalid: " + valid.error().message);
}

Execution compile_and_execute(const Shader& shader, std::vector<Memory> inputs, std::uint64_t control_steps,
                              Subject& subject, Host& host, const ExecutionOptions& options) {
  if (auto* const runner = dynamic_cast<Runner*>(&subject))
    return execute_on_runner(shader, inputs, control_steps, *runner);
  const Target target = options.target.value_or(host.target());
  auto* const outside = dynamic_cast<OutsideSubject*>(&subject);
  if (outside == nullptr) {
    auto compiled = subject.compile(shader, target);
    if (!compiled) return {verdict_of_refusal(shader, compiled.error())};
    return execute(std::move(*compiled), {}, std::move(inputs), control_steps, host, options);
  }
  const auto compile_for = [&](std::vector<Memory> some) -> Execution {
    auto module = outside->compile_with(shader, target, some.empty() ? Memory{} : some.front());
    if (!module) return {verdict_of_refusal(shader, module.error())};
    Host& suited = suit_width(*module, host);
    return execute(std::move(module->compiled), module->starts, std::move(some), control_steps, suited, options);
  };
  if (!outside->reads_memory()) return compile_for(std::move(inputs));
  Execution all;
  for (Memory& input : inputs) {
    Execution one = compile_for({std::move(input)});
    if (one.failure) return one;
    all.module = std::move(one.module);
    all.memories.push_back(std::move(one.memories.front()));
  }
  return all;
}

}  // namespace lockstep
