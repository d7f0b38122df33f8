#include "lockstep/use_lists.hpp"

#include <memory>

#include "fuzz/pairs/pair.hpp"
#include "oracles/checks/use_list_traits.hpp"
#include "recompiler/faults.hpp"

// Two pairs with one new form: ir::Value, which keeps one list of uses and rewrites it in bulk.
namespace lockstep::fuzz {
namespace {

using checks::ValueKind;

constexpr std::uint64_t default_graphs = 2000;

Result<AnyCase> generate(Choices& choices) {
  return AnyCase{IrGraphCase{.script = checks::random_use_list_script(choices)}};
}

IrValueTraits per_operand_form() { return IrValueTraits{&reference::replace_all_uses}; }
TwoListTraits two_list_form() { return {}; }

template <auto MakeOld>
PairResult check(const AnyCase& test, const PairBench& bench) {
  const auto* const graph = std::get_if<IrGraphCase>(&test);
  if (graph == nullptr) return {Verdict::unsupported("this pair takes IR graphs")};
  const auto make_new = [&] { return IrValueTraits{&ir::replace_all_uses, bench.options.fault}; };
  const checks::UseListReport report = checks::check_use_list_script(graph->script, MakeOld, make_new);
  return {report.passed() ? Verdict::agree() : Verdict::mismatch(report.signature, report.explanation), report.steps,
          report.failing_allocation};
}

// One rewrite of a few uses is below the clock's resolution, so small sizes repeat until 4,096 uses have moved.
std::function<void()> rewrite_workload(Side side, std::size_t uses) {
  constexpr std::size_t least_uses = 4096;
  const auto graph = std::make_shared<IrValueTraits>(side == Side::Old ? per_operand_form() : IrValueTraits{});
  std::vector<std::pair<ir::Value*, ir::Value*>> rewrites;
  for (std::size_t made = 0; made < least_uses; made += uses) {
    ir::Value* const source = &graph->create(ValueKind::Plain);
    rewrites.emplace_back(source, &graph->create(ValueKind::Plain));
    for (std::size_t use = 0; use < uses; ++use) graph->create(ValueKind::Plain).add_operand(source);
  }
  return [graph, rewrites = std::move(rewrites)] {
    for (const auto& [source, replacement] : rewrites) graph->replace_all_uses(*source, replacement);
  };
}

// The life of a function's values: each reads two earlier ones, every other one is replaced, and all are freed.
template <class Traits>
void build_and_rewrite(std::size_t count) {
  Traits graph;
  Random random{count};
  std::vector<typename Traits::Value*> values{&graph.create(ValueKind::Plain)};
  while (values.size() < count) {
    auto& value = graph.create(ValueKind::Plain);
    graph.add_operand(value, values.back());
    graph.add_operand(value, values[random.next() % values.size()]);
    values.push_back(&value);
  }
  for (std::size_t id = 1; id < count; id += 2) graph.replace_all_uses(*values[id], values[id - 1]);
}

std::function<void()> layout_workload(Side side, std::size_t values) {
  return
      [=] { side == Side::Old ? build_and_rewrite<TwoListTraits>(values) : build_and_rewrite<IrValueTraits>(values); };
}

}  // namespace

Pair replace_all_uses_pair() {
  return {
      .name = "replace-all-uses",
      .summary = "replacing uses one operand at a time, against all in bulk",
      .default_cases = default_graphs,
      .generate = generate,
      .check = check<per_operand_form>,
      .use_old = [](CompileOptions& options) { options.algorithms.replace_all_uses = &reference::replace_all_uses; },
      .workload = rewrite_workload,
      .sizes = {2, 4'096, 128'000},
      .faults = {Fault::UsesWrongOrder, Fault::UsesExactGrowth, Fault::UsesLostOnFailure},
  };
}

Pair use_lists_pair() {
  return {
      .name = "use-lists",
      .summary = "a list of users beside the list of uses, against the uses alone",
      .default_cases = default_graphs,
      .generate = generate,
      .check = check<two_list_form>,
      .workload = layout_workload,
      .sizes = {1'000, 100'000},
      .faults = {Fault::UsesDroppedUnordered, Fault::UsesExactGrowth},
  };
}

}  // namespace lockstep::fuzz
