#include "recompiler/compile.hpp"

#include <new>
#include <optional>
#include <utility>

#include "recompiler/early_stop.hpp"
#include "recompiler/faults.hpp"
#include "recompiler/ir/verify.hpp"
#include "recompiler/passes/passes.hpp"
#include "recompiler/spirv/dead_items.hpp"
#include "recompiler/spirv/emit.hpp"
#include "recompiler/spirv/specialize.hpp"
#include "recompiler/spirv/tools.hpp"
#include "recompiler/support/work_meter.hpp"
#include "recompiler/translate/translate.hpp"

namespace lockstep {
namespace {

// A helper is one block of per-lane arithmetic, in which most passes have nothing to find.
enum class Scope : std::uint8_t { Main, MainAndHelpers };

struct Step {
  const char* name;
  passes::Pass pass;
  Scope scope = Scope::Main;
};

constexpr Step ir_steps[] = {
    {"construct_ssa", passes::construct_ssa},
    // After this step, nothing depends on the order in which the translator made its values.
    {"lower_lane_masks", passes::lower_lane_masks, Scope::MainAndHelpers},
    {"propagate_constants", passes::propagate_constants},
    {"simplify", passes::simplify, Scope::MainAndHelpers},
    {"number_values", passes::number_values, Scope::MainAndHelpers},
    // Numbering makes conditions equal, and a restored EXEC may have turned out to be full.
    {"propagate_constants", passes::propagate_constants},
    {"simplify", passes::simplify},
    {"remove_dead_code", passes::remove_dead_code},
    {"bypass_selects", passes::bypass_selects},
    {"number_values", passes::number_values},
    {"remove_dead_code", passes::remove_dead_code, Scope::MainAndHelpers},
    {"remove_needless_fences", passes::remove_needless_fences},
    {"merge_blocks", passes::merge_blocks},
};

// Generous sizes for what the translator makes.
constexpr std::uint64_t values_for_each_word = 20;
constexpr std::uint64_t values_of_helpers = 5000;

constexpr std::string_view runaway_prefix = "runaway: ";

// Blocks, values and operands, and the ids that are no longer in use.
std::uint64_t size_of(const ir::Function& function) {
  std::uint64_t size = function.blocks().size() + function.value_bound();
  for (const ir::Block* block : function.blocks()) {
    for (const ir::Value* value : block->values) size += value->operands().size();
  }
  return size;
}

void begin_stage(const char* name, std::uint64_t items) {
  if (WorkMeter* const meter = WorkMeter::running()) meter->begin_stage(name, items);
}

void begin_stage(const char* name, const ir::Program& program) {
  WorkMeter* const meter = WorkMeter::running();
  if (meter == nullptr) return;
  const WorkMeter unbounded;  // takes the steps of measuring
  std::uint64_t size = size_of(program.main);
  for (const auto& helper : program.helpers) size += size_of(*helper);
  meter->begin_stage(name, size);
}

// Says of each optional pass in turn whether it runs.
class Allowance {
 public:
  explicit Allowance(std::size_t passes = SIZE_MAX) : left_(passes) {}

  bool take() { return left_ != 0 && left_-- != 0; }

