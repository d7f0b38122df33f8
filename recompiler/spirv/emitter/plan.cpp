#include "recompiler/spirv/emitter/plan.hpp"

#include <algorithm>
#include <utility>

#include "recompiler/faults.hpp"
#include "recompiler/ir/scan.hpp"
#include "recompiler/spirv/emitter/memory.hpp"
#include "recompiler/spirv/emitter/uniformity.hpp"

namespace lockstep::spirv::emitter {
namespace {

using cfg::Step;
using ir::Op;

constexpr std::uint32_t max_host_groups = 65535;
constexpr std::uint32_t max_slots = 8;
// Rough sizes in SPIR-V, for the budget of clones. An access also finds its region and tests its lane.
constexpr std::uint32_t words_per_value = 5;
constexpr std::uint32_t words_per_access = 80;

// Cuts the blocks into segments, each with all its values in one round.
void cut_segments(const ir::Function& main, Plan& plan) {
  plan.segments.reserve(main.blocks().size());
  for (const ir::Block* block : ir::forwards(main.blocks())) {
    plan.first_segment.push_back(static_cast<std::uint32_t>(plan.segments.size()));
    auto first = block->values.begin();
    auto at = first;
    std::uint32_t accesses = 0;
    for (const ir::Value* value : ir::forwards(block->values)) {
      if (accesses_memory(value->op)) {
        plan.accesses.push_back(value);
        ++accesses;
      } else if (value->op == Op::Barrier || value == block->terminator()) {
        plan.segments.push_back({block, value, {}, std::exchange(accesses, 0)});
        plan.segments.back().rounds.emplace_back(first, at);
        first = at + 1;
      }
      ++at;
    }
  }
}

Mapping map_waves(const Launch& launch, const Target& target, bool waves_share) {
  Mapping mapping{.wave_size = launch.wave_size,
                  .guest_waves = launch.waves_per_group(),
                  .subgroup_size = target.subgroup_size >= launch.wave_size ? target.subgroup_size : 0,
                  .groups = launch.groups};
  if (mapping.native() || waves_share || mapping.guest_waves == 1) return mapping;
  for (std::uint32_t axis = 0; axis < mapping.groups.size(); ++axis) {
    if (mapping.groups[axis] * mapping.guest_waves > max_host_groups) continue;
    mapping.groups[axis] *= mapping.guest_waves;
    mapping.split_axis = axis;
    break;
  }
  return mapping;
}

// Puts each value in the earliest round that has its operands, so that independent exchanges and fences share a host
// barrier. Memory accesses keep their order.
class Scheduler {
 public:
  Scheduler(const ir::Function& function, Plan& plan, const CompileOptions& options)
      : plan_(plan), fault_(options.fault), ready_(function.value_bound()) {
    // A shuffle slot takes two words for each invocation; leave three quarters of workgroup memory to LDS.
    shuffle_limit_ = std::clamp(options.target.shared_bytes / 4 / (8 * plan.mapping.invocations()), 1U, max_slots);
  }

  // `ordered` says that no memory access since the last host barrier can come before these values.
  std::vector<Round> schedule(const Round& values, const ir::Value& exit, bool ordered) {
    std::vector<Round> rounds(1);
    rounds.front().reserve(values.size());
    Slots ballots{max_slots};
    Slots shuffles{shuffle_limit_};
    std::uint32_t earliest_access = 0;
    std::uint32_t after_accesses = ordered ? 0 : 1;
    for (const ir::Value* value : ir::forwards(values)) {
      if (value->op == Op::WaveFence) {
        earliest_access = after_accesses;
        continue;
      }
      std::uint32_t round = operands_ready(*value);
      if (accesses_memory(value->op)) {
        round = earliest_access = std::max(round, earliest_access);
        const bool forgotten =
            fault_ == Fault::LdsWaveOrderLost && accesses_lds(value->op) && plan_.mapping.guest_waves == 1;
        after_accesses = forgotten ? std::max(after_accesses, round) : round + 1;
      }
      const bool exchanges = value->op == Op::Ballot || value->op == Op::Shuffle;
      if (exchanges) round = (value->op == Op::Ballot ? ballots : shuffles).take(round);
      ready_[value->id] = round + (exchanges ? 1 : 0);
      if (ready_[value->id] != 0) delayed_.push_back(value->id);
      if (rounds.size() <= ready_[value->id]) rounds.resize(ready_[value->id] + 1);
      rounds[round].push_back(value);
    }
    // A last fence orders the accesses of later blocks, unless a Barrier follows to do so.
    if (exit.op != Op::Barrier && rounds.size() <= earliest_access) rounds.resize(earliest_access + 1);
    for (const std::uint32_t id : delayed_) ready_[id] = 0;
    delayed_.clear();
    plan_.ballot_slots = std::max(plan_.ballot_slots, ballots.most);
    plan_.shuffle_slots = std::max(plan_.shuffle_slots, shuffles.most);
    return rounds;
  }

 private:
  struct Slots {
    std::uint32_t limit = 0;
    std::uint32_t most = 0;
    std::uint32_t after_last_full = 0;
    std::vector<std::uint32_t> taken;  // by round

    std::uint32_t take(std::uint32_t wanted) {
      const std::uint32_t round = wanted < taken.size() && taken[wanted] == limit ? after_last_full : wanted;
      if (taken.size() <= round) taken.resize(round + 1);
      most = std::max(most, ++taken[round]);
      if (taken[round] == limit) after_last_full = std::max(after_last_full, round + 1);
      return round;
    }
  };

  [[nodiscard]] std::uint32_t operands_ready(const ir::Value& value) const {
    std::uint32_t round = 0;
    if (value.op == Op::Phi) return round;
    for (const ir::Value* operand : value.operands()) round = std::max(round, ready_[operand->id]);
    return round;
  }

