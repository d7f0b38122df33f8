// Waves stay together through untested steps, and through a counted loop: one that is entered at its head, repeats only
// from its end, and decides to on a value that is the same in all waves. A phi can be such a value only at the head of
// a counted loop, so every loop of the right shape is taken to be counted until a difference between waves reaches it.
#include "recompiler/spirv/emitter/uniformity.hpp"

#include "recompiler/spirv/emitter/memory.hpp"

namespace lockstep::spirv::emitter {
namespace {

using cfg::Step;
using ir::Op;

// By block id, for heads of loops that have the shape of a counted one: the branch that repeats the loop.
std::vector<const ir::Value*> find_latches(const ir::Function& main, const Plan& plan) {
  std::vector<const ir::Value*> latches(main.blocks().size());
  const std::vector<Step>& steps = plan.layout.steps;
  std::vector<bool> entered_at_head;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    if (steps[i].kind == Step::Kind::LoopBegin) entered_at_head.push_back(!steps[i + 1].tested);
    if (steps[i].kind != Step::Kind::LoopEnd) continue;
    const ir::Block& head = *plan.segment_at(steps[i].first).block;
    const bool end_is_certain = steps[i - 1].kind == Step::Kind::Node && !steps[i - 1].tested;
    if (entered_at_head.back() && end_is_certain && head.predecessors.size() == 2) {
      latches[head.id] = plan.segment_at(steps[i].last).exit;
    }
    entered_at_head.pop_back();
  }
  return latches;
}

bool differs_by_itself(const ir::Value& value, const std::vector<const ir::Value*>& latches) {
  if (value.op == Op::Phi) return latches[value.block->id] == nullptr;
  if (accesses_memory(value.op)) return value.op != Op::LoadScalar;
  return value.op == Op::LaneId || value.op == Op::WaveId || value.op == Op::LaneBit;
}

// By value id: whether two invocations of a group may disagree on it.
std::vector<bool> find_differences(const ir::Function& main, const std::vector<const ir::Value*>& latches) {
  std::vector<bool> differs(main.value_bound());
  std::vector<const ir::Value*> work;
  const auto mark = [&](const ir::Value* value) {
    if (differs[value->id]) return;
    differs[value->id] = true;
    work.push_back(value);
  };
  for (const ir::Block* block : main.blocks()) {
    for (const ir::Value* value : block->values) {
      if (differs_by_itself(*value, latches)) mark(value);
    }
  }
  while (!work.empty()) {
    const ir::Value* value = work.back();
    work.pop_back();
    for (const ir::Use& use : value->uses()) mark(use.user);
    if (value->op != Op::Branch || value->block == nullptr) continue;
    for (const ir::Block* head : value->block->successors) {
      if (latches[head->id] != value) continue;
      for (auto phi = head->values.begin(); (*phi)->op == Op::Phi; ++phi) mark(*phi);
    }
  }
  return differs;
}

}  // namespace

std::vector<bool> reached_together(const ir::Function& main, const Plan& plan) {
  const std::vector<const ir::Value*> latches = find_latches(main, plan);
  const std::vector<bool> differs = find_differences(main, latches);
  std::vector<bool> together;
  std::vector<bool> open{true};
  for (const Step& step : plan.layout.steps) {
    together.push_back(open.back() && !step.tested);
    if (step.kind == Step::Kind::LoopBegin) {
      const ir::Value* latch = latches[plan.segment_at(step.first).block->id];
      together.back() = together.back() && latch != nullptr && !differs[latch->id];
      open.push_back(together.back());
    }
    if (step.kind == Step::Kind::LoopEnd) open.pop_back();
  }
  return together;
}

}  // namespace lockstep::spirv::emitter
