// Two pairs: the specializer's tables, and its reuse of casts.

#include "oracles/reference/specializer.hpp"

#include <algorithm>
#include <map>
#include <memory>
#include <set>
#include <tuple>

#include "fuzz/pairs/pair.hpp"
#include "fuzz/pairs/pass_inputs.hpp"
#include "oracles/checks/same_behaviour.hpp"
#include "recompiler/faults.hpp"
#include "recompiler/spirv/tools.hpp"

namespace lockstep::fuzz {
namespace {

using spirv::Id;
using spirv::Instruction;
using spirv::Module;
using spv::Op;
using Form = decltype(Algorithms::specialize);

Result<Words> specialized(const Words& words, Form form, const spirv::Specialization& how, Fault fault = Fault::None) {
  LOCKSTEP_ASSIGN(Module module, Module::parse(words));
  LOCKSTEP_TRY(form(module, how, fault));
  return module.serialize();
}

std::optional<Verdict> difference(const char* signature, const char* what, const Words& want,
                                  const Result<Words>& got) {
  if (!got) return Verdict::mismatch(signature, fmt::format("{} fails: {}", what, got.error().message));
  if (*got == want) return std::nullopt;
  const auto word = std::ranges::mismatch(want, *got).in1 - want.begin();
  return Verdict::mismatch(signature, fmt::format("{} gives {} words for {}, and differs first at word {}", what,
                                                  got->size(), want.size(), word));
}

PairResult check_tables(const AnyCase& any, const PairBench& bench) {
  const auto* const test = std::get_if<ModuleCase>(&any);
  if (test == nullptr) return {Verdict::unsupported("the specializer pair takes cases of kind module")};
  const spirv::Specialization how{test->interface.spec_constants, bench.options.switches.reuse_casts};
  const Result<Words> old = specialized(test->module, &reference::specialize, how);
  if (!old) return {Verdict::unsupported(old.error().message)};
  const auto fast = [&](const Words& words) {
    return specialized(words, &spirv::specialize, how, bench.options.fault);
  };
  if (const auto wrong = difference("bytes-differ", "the new form", *old, fast(test->module))) return {*wrong};
  if (const auto wrong = difference("no-fixed-point", "a second run", *old, fast(*old))) return {*wrong, 2};
  return {check_same_behaviour(*test, *old, bench.host), 3};
}

// The bitcasts and NaN tests of a module, found without the specializer's help.
struct Casts {
  std::set<Id> decorated;
  std::map<Id, Id> repeats;  // each with the first of its kind in the block
};

Casts find_casts(const Module& module) {
  std::set<Id> decorated;
  std::set<Id> hidden;
  for (const Instruction instruction : module) {
    const Op opcode = instruction.opcode;
    if (opcode == Op::OpDecorate || opcode == Op::OpDecorateId || opcode == Op::OpDecorateString) {
      decorated.insert(instruction.operands[0]);
    }
    if (opcode == Op::OpGroupDecorate) decorated.insert(instruction.operands.begin(), instruction.operands.end());
    if (!instruction.understood) hidden.insert(instruction.operands.begin(), instruction.operands.end());
  }
  Casts casts;
  std::map<std::tuple<Op, Id, Id>, Id> in_block;
  for (const Instruction instruction : module) {
    const Op opcode = instruction.opcode;
    if (opcode == Op::OpLabel) in_block.clear();
    const bool compares_with_itself =
        opcode == Op::OpFUnordNotEqual && instruction.operands[0] == instruction.operands[1];
    if (opcode != Op::OpBitcast && opcode != Op::OpIsNan && !compares_with_itself) continue;
    if (decorated.contains(instruction.result)) {
      casts.decorated.insert(instruction.result);
    } else if (!hidden.contains(instruction.result)) {
      const auto [first, is_new] =
          in_block.try_emplace({opcode, instruction.type, instruction.operands[0]}, instruction.result);
      if (!is_new) casts.repeats[instruction.result] = first->second;
    }
  }
  return casts;
}

std::optional<Verdict> wrong_casts(const Words& off, const Words& on) {
  const Result<Module> before = Module::parse(off);
  const Result<Module> after = Module::parse(on);
  if (!before || !after) return std::nullopt;  // the check of behaviour reports these
  const Casts casts = find_casts(*after);
  if (!casts.repeats.empty()) {
    const auto& [repeat, first] = *casts.repeats.begin();
    return Verdict::mismatch("duplicate-left", fmt::format("%{} repeats %{} in one block", repeat, first));
  }
  for (const Id id : find_casts(*before).decorated) {
    if (casts.decorated.contains(id)) continue;
    return Verdict::mismatch("decorated-result-changed", fmt::format("the decorated %{} is gone or bare", id));
  }
  return std::nullopt;
}

PairResult check_reuse(const AnyCase& any, const PairBench& bench) {
  const auto* const test = std::get_if<ModuleCase>(&any);
  if (test == nullptr) return {Verdict::unsupported("the cast-reuse pair takes cases of kind module")};
  const std::span<const spirv::SpecConstant> values = test->interface.spec_constants;
  const Result<Words> off = specialized(test->module, &spirv::specialize, {values, false});
  if (!off) return {Verdict::unsupported(off.error().message)};
  const Result<Words> on = specialized(test->module, &spirv::specialize, {values, true}, bench.options.fault);
  if (!on) return {Verdict::mismatch("pass-failed", on.error().message)};
  if (const auto wrong = wrong_casts(*off, *on)) return {*wrong};
  ModuleCase without_reuse = *test;
  without_reuse.module = *off;
  return {check_same_behaviour(without_reuse, *on, bench.host), 2};
}

// A chain of ifs. Each is decided by the one before, and holds a repeated cast.
Module chain_of_ifs(std::size_t length) {
  std::string text = R"(
    OpCapability Shader
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "main"
    OpExecutionMode %main LocalSize 1 1 1
    %void = OpTypeVoid
    %signature = OpTypeFunction %void
    %bool = OpTypeBool
    %uint = OpTypeInt 32 0
    %float = OpTypeFloat 32
    %pointer = OpTypePointer Workgroup %float
    %shared = OpVariable %pointer Workgroup
    %n0 = OpSpecConstant %uint 1
    %main = OpFunction %void None %signature
    %merge0 = OpLabel)";
  for (std::size_t i = 0; i < length; ++i) {
    text += fmt::format(R"(
      %test{0} = OpUGreaterThanEqual %bool %n{0} %n0
      OpSelectionMerge %merge{1} None
      OpBranchConditional %test{0} %then{0} %merge{1}
      %then{0} = OpLabel
      %sum{0} = OpIAdd %uint %n{0} %n0
      %a{0} = OpBitcast %float %sum{0}
      %b{0} = OpBitcast %float %sum{0}
      %c{0} = OpFAdd %float %a{0} %b{0}
      OpStore %shared %c{0}
      OpBranch %merge{1}
      %merge{1} = OpLabel
      %n{1} = OpPhi %uint %sum{0} %then{0} %n{0} %merge{0})",
                        i, i + 1);
  }
  return *Module::parse(*spirv::assemble(text + "\nOpReturn\nOpFunctionEnd"));
}

