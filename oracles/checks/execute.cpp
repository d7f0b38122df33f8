#include "oracles/checks/execute.hpp"

#include <algorithm>

#include "oracles/checks/loop_cap.hpp"
#include "oracles/checks/well_formed.hpp"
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

}  // namespace

Verdict verdict_of_refusal(const Shader& shader, const Error& error) {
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
  spirv::Buffers buffers;
  for (const std::uint64_t size : compiled.buffer_sizes) buffers.emplace_back(size);
  for (std::size_t region = 0; region < memory.size(); ++region) {
    const Placement& at = compiled.placements[region];
    std::ranges::copy(memory[region], buffers[at.buffer].data() + at.offset);
  }
  return buffers;
}

std::optional<Verdict> invalidity(const Words& module) {
  const Status valid = spirv::validate(module);
  if (valid) return std::nullopt;
  return Verdict::mismatch("invalid-module", "the subject's SPIR-V is invalid: " + valid.error().message);
}

Execution compile_and_execute(const Shader& shader, std::vector<Memory> inputs, std::uint64_t control_steps,
                              Subject& subject, Host& host, const ExecutionOptions& options) {
  auto compiled = subject.compile(shader, options.target.value_or(host.target()));
  if (!compiled) return {verdict_of_refusal(shader, compiled.error())};
  if (options.validate) {
    if (auto invalid = invalidity(compiled->module)) return {std::move(invalid)};
  }
  if (auto verdict = capped(host, compiled->module, control_steps)) return {std::move(verdict)};

  std::vector<spirv::Buffers> staged;
  for (const Memory& memory : inputs) staged.push_back(place_regions(memory, *compiled));
  const RunResult run = host.run(compiled->module, compiled->interface, std::move(staged));
  if (run.status != RunStatus::Finished) {
    const std::optional<Verdict> invalid = options.validate ? std::nullopt : invalidity(compiled->module);
    return {invalid.value_or(unfinished(run, *compiled, host))};
  }
  for (std::size_t input = 0; input < inputs.size(); ++input) read_back(run.outputs[input], *compiled, inputs[input]);
  return {std::nullopt, std::move(compiled->module), std::move(inputs)};
}

}  // namespace lockstep