 private:
  std::size_t left_;
};

Status verify_after(const char* step, const ir::Program& program, const CompileOptions& options) {
  if (!options.verify_ir) return {};
  begin_stage("verify", program);
  const Status status = ir::verify(program);
  return status ? status : status.error().within(fmt::format("after {}", step));
}

Status run_ir_steps(ir::Program& program, std::uint32_t wave_size, const CompileOptions& options,
                    Allowance& allowance) {
  const passes::Context context{program, wave_size, options.algorithms, options.fault};
  LOCKSTEP_TRY(verify_after("translate", program, options));
  for (const Step& step : ir_steps) {
    if (&step != ir_steps && !allowance.take()) continue;
    begin_stage(step.name, program);
    if (step.scope == Scope::MainAndHelpers) {
      for (const auto& helper : program.helpers) step.pass(*helper, context);
    }
    step.pass(program.main, context);
    LOCKSTEP_TRY(verify_after(step.name, program, options));
  }
  if (!allowance.take() || !options.switches.remove_helpers) return {};
  // It spares the emitter the helpers that are known to be dead already.
  passes::keep_called_helpers(program);
  return verify_after("keep_called_helpers", program, options);
}

Result<spirv::Module> through_pass_list(Words words, OptLevel level, const CompileOptions& options) {
  LOCKSTEP_ASSIGN(words, spirv::optimize(std::move(words), level, options.switches, options.optimizer_log));
  begin_stage("the SPIR-V passes", words.size());
  auto module = spirv::Module::parse(words);
  if (!module) return internal_error("the emitted module is malformed: {}", module.error().message);
  return module;
}

Result<Words> after_spirv_passes(Words words, std::span<const spirv::SpecConstant> state, const CompileOptions& options,
                                 Allowance& allowance) {
  LOCKSTEP_ASSIGN(spirv::Module module, through_pass_list(std::move(words), options.opt, options));
  LOCKSTEP_TRY(options.algorithms.specialize(module, {state, options.switches.reuse_casts}, options.fault));
  const OptLevel last_list = options.fault == Fault::NoneStillOptimizes ? OptLevel::Default : options.opt;
  // With no pass to run and none to record, one parse serves every stage.
  if (last_list != OptLevel::None || options.optimizer_log != nullptr) {
    LOCKSTEP_ASSIGN(module, through_pass_list(module.serialize(), last_list, options));
  }
  if (allowance.take()) options.algorithms.eliminate_redundancy(module, options.fault);
  if (allowance.take() && options.switches.remove_helpers) spirv::remove_unreachable_helpers(module, options.fault);
  if (allowance.take() && options.switches.remove_constants)
    spirv::remove_unreferenced_constants(module, options.fault);
  return module.serialize();
}

// The IR is gone by the time that the module is parsed, which keeps the peak of memory down.
Result<CompiledShader> through_ir(const Shader& shader, const CompileOptions& options, Allowance& allowance) {
  begin_stage("translate", values_for_each_word * shader.code.size() + values_of_helpers);
  LOCKSTEP_ASSIGN(ir::Program program, translate::translate(shader, options));
  LOCKSTEP_TRY(run_ir_steps(program, shader.launch.wave_size, options, allowance));
  begin_stage("emit", program);
  return spirv::emit(program, shader, options);
}

Result<CompiledShader> run_stages(const Shader& shader, const CompileOptions& options, Allowance allowance) {
  LOCKSTEP_TRY(validate(shader));
  LOCKSTEP_ASSIGN(CompiledShader compiled, through_ir(shader, options, allowance));
  const std::vector<spirv::SpecConstant> state = std::exchange(compiled.interface.spec_constants, {});
  LOCKSTEP_ASSIGN(compiled.module, after_spirv_passes(std::move(compiled.module), state, options, allowance));
  return compiled;
}

}  // namespace

Status run_ir_passes(ir::Program& program, std::uint32_t wave_size, const CompileOptions& options) {
  Allowance all;
  return run_ir_steps(program, wave_size, options, all);
}

std::vector<std::string_view> optional_passes() {
  std::vector<std::string_view> names;
  for (const Step& step : std::span{ir_steps}.subspan(1)) names.emplace_back(step.name);
  names.insert(names.end(), {"keep_called_helpers", "eliminate_redundancy", "remove_unreachable_helpers",
                             "remove_unreferenced_constants"});
  return names;
}

Result<CompiledShader> compile(const Shader& shader, const CompileOptions& options) {
  return compile_with_first_passes(shader, options, SIZE_MAX);
}

Result<CompiledShader> compile_with_first_passes(const Shader& shader, const CompileOptions& options,
                                                 std::size_t passes) {
  std::optional<WorkMeter> meter;
  if (options.bounds_work) meter.emplace();
  try {
    return run_stages(shader, options, Allowance{passes});
  } catch (const WorkMeter::Exceeded& work) {
    return internal_error("{}{} took over {} steps on an input of size {}", runaway_prefix, work.stage, work.steps,
                          work.items);
  } catch (const std::bad_alloc&) {
    if (options.fault == Fault::OutOfMemorySwallowed) return CompiledShader{};
    return Error{ErrorKind::OutOfMemory, "out of memory"};  // short enough for a string to hold without allocating
  }
}

bool is_runaway(const Error& error) { return error.message.starts_with(runaway_prefix); }

}  // namespace lockstep