std::function<void()> work_on_chain(std::size_t size, Form form, bool reuse_casts) {
  return [module = std::make_shared<Module>(chain_of_ifs(size)), form, reuse_casts] {
    static_cast<void>(form(*module, {.reuse_casts = reuse_casts}, Fault::None));
  };
}

}  // namespace

Pair specializer_pair() {
  return {
      .name = "specializer",
      .summary = "the specializer's tables: ordered maps against arrays indexed by id",
      .default_cases = 100,
      .runs_modules = true,
      .generate = generate_pass_input,
      .check = check_tables,
      .use_old = [](CompileOptions& options) { options.algorithms.specialize = &reference::specialize; },
      .workload =
          [](Side side, std::size_t size) {
            return work_on_chain(size, side == Side::Old ? &reference::specialize : &spirv::specialize, true);
          },
      .sizes = {100, 1000, 10'000},
      .faults = {Fault::SpecializerSwappedSubtract, Fault::SpecializerMergesPhi},
  };
}

Pair cast_reuse_pair() {
  return {
      .name = "cast-reuse",
      .summary = "reuse of bitcasts and NaN tests within a block, off against on",
      .default_cases = 100,
      .runs_modules = true,
      .generate = generate_pass_input,
      .check = check_reuse,
      .use_old = [](CompileOptions& options) { options.switches.reuse_casts = false; },
      .workload = [](Side side,
                     std::size_t size) { return work_on_chain(size, &spirv::specialize, side == Side::New); },
      .sizes = {100, 10'000},
      .faults = {Fault::CastReuseAcrossBlocks, Fault::CastReuseIgnoresGroups},
  };
}

}  // namespace lockstep::fuzz
