#include "recompiler/spirv/emitter/flow.hpp"

#include "recompiler/support/list_table.hpp"

namespace lockstep::spirv::emitter {
namespace {

using cfg::Statement;
using cfg::Step;
using ir::Op;

// Set in `next` while a wave waits at a Barrier. No test matches such a position, so the wave falls through to the end.
constexpr std::uint32_t parked_bit = 0x80000000;

// What both forms of flow do inside a segment.
class Flow {
 protected:
  Flow(const ir::Function& main, const Plan& plan, const FlowWriters& writers)
      : plan_(plan),
        code_(writers.code),
        values_(writers.values),
        rounds_(writers.rounds),
        exits_(main.blocks().size(), [&](auto add) {
          for (const ir::Block* block : main.blocks()) {
            for (std::uint32_t i = 0; i < block->predecessors.size(); ++i)
              add(block->predecessors[i]->id, Edge{block, i});
          }
        }) {}

  // Unless `open_test` is 0, it is the condition of a test that only some waves pass; host barriers go outside it.
  Status write_rounds(const Segment& segment, Id open_test) {
    LOCKSTEP_TRY(rounds_.write_round(segment.rounds.front()));
    for (const Round& round : std::span{segment.rounds}.subspan(1)) {
      if (open_test != 0) values_.close_test();
      emit_barrier(code_, spv::Scope::Workgroup);
      if (open_test != 0) values_.open_test(open_test);
      rounds_.receive();
      LOCKSTEP_TRY(rounds_.write_round(round));
    }
    return {};
  }

  // Gives the condition of a two-way branch, else 0.
  Id write_exit(const Segment& segment) {
    if (segment.exit->op == Op::Barrier) {
      if (!plan_.parks) emit_barrier(code_, spv::Scope::Workgroup);
      return 0;
    }
    for (const auto& [to, operand] : exits_[segment.block->id]) {
      for (const ir::Value* phi : to->phis()) {
        const Id incoming = values_.use(*phi->operand(operand));
        code_.store(values_.inbox(*phi), incoming);
      }
    }
    return segment.block->successors.size() == 2 ? values_.use(*segment.exit->operand(0)) : 0;
  }

  Variable next() {
    if (next_.id == 0) next_ = code_.variable(ir::Type::U32);
    return next_;
  }

  void set_next(Id value) { code_.store(next(), value); }

  Id next_is_within(std::uint32_t first, std::uint32_t last) {
    const Id held = code_.load(next());
    if (first == last) return code_.test(spv::Op::OpIEqual, {held, code_.u32(first)});
    return code_.test(spv::Op::OpULessThanEqual,
                      {code_.word(spv::Op::OpISub, {held, code_.u32(first)}), code_.u32(last - first)});
  }

  Id next_is(std::uint32_t number) { return next_is_within(number, number); }

  const Plan& plan_;
  FunctionWriter& code_;
  Values& values_;
  std::vector<Loop> open_loops_;

 private:
  struct Edge {
    const ir::Block* to = nullptr;
    std::uint32_t operand = 0;  // of the phis there
  };

  RoundWriter& rounds_;
  Variable next_;
  ListTable<Edge> exits_;  // by the id of the block they come from
};

// Follows cfg::Statements; `next` holds the index of a segment.
class NestedFlow : Flow {
 public:
  NestedFlow(const ir::Function& main, const Plan& plan, const FlowWriters& writers)
      : Flow(main, plan, writers), copies_left_(plan.segments.size()) {}

  Status write(const cfg::Statements& statements) {
    for (const auto [kind, node] : statements) {
      if (kind == Statement::Kind::Run) ++copies_left_[node];
    }
    for (const auto [kind, node] : statements) {
      switch (kind) {
        case Statement::Kind::Run: LOCKSTEP_TRY(write_segment(node)); break;
        case Statement::Kind::IfTaken: values_.open_test(taken_is(node)); break;
        case Statement::Kind::IfNext: values_.open_test(next_is(node)); break;
        case Statement::Kind::Else: values_.begin_else(); break;
        case Statement::Kind::EndIf: values_.close_test(); break;
        case Statement::Kind::LoopBegin: open_loops_.push_back(code_.begin_loop()); break;
        case Statement::Kind::LoopEnd:
          code_.end_loop(open_loops_.back(), next_is(node));
          open_loops_.pop_back();
          break;
        case Statement::Kind::SetNext: set_next(code_.u32(node)); break;
        case Statement::Kind::SetTaken:
          set_next(code_.word(spv::Op::OpSelect, {condition_, code_.u32(successors_[0]), code_.u32(successors_[1])}));
          break;
      }
    }
    return {};
  }

