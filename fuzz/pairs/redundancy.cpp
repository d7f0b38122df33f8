#include "oracles/reference/redundancy.hpp"

#include <algorithm>

#include "fuzz/module_shapes.hpp"
#include "fuzz/pairs/pair.hpp"
#include "fuzz/pairs/pass_inputs.hpp"
#include "oracles/checks/same_behaviour.hpp"
#include "recompiler/faults.hpp"
#include "recompiler/spirv/module.hpp"

namespace lockstep::fuzz {
namespace {

PairResult check(const AnyCase& any, const PairBench& bench) {
  const auto* test = std::get_if<ModuleCase>(&any);
  if (test == nullptr) return {Verdict::unsupported("this pair takes modules")};
  Result<spirv::Module> old_side = spirv::Module::parse(test->module);
  if (!old_side) return {Verdict::unsupported(old_side.error().message)};
  spirv::Module new_side = *old_side;
  reference::eliminate_redundancy(*old_side, Fault::None);
  spirv::eliminate_redundancy(new_side, bench.options.fault);

  const Words want = old_side->serialize();
  const Words got = new_side.serialize();
  if (want == got) return {check_same_behaviour(*test, got, bench.host)};
  return {Verdict::mismatch("redundancy-bytes",
                            fmt::format("the old form gives {} words and the new one {}; they differ from word {} on",
                                        want.size(), got.size(), std::ranges::mismatch(want, got).in1 - want.begin()))};
}

std::function<void()> workload(Side side, std::size_t diamonds) {
  const Words words = shaped_module(ModuleShape::Diamonds, static_cast<std::uint32_t>(diamonds)).module;
  const auto pass = side == Side::Old ? reference::eliminate_redundancy : spirv::eliminate_redundancy;
  return [pass, module = *spirv::Module::parse(words)]() mutable { pass(module, Fault::None); };
}

}  // namespace

Pair redundancy_pair() {
  return {
      .name = "redundancy",
      .summary = "Redundancy elimination: copied maps against one scoped map with rollback",
      .default_cases = 100,
      .runs_modules = true,
      .generate = generate_pass_input,
      .check = check,
      .use_old =
          [](CompileOptions& options) { options.algorithms.eliminate_redundancy = reference::eliminate_redundancy; },
      .workload = workload,
      .sizes = {10, 100},
      .faults = {Fault::RedundancyNoRollback},
  };
}

}  // namespace lockstep::fuzz
