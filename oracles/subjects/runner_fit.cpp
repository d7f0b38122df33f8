// Whether a result depends on addresses, or on the width of a wave, is found by trying: the interpreter runs the
// program again with that changed.
#include "oracles/subjects/runner_fit.hpp"

#include <algorithm>
#include <vector>

#include "oracles/case/probe.hpp"
#include "oracles/interpreter/narrow_waves.hpp"
#include "recompiler/rdna/code_object_writer.hpp"
#include "recompiler/rdna/codec.hpp"
#include "recompiler/rdna/register_fields.hpp"

namespace lockstep {
namespace {

namespace operand = rdna::operand;

// Like a host's pointers, and unlike a case's in every byte that alignment leaves free.
constexpr ProbeAddresses other_addresses{.code = 0x7e4c'a5d9'3100, .data = 0x7f35'9ab6'd000};

Status check_launch(const Launch& launch) {
  if (launch.group_count() != 1) return unsupported("it has {} workgroups, not one", launch.group_count());
  if (launch.threads_per_group() != launch.threads[0] || launch.threads[0] % launch.wave_size != 0) {
    return unsupported("its threads are not whole waves along x");
  }
  if (launch.scratch_bytes != 0) return unsupported("it needs scratch memory");
  if (launch.user_sgprs.size() == 2) return {};
  return unsupported("it has {} user SGPRs, not the two that point at the arguments", launch.user_sgprs.size());
}

Status check_registers(const Shader& shader) {
  unsigned vgprs = 0;
  unsigned sgprs = 0;
  for (rdna::Instruction& instruction : rdna::instructions_in(shader.code)) {
    for_each_register_field(instruction, shader.launch.wave_size, [&](rdna::Operand& first, unsigned count, bool) {
      if (first >= operand::first_vgpr) vgprs = std::max(vgprs, first + count - operand::first_vgpr);
      if (first < operand::sgpr_count) sgprs = std::max(sgprs, first + count);
    });
  }
  if (vgprs > rdna::probe_vgprs) return unsupported("it uses {} VGPRs, of {}", vgprs, rdna::probe_vgprs);
  if (sgprs > rdna::probe_sgprs) return unsupported("it uses {} SGPRs, of {}", sgprs, rdna::probe_sgprs);
  return {};
}

Status find_regions(const Shader& shader, const Memory& memory, RunnerCall& call) {
  const std::vector<Region>& regions = shader.regions;
  const auto starting_at = [&](std::uint64_t address) {
    return static_cast<std::size_t>(std::ranges::find(regions, address, &Region::address) - regions.begin());
  };
  const std::size_t arguments = starting_at(load<std::uint64_t>(to_bytes(shader.launch.user_sgprs), 0));
  if (arguments == regions.size() || regions[arguments].size < 16) {
    return unsupported("s[0:1] do not point at a region of two addresses");
  }
  call.input = starting_at(load<std::uint64_t>(memory[arguments], 0));
  call.output = starting_at(load<std::uint64_t>(memory[arguments], 8));
  if (call.input == regions.size() || call.output == regions.size() || call.input == call.output) {
    return unsupported("its two arguments are not the addresses of an input and an output region");
  }
  const std::uint64_t threads = shader.launch.threads[0];
  if (regions[call.input].size < threads * sizeof(Row) || regions[call.output].size != threads * probe_output_bytes) {
    return unsupported("its regions do not have 16 bytes of input and 64 of output for each thread");
  }
  return {};
}

// Whether every bit that the truth defines is the same, and defined too.
bool gives_the_same(const RunnerCall& call, const Bytes& bytes, const Words& open) {
  const Words wanted = to_words(call.outcome.memory[call.output]);
  const Words given = to_words(bytes);
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    if ((((wanted[i] ^ given[i]) | open[i]) & ~call.outcome.open[call.output][i]) != 0) return false;
  }
  return true;
}

// The input may serve as work memory, but only the output comes back.
Status check_results_are_output(const Shader& shader, const Memory& memory, const RunnerCall& call) {
  const bool has_output = call.outcome.memory[call.output] != memory[call.output];
  for (std::size_t region = 0; region < memory.size(); ++region) {
    const bool may_change = region == call.output || (region == call.input && has_output);
    if (!may_change && call.outcome.memory[region] != memory[region]) {
      return unsupported("it leaves results in {}, and a runner gives back only the output",
                         shader.regions[region].name);
    }
  }
  return {};
}

Status check_elsewhere(const Shader& shader, const Memory& memory, const RunnerCall& call) {
  const auto moved = probe_from_code(shader.code, shader.launch, memory[call.input], other_addresses);
  if (!moved) return unsupported("{}", moved.error().message);
  const interp::Outcome outcome =
      interp::run(moved->shader, initial_memory(moved->shader, moved->inputs.front()), call.options);
  if (outcome.ending == interp::Ending::Finished &&
      gives_the_same(call, outcome.memory[probe_output_region], outcome.open[probe_output_region])) {
    return {};
  }
  return unsupported("its results depend on addresses, on a further region, or on an output that is not 0xEE at first");
}

Result<RunnerCall> fit(const Shader& shader, const Memory& memory, std::uint64_t control_steps) {
  RunnerCall call;
  LOCKSTEP_TRY(check_launch(shader.launch));
  LOCKSTEP_TRY(find_regions(shader, memory, call));
  LOCKSTEP_TRY(check_registers(shader));
  call.options.fuel = std::max(call.options.fuel, (control_steps + 1) * shader.code.size());
  call.outcome = interp::run(shader, memory, call.options);
  if (call.outcome.ending != interp::Ending::Finished) return unsupported("{}", call.outcome.reason);
  LOCKSTEP_TRY(check_results_are_output(shader, memory, call));
  LOCKSTEP_TRY(check_elsewhere(shader, memory, call));
  return call;
}

}  // namespace

Result<RunnerCall> fit_to_runner(const Shader& shader, const Memory& memory, std::uint64_t control_steps) {
  Result<RunnerCall> call = fit(shader, memory, control_steps);
  if (!call) return call.error().within("the case does not keep to the runner's wrapper");
  return call;
}

bool crosses_lanes(const rdna::Instruction& instruction) {
  if (instruction.extension == rdna::Extension::Dpp16 || instruction.extension == rdna::Extension::Dpp8) return true;
  constexpr std::string_view parts[] = {"lane",   "permute",   "swizzle",    "mbcnt",
                                        "addtid", "ds_append", "ds_consume", "subvector"};
  const std::string_view mnemonic = rdna::info(instruction.opcode).mnemonic;
  return std::ranges::any_of(parts, [&](std::string_view part) { return mnemonic.find(part) != mnemonic.npos; });
}

std::optional<std::string> needs_wider_subgroups(const Shader& shader, const Memory& memory, const RunnerCall& call,
                                                 std::uint32_t width) {
  if (width >= shader.launch.wave_size) return std::nullopt;
  for (const rdna::Instruction& instruction : rdna::instructions_in(shader.code)) {
    if (!crosses_lanes(instruction)) continue;
    return fmt::format("it has {}{}", rdna::info(instruction.opcode).mnemonic,
                       instruction.extension != rdna::Extension::None ? " with DPP" : "");
  }
  const auto narrow = interp::run_on_narrow_waves(shader, memory, width, call.output, call.options);
  if (narrow && gives_the_same(call, narrow->bytes, narrow->open)) return std::nullopt;
  return "its lanes meet in a lane mask, a branch, or memory without a barrier";
}

}  // namespace lockstep
