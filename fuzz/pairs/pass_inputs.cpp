#include "fuzz/pairs/pass_inputs.hpp"

#include "fuzz/module_generator.hpp"
#include "fuzz/program_generator.hpp"
#include "oracles/checks/execute.hpp"
#include "recompiler/spirv/emit.hpp"
#include "recompiler/translate/translate.hpp"

namespace lockstep::fuzz {
namespace {

// The portable target suits every host, so the case replays anywhere.
Result<AnyCase> emitted_module(const ProgramCase& source) {
  const CompileOptions options{.switches = {.remove_helpers = false}};
  LOCKSTEP_ASSIGN(ir::Program program, translate::translate(source.shader, options));
  LOCKSTEP_TRY(run_ir_passes(program, source.shader.launch.wave_size, options));
  LOCKSTEP_ASSIGN(const CompiledShader compiled, spirv::emit(program, source.shader, options));
  ModuleCase test{.module = compiled.module, .interface = compiled.interface, .buffer_sizes = compiled.buffer_sizes};
  for (const InputSet& input : source.inputs) {
    std::vector<Contents>& buffers = test.inputs.emplace_back();
    for (const Bytes& bytes : place_regions(initial_memory(source.shader, input), compiled)) {
      buffers.push_back({.words = to_words(bytes)});
    }
  }
  return AnyCase{std::move(test)};
}

}  // namespace

Result<AnyCase> generate_pass_input(Choices& choices) {
  if (choices.one_in(4)) return emitted_module(generate_program(choices));
  return AnyCase{generate_module(choices)};
}

}  // namespace lockstep::fuzz
