#include "recompiler/spirv/pass_lists.hpp"

#include "fuzz/module_generator.hpp"
#include "fuzz/pairs/pair.hpp"
#include "fuzz/program_generator.hpp"
#include "oracles/checks/execution.hpp"
#include "oracles/checks/same_behaviour.hpp"
#include "recompiler/faults.hpp"
#include "recompiler/spirv/tools.hpp"

namespace lockstep::fuzz {
namespace {

struct List {
  std::string_view name;
  OptLevel level;
  bool capped = true;
};

constexpr List no_passes{"none", OptLevel::None};
constexpr List optimizing_lists[] = {
    {"default", OptLevel::Default},
    {"default without the cap", OptLevel::Default, false},
    {"full", OptLevel::Full},
};

CompileOptions with_list(CompileOptions options, const List& list, spirv::OptimizerLog& log) {
  options.opt = list.level;
  options.switches.cap_scalar_replacement = list.capped;
  options.optimizer_log = &log;
  return options;
}

// An empty log proves nothing, since the optimizer may have been called without it.
std::optional<Verdict> wrong_pass_count(const List& list, const spirv::OptimizerLog& log) {
  if (log.runs.empty()) return Verdict::mismatch("optimizer-unseen", "the optimizer's stage left no record");
  for (std::size_t run = 0; run < log.runs.size(); ++run) {
    const std::size_t passes = log.runs[run].size();
    if ((passes == 0) == (list.level == OptLevel::None)) continue;
    return Verdict::mismatch(
        passes == 0 ? "passes-skipped" : "passes-under-none",
        fmt::format("stage {} of {} of the optimizer ran {} passes", run + 1, log.runs.size(), passes));
  }
  return std::nullopt;
}

// `results` runs one list with the options that it is given, and judges what the module then computes.
template <class Results>
PairResult check_each_list(const PairBench& bench, Results results) {
  const auto check_list = [&](const List& list) {
    spirv::OptimizerLog log;
    Verdict verdict = results(with_list(bench.options, list, log));
    if (verdict.agrees()) verdict = wrong_pass_count(list, log).value_or(verdict);
    if (!verdict.agrees()) verdict.explanation = fmt::format("with the list {}, {}", list.name, verdict.explanation);
    return verdict;
  };
  PairResult result{check_list(no_passes)};
  if (!result.verdict.agrees()) return result;
  for (const List& list : optimizing_lists) {
    const Verdict verdict = check_list(list);
    if (verdict.is_mismatch()) return {verdict, result.comparisons + 1};
    if (verdict.agrees()) {
      ++result.comparisons;
    } else {
      result.verdict = verdict;
    }
  }
  return result;
}

// Every list is held to the interpreter, which knows the bits that may differ between two right compiles.
PairResult check_program(const ProgramCase& test, const PairBench& bench) {
  const Truth truth = run_truth(test);
  return check_each_list(bench, [&](const CompileOptions& options) {
    return check_execution(test, truth, *builtin_subject(options), bench.host, {.target = options.target});
  });
}

PairResult check_module(const ModuleCase& test, const PairBench& bench) {
  if (const Status valid = spirv::validate(test.module); !valid) return {Verdict::unsupported(valid.error().message)};
  return check_each_list(bench, [&](const CompileOptions& options) {
    const Result<Words> optimized = spirv::optimize(test.module, options.opt, options.switches, options.optimizer_log);
    if (!optimized) return Verdict::mismatch("optimizer-failed", optimized.error().message);
    return check_same_behaviour(test, *optimized, bench.host);
  });
}

PairResult check(const AnyCase& test, const PairBench& bench) {
  if (const auto* const program = std::get_if<ProgramCase>(&test)) return check_program(*program, bench);
  if (const auto* const module = std::get_if<ModuleCase>(&test)) return check_module(*module, bench);
  return {Verdict::unsupported("the pass-list pair takes cases of kind program or module")};
}

Result<AnyCase> generate(Choices& choices) {
  if (choices.one_in(3)) return AnyCase{generate_program(choices)};
  return AnyCase{generate_module(choices)};
}

// Copies an array to a local variable and back, and on one path changes an element in between.
Words module_with_array(std::size_t elements) {
  return *spirv::assemble(fmt::format(R"(
    OpCapability Shader
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "main"
    OpExecutionMode %main LocalSize 1 1 1
    OpDecorate %array ArrayStride 4
    OpDecorate %block Block
    OpMemberDecorate %block 0 Offset 0
    OpDecorate %buffer DescriptorSet 0
    OpDecorate %buffer Binding 0
    %void = OpTypeVoid
    %signature = OpTypeFunction %void
    %bool = OpTypeBool
    %uint = OpTypeInt 32 0
    %zero = OpConstant %uint 0
    %length = OpConstant %uint {}
    %array = OpTypeArray %uint %length
    %block = OpTypeStruct %array
    %shared_block = OpTypePointer StorageBuffer %block
    %shared_array = OpTypePointer StorageBuffer %array
    %local_array = OpTypePointer Function %array
    %local_uint = OpTypePointer Function %uint
    %buffer = OpVariable %shared_block StorageBuffer
    %main = OpFunction %void None %signature
    %entry = OpLabel
    %local = OpVariable %local_array Function
    %shared = OpAccessChain %shared_array %buffer %zero
    %before = OpLoad %array %shared
    OpStore %local %before
    %first = OpAccessChain %local_uint %local %zero
    %value = OpLoad %uint %first
    %is_zero = OpIEqual %bool %value %zero
    OpSelectionMerge %merge None
    OpBranchConditional %is_zero %change %merge
    %change = OpLabel
    OpStore %first %length
    OpBranch %merge
    %merge = OpLabel
    %after = OpLoad %array %local
    OpStore %shared %after
    OpReturn
    OpFunctionEnd)",
                                      elements));
}

std::function<void()> workload(Side side, std::size_t size) {
  return [module = module_with_array(size), side] {
    static_cast<void>(spirv::optimize(module, OptLevel::Default, {.cap_scalar_replacement = side == Side::New}));
  };
}

}  // namespace

Pair pass_lists_pair() {
  return {
      .name = "pass-lists",
      .summary = "SPIRV-Tools' lists none, default and full, with and without the cap on scalar replacement",
      .default_cases = 12,
      .runs_modules = true,
      .generate = generate,
      .check = check,
      .use_old = [](CompileOptions& options) { options.switches.cap_scalar_replacement = false; },
      .workload = workload,
      .sizes = {spirv::scalar_replacement_cap, 256, 4096},
      .faults = {Fault::NoneStillOptimizes},
  };
}

}  // namespace lockstep::fuzz
