#include <algorithm>

#include "fuzz/entries/entries.hpp"
#include "fuzz/large_programs.hpp"
#include "fuzz/module_generator.hpp"
#include "fuzz/mutators/mutants.hpp"
#include "fuzz/mutators/mutate.hpp"
#include "fuzz/program_generator.hpp"
#include "oracles/case/case_file.hpp"
#include "oracles/checks/compile_cost.hpp"
#include "oracles/checks/compiles.hpp"
#include "oracles/checks/execution.hpp"
#include "oracles/checks/hosts_agree.hpp"
#include "oracles/checks/out_of_memory.hpp"
#include "oracles/checks/sound_ir.hpp"
#include "oracles/requests/request_program.hpp"

namespace lockstep::fuzz {
namespace {

// A mutant that does not end should cost little.
constexpr interp::Options short_run{.fuel = 5000};

Host& machine_host() {
  static const std::unique_ptr<Host> host = *machine::open_machine({});
  return *host;
}

EntryResult noted(ProgramCase program, std::string_view check, Verdict verdict,
                  std::optional<std::uint64_t> failing_allocation = {}) {
  if (!verdict.is_mismatch()) return {std::move(verdict)};
  program.finding = {std::string{check}, verdict.signature, "builtin", machine_host().target().name,
                     failing_allocation};
  return {std::move(verdict), to_toml(program)};
}

EntryResult execute(ProgramCase program, const interp::Options& options = {}) {
  Verdict verdict = check_execution(program, run_truth(program, options), *builtin_subject(), machine_host());
  return noted(std::move(program), "execution", std::move(verdict));
}

struct HostsAlike {
  std::unique_ptr<Host> machine;
  std::unique_ptr<gpu::VulkanHost> driver;
};

Result<HostsAlike> open_hosts() {
  HostsAlike hosts;
  LOCKSTEP_ASSIGN(hosts.driver, gpu::open_vulkan({}));
  LOCKSTEP_ASSIGN(const machine::MachineOptions alike, machine_options_for(hosts.driver->profile()));
  LOCKSTEP_ASSIGN(hosts.machine, machine::open_machine(alike));
  return hosts;
}

}  // namespace

EntryResult execution_entry(Input bytes) {
  Choices choices{bytes};
  return execute(generate_program(choices));
}

EntryResult sweep_entry(Input bytes) {
  Choices choices{bytes};
  return execute(generate_any_sweep(choices));
}

// The first bytes choose the changes, so that the engine can vary them and keep the program.
EntryResult mutated_program_entry(Input bytes) {
  const std::size_t split = std::min<std::size_t>(bytes.size(), 64);
  Choices changes{bytes.first(split)};
  Choices choices{bytes.subspan(split)};
  return execute(mutate(generate_program(choices), changes), short_run);
}

// The check's time grows with the square of a program's size, so only a few choices are used.
EntryResult out_of_memory_entry(Input bytes) {
  Choices choices{bytes.first(std::min<std::size_t>(bytes.size(), 96))};
  const ProgramCase program = generate_program(choices);
  const CompileOptions options{.target = machine_host().target()};
  OutOfMemoryResult result = check_out_of_memory([&] { return compile(program.shader, options); });
  return noted(program, "out-of-memory", std::move(result.verdict), result.failing_allocation);
}

// The two checks that watch each stage of a compile. Large programs are slow, so they get the smaller share.
EntryResult compile_stages_entry(Input bytes) {
  Choices choices{bytes};
  const CompileOptions options{.target = machine_host().target()};
  if (choices.one_in(4)) {
    const ProgramCase program = generate_large_program(choices);
    return noted(program, cost_check, check_compile_cost(program.shader, options));
  }
  const ProgramCase program = generate_program(choices);
  return noted(program, sound_ir_check, check_sound_ir(program.shader, options));
}

EntryResult hosts_entry(Input bytes) {
  static const Result<HostsAlike> hosts = open_hosts();
  if (!hosts) return {Verdict::unsupported(hosts.error().message)};
  Choices choices{bytes};
  const ModuleCase test = generate_module(choices);
  const Verdict verdict = check_hosts_agree(test, *hosts->machine, *hosts->driver);
  return {verdict, verdict.is_mismatch() ? to_toml(test) : ""};
}

EntryResult request_entry(Input bytes) {
  const Result<request::Request> request = request::parse(bytes);
  if (!request) return {Verdict::unsupported(request.error().message)};
  if (!std::ranges::equal(request::serialize(*request), bytes)) {
    return {Verdict::mismatch("round-trip", "the request is not written back as it was read")};
  }
  const Result<Shader> shader = mapped_shader(*request);
  if (!shader) return {Verdict::unsupported(shader.error().message)};
  const ProgramCase program{.shader = *shader, .inputs = {{.contents = std::vector<Contents>(shader->regions.size())}}};
  return noted(program, compiles_check, check_compiles(*shader, *builtin_subject(), machine_host().target()).verdict);
}

EntryResult request_execution_entry(Input bytes) {
  Result<request::Request> request = request::parse(bytes);
  if (!request) return {Verdict::unsupported(request.error().message)};
  Result<ProgramCase> program = to_program({.request = std::move(*request)}, short_run);
  if (!program) return {Verdict::unsupported(program.error().message)};
  return execute(std::move(*program), short_run);
}

Bytes mutate_request_bytes(Input bytes, std::uint64_t seed, Input donor) {
  Choices choices{seed};
  Result<request::Request> request = request::parse(bytes);
  if (!request) {
    // Its memory would fill the engine's limit on length, and is made up again for a run.
    request::Request fresh = generate_request(choices);
    fresh.memory.clear();
    return request::serialize(fresh);
  }
  const Result<request::Request> other = request::parse(donor);
  return request::serialize(mutate(std::move(*request), choices, other ? other->program.code : Words{}));
}

}  // namespace lockstep::fuzz