 private:
  Status write_segment(std::uint32_t node) {
    const bool comes_again = --copies_left_[node] != 0;
    if (comes_again) values_.begin_clone();
    LOCKSTEP_TRY(write_rounds(plan_.segments[node], 0));
    condition_ = write_exit(plan_.segments[node]);
    successors_ = plan_.graph.successors[node];
    if (comes_again) values_.end_clone();
    return {};
  }

  Id taken_is(std::uint32_t node) {
    return node == successors_[0] ? condition_ : code_.test(spv::Op::OpLogicalNot, {condition_});
  }

  std::vector<std::uint32_t> copies_left_;  // by segment
  // Of the segment written last.
  Id condition_ = 0;
  std::span<const std::uint32_t> successors_;
};

// Follows a cfg::Layout; `next` holds a position in it.
class FlaggedFlow : Flow {
 public:
  FlaggedFlow(const ir::Function& main, const Plan& plan, const FlowWriters& writers)
      : Flow(main, plan, writers), exchange_(writers.exchange) {}

  Status write() { return plan_.parks ? write_phases() : write_steps(); }

 private:
  // In each turn, every wave runs until it parks or ends. The vote is the guest's barrier.
  Status write_phases() {
    const Loop phases = code_.begin_loop();
    LOCKSTEP_TRY(write_steps());
    const Id held = code_.load(next());
    set_next(code_.word(spv::Op::OpBitwiseAnd, {held, code_.u32(~parked_bit)}));
    code_.end_loop(phases, exchange_.vote(code_.test(spv::Op::OpUGreaterThanEqual, {held, code_.u32(parked_bit)})));
    return {};
  }

  Status write_steps() {
    for (const Step& step : plan_.layout.steps) {
      if (step.kind == Step::Kind::Node) {
        LOCKSTEP_TRY(write_segment(step));
      } else if (step.kind == Step::Kind::LoopBegin) {
        if (step.tested) values_.open_test(next_is_within(step.first, step.last));
        open_loops_.push_back(code_.begin_loop());
      } else {
        const Id again = next_is(step.first);
        code_.end_loop(open_loops_.back(), plan_.voted[step.first] ? exchange_.vote(again) : again);
        open_loops_.pop_back();
        if (step.tested) values_.close_test();
      }
    }
    return {};
  }

  Status write_segment(const Step& step) {
    const Segment& segment = plan_.segment_at(step.first);
    const Id wanted = step.tested ? next_is_within(step.first, step.last) : 0;
    if (step.tested) values_.open_test(wanted);
    LOCKSTEP_TRY(write_rounds(segment, plan_.mapping.host_waves() > 1 ? wanted : 0));
    const Id condition = write_exit(segment);
    if (plan_.layout.steps.size() > 1) set_next(successor_position(plan_.layout.order[step.first], condition));
    if (step.tested) values_.close_test();
    return {};
  }

  Id successor_position(std::uint32_t node, Id condition) {
    const std::vector<std::uint32_t>& successors = plan_.graph.successors[node];
    const std::uint32_t flags = plan_.parks && plan_.segments[node].exit->op == Op::Barrier ? parked_bit : 0;
    const auto position = [&](std::size_t index) {
      return code_.u32(plan_.layout.position[successors[index]] | flags);
    };
    if (successors.empty()) return code_.u32(plan_.layout.end());
    if (successors.size() == 1) return position(0);
    return code_.word(spv::Op::OpSelect, {condition, position(0), position(1)});
  }

  Exchange& exchange_;
};

}  // namespace

Status write_flow(const ir::Function& main, const Plan& plan, const FlowWriters& writers) {
  if (plan.statements) return NestedFlow(main, plan, writers).write(*plan.statements);
  return FlaggedFlow(main, plan, writers).write();
}

}  // namespace lockstep::spirv::emitter