  Plan& plan_;
  Fault fault_;
  std::vector<std::uint32_t> ready_;    // by value id: the first round with its result; 0 outside the segment in hand
  std::vector<std::uint32_t> delayed_;  // the ids for which it is not 0
  std::uint32_t shuffle_limit_ = 1;
};

void split_into_rounds(const ir::Function& main, const CompileOptions& options, Plan& plan) {
  Scheduler scheduler(main, plan, options);
  for (std::uint32_t node = 0; node < plan.segments.size(); ++node) {
    if (node + 4 < plan.segments.size()) ir::prefetch_start(plan.segments[node + 4].rounds.front());
    Segment& segment = plan.segments[node];
    const bool ordered = segment.block->id == 0 || node != plan.first_segment[segment.block->id];
    segment.rounds = scheduler.schedule(segment.rounds.front(), *segment.exit, ordered);
  }
}

cfg::Graph graph_of_segments(const Plan& plan) {
  cfg::Graph graph;
  for (const Segment& segment : plan.segments) {
    auto& successors = graph.successors.emplace_back();
    successors.reserve(2);
    if (segment.exit->op == Op::Barrier) {
      successors.push_back(graph.size());
    } else {
      for (const ir::Block* block : segment.block->successors) successors.push_back(plan.first_segment[block->id]);
    }
  }
  return graph;
}

bool ends_at_barrier(const Segment& segment) { return segment.exit->op == Op::Barrier; }
bool has_several_rounds(const Segment& segment) { return segment.rounds.size() > 1; }

// Answers in constant time whether a step covers a segment of some kind.
class Coverage {
 public:
  Coverage(const Plan& plan, bool (*matches)(const Segment&)) : before_(plan.layout.end() + 1) {
    for (std::uint32_t at = 0; at < plan.layout.end(); ++at) {
      before_[at + 1] = before_[at] + (matches(plan.segment_at(at)) ? 1 : 0);
    }
  }
  [[nodiscard]] bool in(const Step& step) const { return before_[step.last + 1] != before_[step.first]; }

 private:
  std::vector<std::uint32_t> before_;
};

// Changes the layout of a single wave so that several can follow it with every host barrier in uniform flow.
void keep_waves_in_step(const ir::Function& main, Plan& plan) {
  const Coverage barriers(plan, ends_at_barrier);
  const Coverage exchanges(plan, has_several_rounds);
  const std::vector<bool> together = reached_together(main, plan);
  std::vector<Step>& steps = plan.layout.steps;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    if (steps[i].kind == Step::Kind::Node && barriers.in(steps[i]) && !together[i]) plan.parks = true;
  }

  // For each open loop: whether waves pass through it that are bound for somewhere else, so that nothing is certain.
  std::vector<bool> has_bystanders{plan.parks};
  for (std::size_t i = 0; i < steps.size(); ++i) {
    Step& step = steps[i];
    if (step.kind == Step::Kind::LoopEnd) has_bystanders.pop_back();
    step.tested = step.tested || has_bystanders.back();
    if (step.kind == Step::Kind::LoopBegin) {
      plan.voted[step.first] = exchanges.in(step) && (plan.parks || !together[i]);
      has_bystanders.push_back(plan.voted[step.first] || (plan.parks && barriers.in(step)));
    }
    if (step.kind != Step::Kind::Node && plan.voted[step.first]) step.tested = false;
  }
}

std::vector<std::uint32_t> estimate_words(const Plan& plan) {
  std::vector<std::uint32_t> words;
  for (const Segment& segment : plan.segments) {
    std::uint32_t& sum = words.emplace_back(words_per_value + segment.accesses * (words_per_access - words_per_value));
    for (const Round& round : segment.rounds) sum += words_per_value * static_cast<std::uint32_t>(round.size());
  }
  return words;
}

// Outside all selections and loops, flow is uniform however the waves branch.
bool barriers_stand_outside(const cfg::Statements& statements, const Plan& plan) {
  std::uint32_t depth = 0;
  for (const cfg::Statement& statement : statements) {
    if (statement.opens()) ++depth;
    if (statement.closes()) --depth;
    if (statement.kind != cfg::Statement::Kind::Run || depth == 0) continue;
    const Segment& segment = plan.segments[statement.node];
    if (ends_at_barrier(segment) || has_several_rounds(segment)) return false;
  }
  return true;
}

std::optional<cfg::Statements> split_merges(const Plan& plan, Fault fault) {
  auto statements = cfg::structure_by_splitting(plan.graph, estimate_words(plan), fault);
  if (statements && plan.mapping.host_waves() > 1 && !barriers_stand_outside(*statements, plan)) return std::nullopt;
  return statements;
}

}  // namespace

Plan make_plan(const ir::Function& main, const Launch& launch, const CompileOptions& options) {
  const Target& target = options.target;
  Plan plan;
  cut_segments(main, plan);
  plan.uses_lds = launch.lds_bytes >= 4 && std::ranges::any_of(plan.accesses, accesses_lds, &ir::Value::op);
  plan.mapping = map_waves(launch, target, plan.uses_lds || std::ranges::any_of(plan.segments, ends_at_barrier));
  if (!plan.mapping.native()) split_into_rounds(main, options, plan);
  plan.graph = graph_of_segments(plan);
  if (options.switches.split_merges) plan.statements = split_merges(plan, options.fault);
  if (plan.statements) return plan;

  plan.layout = cfg::structure_with_reach_flags(plan.graph);
  plan.voted.resize(plan.layout.end());
  if (plan.mapping.host_waves() > 1) keep_waves_in_step(main, plan);
  return plan;
}

}  // namespace lockstep::spirv::emitter
