// Removal of helpers and of constants, off against on.

#include "recompiler/spirv/dead_items.hpp"

#include "fuzz/module_generator.hpp"
#include "fuzz/pairs/pair.hpp"
#include "fuzz/pairs/pass_inputs.hpp"
#include "oracles/checks/dead_items_left.hpp"
#include "oracles/checks/same_behaviour.hpp"
#include "recompiler/faults.hpp"

namespace lockstep::fuzz {
namespace {

using Removal = void (*)(spirv::Module& module, Fault fault);
using Scan = Verdict (*)(const spirv::Module& module);

template <Removal Remove, Scan NothingLeft>
PairResult check(const AnyCase& any, const PairBench& bench) {
  const auto* test = std::get_if<ModuleCase>(&any);
  if (test == nullptr) return {Verdict::unsupported("this pair takes modules")};
  Result<spirv::Module> module = spirv::Module::parse(test->module);
  if (!module) return {Verdict::unsupported(module.error().message)};
  Remove(*module, bench.options.fault);
  if (Verdict left = NothingLeft(*module); !left.agrees()) return {std::move(left)};
  return {check_same_behaviour(*test, module->serialize(), bench.host)};
}

// Both sides read and write the modules, so the difference is the price of the pass.
template <Removal Remove>
std::function<void()> workload(Side side, std::size_t count) {
  std::vector<Words> modules;
  for (std::size_t index = 0; index < count; ++index) {
    Choices choices = Choices::for_case(1, index);
    modules.push_back(generate_module(choices).module);
  }
  return [side, modules = std::move(modules)]() mutable {
    for (Words& words : modules) {
      spirv::Module module = *spirv::Module::parse(words);
      if (side == Side::New) Remove(module, Fault::None);
      words = module.serialize();
    }
  };
}

}  // namespace

Pair helper_removal_pair() {
  return {
      .name = "helper-removal",
      .summary = "Removal of unreachable helper functions, off against on",
      .default_cases = 100,
      .runs_modules = true,
      .generate = generate_pass_input,
      .check = check<spirv::remove_unreachable_helpers, check_no_dead_helper>,
      .use_old = [](CompileOptions& options) { options.switches.remove_helpers = false; },
      .workload = workload<spirv::remove_unreachable_helpers>,
      .sizes = {100},
      .faults = {Fault::HelpersCallsIgnored, Fault::HelpersKeptByDeadCallers},
  };
}

Pair constant_removal_pair() {
  return {
      .name = "constant-removal",
      .summary = "Removal of unreferenced constants, off against on",
      .default_cases = 100,
      .runs_modules = true,
      .generate = generate_pass_input,
      .check = check<spirv::remove_unreferenced_constants, check_no_dead_constant>,
      .use_old = [](CompileOptions& options) { options.switches.remove_constants = false; },
      .workload = workload<spirv::remove_unreferenced_constants>,
      .sizes = {100},
      .faults = {Fault::ConstantsPartsDropped, Fault::ConstantsOneRound},
  };
}

}  // namespace lockstep::fuzz
