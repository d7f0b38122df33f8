#include "oracles/machine/world/shader.hpp"

#include <algorithm>

#include "oracles/machine/load/load.hpp"
#include "oracles/machine/world/steps.hpp"

namespace lockstep::machine {

struct Shader::State {
  State(const spirv::Module& source, const MachineOptions& options) : module(source), executor(options) {}

  const spirv::Module& module;
  Executor executor;
  spirv::Interface interface;
  WorldLayout layout;
  Program program;
};

Result<Shader> Shader::load(const spirv::Module& module, const ShaderOptions& options) {
  const MachineOptions machine{.subgroup_size = options.subgroup_size, .profile = options.profile};
  LOCKSTEP_TRY(check_options(machine));
  auto state = std::make_unique<State>(module, machine);
  state->layout.entry_point = options.entry_point;
  state->interface.robust_buffers = true;  // so an index may pass the end of an array in a buffer
  for (const Specialization& given : options.specializations) {
    state->interface.spec_constants.push_back({given.id, given.bits, bytes_in_memory(given.type)});
  }
  LOCKSTEP_TRY(load_program(module, state->interface, machine, state->program, &state->layout));
  LOCKSTEP_TRY(state->executor.prepare_alone(state->program, state->interface));
  return Shader(std::move(state));
}

Shader::Shader(std::unique_ptr<State> state) : state_(std::move(state)) {}
Shader::Shader(Shader&&) noexcept = default;
Shader& Shader::operator=(Shader&&) noexcept = default;
Shader::~Shader() = default;

Stage Shader::stage() const { return state_->layout.stage; }
std::array<std::uint32_t, 3> Shader::local_size() const { return state_->program.local_size; }
const std::vector<Specialization>& Shader::specializations() const { return state_->layout.specializations; }
const std::vector<spirv::Id>& Shader::blocks() const { return state_->layout.labels; }

ShaderRun Shader::run(World& world, std::uint64_t fuel) {
  Executor& executor = state_->executor;
  if (const Status ready = executor.prepare_alone(state_->program, state_->interface); !ready) {
    return {.ending = Ending::Undefined, .reason = ready.error().message};
  }
  ShaderRun run;
  WorldSteps steps(state_->module, state_->layout, executor, world, run);
  std::array<std::uint32_t, 3> group{};
  std::array<std::uint32_t, 3> groups{1, 1, 1};
  for (std::uint32_t axis = 0; stage() == Stage::Compute && axis < group.size(); ++axis) {
    const auto read = [&](spv::BuiltIn built_in) {
      const Place place{Space::BuiltIn, 0, static_cast<std::uint32_t>(built_in), 0, 4ULL * axis};
      return static_cast<std::uint32_t>(steps.read(place, ScalarType::Int32));
    };
    group[axis] = std::min(read(spv::BuiltIn::WorkgroupId), nowhere - 1);
    groups[axis] = std::max(read(spv::BuiltIn::NumWorkgroups), group[axis] + 1);
  }
  fuel = std::min(fuel, Executor::most_fuel);
  try {
    executor.run_alone(groups, group, fuel, steps);
  } catch (const Stop& stop) {
    run.ending = stop.status == RunStatus::Undefined ? Ending::Undefined : Ending::OutOfFuel;
    run.reason = executor.explain(stop, state_->module);
  }
  for (const Stop& report : executor.reports().kept()) {
    run.doubts.push_back({report.kind, executor.explain(report, state_->module)});
  }
  run.effects = steps.effects();
  run.fuel_used = fuel - executor.fuel_left();
  return run;
}

}  // namespace lockstep::machine
