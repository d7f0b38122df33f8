#include "fuzz/mutators/mutants.hpp"

#include "fuzz/cfg_program.hpp"
#include "fuzz/float_programs.hpp"
#include "fuzz/mutators/mutate.hpp"
#include "fuzz/program_generator.hpp"
#include "fuzz/sweeps/sweep.hpp"
#include "oracles/requests/request_program.hpp"

namespace lockstep::fuzz {
namespace {

RequestCase draw_seed(std::span<const RequestCase> seeds, bool generated, Choices& choices) {
  if (seeds.empty() || (generated && choices.one_in(2))) return {.request = generate_request(choices)};
  return choices.pick(seeds);
}

}  // namespace

ProgramCase generate_any_sweep(Choices& choices) {
  static const std::vector<rdna::Opcode> opcodes = *swept_opcodes();
  const rdna::Opcode opcode = choices.pick(opcodes);
  return generate_sweep(choices, opcode).program;
}

request::Request generate_request(Choices& choices) {
  const auto any_program = +[](Choices& source) { return generate_program(source); };
  const auto generate = choices.pick(
      {any_program, any_program, generate_any_sweep, generate_any_sweep, generate_cfg_program, generate_float_program});
  return to_request(generate(choices));
}

RequestCase mutated_request(std::span<const RequestCase> seeds, bool generated, Choices& choices) {
  RequestCase seed = draw_seed(seeds, generated, choices);
  const RequestCase donor = choices.one_in(2) ? draw_seed(seeds, generated, choices) : RequestCase{};
  return {.request = mutate(std::move(seed.request), choices, donor.request.program.code),
          .is_private = seed.is_private || donor.is_private};
}

}  // namespace lockstep::fuzz
