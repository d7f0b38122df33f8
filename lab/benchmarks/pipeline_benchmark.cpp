// The stages that a generated program goes through before a host runs it, and compile time against kernel size.

#include <benchmark/benchmark.h>
#include <sys/resource.h>

#include "fuzz/kernel_shapes.hpp"
#include "fuzz/program_generator.hpp"
#include "oracles/checks/difference.hpp"
#include "oracles/checks/same_bytes.hpp"
#include "oracles/checks/truth.hpp"
#include "recompiler/compile.hpp"
#include "recompiler/faults.hpp"
#include "recompiler/spirv/emit.hpp"
#include "recompiler/spirv/module.hpp"
#include "recompiler/spirv/tools.hpp"
#include "recompiler/translate/translate.hpp"

namespace lockstep {
namespace {

constexpr std::size_t program_count = 200;

ProgramCase generated(std::size_t index) {
  fuzz::Choices choices = fuzz::Choices::for_case(1, index);
  return fuzz::generate_program(choices);
}

// Times `stage` on what `prepare` makes of each program's index. One iteration is one program.
template <class Prepare, class Stage>
void time_stage(benchmark::State& state, Prepare prepare, Stage stage) {
  std::vector<decltype(prepare(0))> inputs;
  inputs.reserve(program_count);
  for (std::size_t index = 0; index < program_count; ++index) inputs.push_back(prepare(index));
  while (state.KeepRunningBatch(program_count)) {
    for (const auto& input : inputs) benchmark::DoNotOptimize(stage(input));
  }
}

ir::Program optimised(const Shader& shader) {
  auto program = translate::translate(shader, {});
  benchmark::DoNotOptimize(run_ir_passes(*program, shader.launch.wave_size, {}));
  return std::move(*program);
}

Words emitted(const Shader& shader) {
  ir::Program program = optimised(shader);
  return std::move(spirv::emit(program, shader, {})->module);
}

void generate(benchmark::State& state) {
  time_stage(state, [](std::size_t index) { return index; }, generated);
}

void interpret(benchmark::State& state) {
  time_stage(state, generated, [](const ProgramCase& program) { return run_truth(program); });
}

void compile_whole(benchmark::State& state) {
  std::size_t words = 0;
  time_stage(state, generated,
             [&](const ProgramCase& program) { return words += compile(program.shader, {})->module.size(); });
  state.counters["words"] = {static_cast<double>(words), benchmark::Counter::kAvgIterations};
}

void compile_translate(benchmark::State& state) {
  time_stage(state, generated, [](const ProgramCase& program) { return translate::translate(program.shader, {}); });
}

void compile_translate_and_passes(benchmark::State& state) {
  time_stage(state, generated, [](const ProgramCase& program) { return optimised(program.shader); });
}

void compile_translate_passes_and_emit(benchmark::State& state) {
  time_stage(state, generated, [](const ProgramCase& program) { return emitted(program.shader); });
}

void compile_redundancy(benchmark::State& state) {
  const auto prepare = [](std::size_t index) { return emitted(generated(index).shader); };
  time_stage(state, prepare, [](const Words& words) {
    auto module = spirv::Module::parse(words);
    spirv::eliminate_redundancy(*module, Fault::None);
    return module->serialize();
  });
}

void validate_module(benchmark::State& state) {
  const auto prepare = [](std::size_t index) { return compile(generated(index).shader, {})->module; };
  time_stage(state, prepare, [](const Words& words) { return spirv::validate(words); });
}

void same_bytes(benchmark::State& state) {
  time_stage(state, generated, [](const ProgramCase& program) { return check_same_bytes(program.shader, {}); });
}

void compare(benchmark::State& state) {
  const auto prepare = [](std::size_t index) {
    const ProgramCase program = generated(index);
    return std::pair(program.shader.regions, run_truth(program));
  };
  time_stage(state, prepare, [](const std::pair<std::vector<Region>, Truth>& run) {
    std::uint64_t wrong = 0;
    for (const interp::Outcome& outcome : run.second.outcomes)
      wrong += compare_memory(run.first, {}, outcome, outcome.memory).wrong_words;
    return wrong;
  });
}

void kernel(benchmark::State& state, fuzz::Shape shape) {
  const Shader shader = fuzz::shaped_kernel(shape, static_cast<std::uint32_t>(state.range(0))).shader;
  while (state.KeepRunning()) state.counters["words"] = static_cast<double>(compile(shader, {})->module.size());
  // Of the whole process, so it tells of this kernel only when nothing larger ran before.
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  state.counters["peak_MiB"] = static_cast<double>(usage.ru_maxrss) / 1024;
}

// The parameter's type has another name in later versions of Google Benchmark.
constexpr auto kernel_sizes = [](auto* family) {
  family->Arg(100)->Arg(1'000)->Arg(10'000)->Arg(50'000)->Unit(benchmark::kMillisecond);
};

BENCHMARK(generate)->Unit(benchmark::kMicrosecond);
BENCHMARK(interpret)->Unit(benchmark::kMicrosecond);
BENCHMARK(compile_whole)->Unit(benchmark::kMicrosecond);
BENCHMARK(compile_translate)->Unit(benchmark::kMicrosecond);
BENCHMARK(compile_translate_and_passes)->Unit(benchmark::kMicrosecond);
BENCHMARK(compile_translate_passes_and_emit)->Unit(benchmark::kMicrosecond);
BENCHMARK(compile_redundancy)->Unit(benchmark::kMicrosecond);
BENCHMARK(validate_module)->Unit(benchmark::kMicrosecond);
BENCHMARK(same_bytes)->Unit(benchmark::kMicrosecond);
BENCHMARK(compare)->Unit(benchmark::kMicrosecond);
BENCHMARK_CAPTURE(kernel, straight, fuzz::Shape::Straight)->Apply(kernel_sizes);
BENCHMARK_CAPTURE(kernel, branchy, fuzz::Shape::Branchy)->Apply(kernel_sizes);

}  // namespace
}  // namespace lockstep
