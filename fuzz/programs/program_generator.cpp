// A generated program loads a few words for each thread, gives every data register a value, runs the body, and stores
// two checksums and its last results. Memory instructions are few because they are what a driver compiles slowest.

#include "fuzz/program_generator.hpp"

#include <algorithm>

#include "fuzz/programs/control_flow.hpp"
#include "fuzz/programs/frame.hpp"

namespace lockstep::fuzz {

ProgramCase generate_program(Choices& choices, const Repertoire& allowed) {
  const Plan plan = make_plan(choices, allowed);
  constexpr std::uint32_t wanted_lane_inputs = 256;
  const std::uint32_t threads = plan.thread_count();
  return generate_program(choices, plan,
                          std::clamp((wanted_lane_inputs + threads - 1) / threads, threads > 512 ? 1U : 2U, 8U));
}

ProgramCase generate_program(Choices& choices, const Plan& plan, std::uint32_t input_sets) {
  Draft draft(choices, plan);
  add_prologue(draft);
  ControlFlow(draft).add_program();
  ProgramCase program = empty_case(plan);
  program.shader.code = draft.code.take();

  constexpr std::uint32_t edge_odds[] = {16, 2, 5, 1};
  const std::uint64_t seed = choices.wide();
  for (std::uint32_t set = 0; set < input_sets; ++set) {
    program.inputs.push_back(make_input_set(mix(seed + set), plan, edge_odds[set % std::size(edge_odds)]));
  }
  return program;
}

}  // namespace lockstep::fuzz
