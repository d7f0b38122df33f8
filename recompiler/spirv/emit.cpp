#include "recompiler/spirv/emit.hpp"

#include <algorithm>

#include "recompiler/ir/op_info.hpp"
#include "recompiler/spirv/emitter/arithmetic.hpp"
#include "recompiler/spirv/emitter/lanes.hpp"
#include "recompiler/spirv/emitter/memory.hpp"
#include "recompiler/spirv/emitter/plan.hpp"
#include "recompiler/spirv/emitter/values.hpp"
#include "recompiler/support/limits.hpp"

namespace lockstep::spirv {
namespace emitter {
namespace {

using cfg::Step;
using ir::Op;

// Set in `next` while a wave waits at a Barrier. No test matches such a position, so the wave falls through to the end.
constexpr std::uint32_t parked_bit = 0x80000000;

Error misplaced(const ir::Value& value) {
  return internal_error("the emitter cannot write {} in this function", ir::info(value.op).name);
}

// Writes the helpers that are called, in the order of their first calls.
class Helpers {
 public:
  explicit Helpers(const ir::Program& program) : program_(program), ids_(program.helpers.size()) {}

  // Writes a call or plain arithmetic. Gives 0 for anything else.
  Id compute(FunctionWriter& code, const ir::Value& value, std::span<const Id> operands) {
    if (value.op != Op::Call) return emit_arithmetic(code, value, operands);
    Id& callee = ids_[value.immediate];
    if (callee == 0) {
      callee = code.module().new_id();
      called_.push_back(value.immediate);
    }
    Words words{callee};
    words.insert(words.end(), operands.begin(), operands.end());
    return code.op(spv::Op::OpFunctionCall, code.module().type(value.type), words);
  }

  Status finish(ModuleWriter& module) {
    for (std::size_t written = 0; written < called_.size(); ++written) LOCKSTEP_TRY(write(module, called_[written]));
    return {};
  }

 private:
  Status write(ModuleWriter& module, std::size_t index) {
    const ir::Function& helper = *program_.helpers[index];
    FunctionWriter code(module, ids_[index], helper.result, helper.parameters);
    Values values(code, helper);
    for (const ir::Value* value : helper.blocks().front()->values) {
      const std::span<const Id> operands = values.use_operands(*value);
      if (value->op == Op::Return) {
        code.finish(operands.front());
        break;
      }
      const Id id = value->op == Op::Parameter ? code.parameter(value->immediate) : compute(code, *value, operands);
      if (id == 0) return misplaced(*value).within(helper.name);
      values.define(*value, id);
    }
    return {};
  }

  const ir::Program& program_;
  std::vector<Id> ids_;
  std::vector<std::size_t> called_;
};

// Follows a plan, step by step.
class Emitter {
 public:
  Emitter(const ir::Program& program, const Shader& shader, const Plan& plan)
      : shader_(shader),
        plan_(plan),
        entry_(module_.new_id()),
        code_(module_, entry_, ir::Type::Void, {}),
        values_(code_, program.main),
        helpers_(program),
        lanes_(code_, plan.mapping),
        exchange_(code_, lanes_, plan),
        memory_(code_, shader, out_),
        user_data_(shader.launch.user_sgprs.size()),
        phi_operands_(program.main.blocks().size()) {
    if (plan.layout.steps.size() > 1) next_ = code_.variable(ir::Type::U32);
    for (const ir::Block* block : program.main.blocks()) {
      for (auto phi = block->values.begin(); (*phi)->op == Op::Phi; ++phi) {
        for (std::uint32_t i = 0; i < block->predecessors.size(); ++i) {
          phi_operands_[block->predecessors[i]->id].push_back({*phi, i});
        }
      }
    }
  }

  Result<CompiledShader> run(const Target& target) {
    const std::uint32_t free_bytes = target.shared_bytes - std::min(target.shared_bytes, exchange_.bytes());
    if (plan_.uses_lds) LOCKSTEP_TRY(memory_.allocate_lds(lanes_, free_bytes));
    LOCKSTEP_TRY(plan_.parks ? write_phases() : write_steps());
    code_.finish(0);
    memory_.finish();
    LOCKSTEP_TRY(helpers_.finish(module_));
    if (module_.size() > limits::spirv_words) return unsupported("the module would pass {} words", limits::spirv_words);
    out_.module = module_.finish(entry_, plan_.mapping.invocations());
    out_.interface.groups = plan_.mapping.groups;
    out_.interface.subgroup_size = plan_.mapping.subgroup_size;
    return std::move(out_);
  }

 private:
  // In each turn, every wave runs until it parks or ends. The vote is the guest's barrier.
  Status write_phases() {
    const Loop phases = code_.begin_loop();
    LOCKSTEP_TRY(write_steps());
    const Id next = code_.load(next_);
    code_.store(next_, code_.word(spv::Op::OpBitwiseAnd, {next, code_.u32(~parked_bit)}));
    code_.end_loop(phases, exchange_.vote(code_.test(spv::Op::OpUGreaterThanEqual, {next, code_.u32(parked_bit)})));
    return {};
  }

  Status write_steps() {
    std::vector<Loop> loops;
    for (const Step& step : plan_.layout.steps) {
      if (step.kind == Step::Kind::Node) {
        LOCKSTEP_TRY(write_segment(step));
      } else if (step.kind == Step::Kind::LoopBegin) {
        if (step.tested) values_.open_test(next_is_within(step.first, step.last));
        loops.push_back(code_.begin_loop());
      } else {
        const Id again = next_is_within(step.first, step.first);
        code_.end_loop(loops.back(), plan_.voted[step.first] ? exchange_.vote(again) : again);
        loops.pop_back();
        if (step.tested) values_.close_test();
      }
    }
    return {};
  }

  Id next_is_within(std::uint32_t first, std::uint32_t last) {
    const Id next = code_.load(next_);
    if (first == last) return code_.test(spv::Op::OpIEqual, {next, code_.u32(first)});
    return code_.test(spv::Op::OpULessThanEqual,
                      {code_.word(spv::Op::OpISub, {next, code_.u32(first)}), code_.u32(last - first)});
  }

  Status write_segment(const Step& step) {
    const Segment& segment = plan_.segment_at(step.first);
    const Id wanted = step.tested ? next_is_within(step.first, step.last) : 0;
    const bool waves_may_differ = step.tested && plan_.mapping.host_waves() > 1;
    if (step.tested) values_.open_test(wanted);
    LOCKSTEP_TRY(write_round(segment.rounds.front()));
    for (const Round& round : std::span{segment.rounds}.subspan(1)) {
      if (waves_may_differ) values_.close_test();
      emit_barrier(code_, spv::Scope::Workgroup);
      if (waves_may_differ) values_.open_test(wanted);
      receive();
      LOCKSTEP_TRY(write_round(round));
    }
    write_exit(segment, step.first);
    if (step.tested) values_.close_test();
    return {};
  }

  void write_exit(const Segment& segment, std::uint32_t position) {
    if (segment.exit->op == Op::Barrier) {
      if (!plan_.parks) emit_barrier(code_, spv::Scope::Workgroup);
      const std::uint32_t rest = plan_.layout.position[plan_.layout.order[position] + 1];
      code_.store(next_, code_.u32(plan_.parks ? rest | parked_bit : rest));
      return;
    }
    for (const auto& [phi, operand] : phi_operands_[segment.block->id]) {
      const Id incoming = values_.use(*phi->operand(operand));
      code_.store(values_.inbox(*phi), incoming);
    }
    if (next_.id != 0) code_.store(next_, successor_position(*segment.block));
  }

  Id successor_position(const ir::Block& block) {
    const auto position = [&](std::size_t index) {
      return code_.u32(plan_.layout.position[plan_.first_segment[block.successors[index]->id]]);
    };
    if (block.successors.empty()) return code_.u32(plan_.layout.end());
    if (block.successors.size() == 1) return position(0);
    return code_.word(spv::Op::OpSelect, {values_.use(*block.terminator()->operand(0)), position(0), position(1)});
  }

  Status write_round(const Round& round) {
    for (const ir::Value* value : round) {
      if (!plan_.mapping.native() && (value->op == Op::Ballot || value->op == Op::Shuffle)) {
        send(*value);
      } else if (value->op == Op::WaveFence) {
        emit_barrier(code_, spv::Scope::Subgroup);
      } else if (value->op == Op::Phi) {
        values_.define(*value, code_.load(values_.inbox(*value)));
      } else {
        const Id id = compute(*value, values_.use_operands(*value));
        if (id == 0 && !accesses_memory(value->op)) return misplaced(*value);
        values_.define(*value, id);
      }
    }
    return {};
  }

  Id compute(const ir::Value& value, std::span<const Id> operands) {
    if (accesses_memory(value.op)) return memory_.access(value, operands);
    switch (value.op) {
      case Op::UserData: return user_data(static_cast<std::uint32_t>(value.immediate));
      case Op::LaneId: return lanes_.lane();
      case Op::WaveId: return lanes_.guest_wave();
      case Op::GroupId: return lanes_.guest_group(static_cast<std::uint32_t>(value.immediate));
      case Op::LaneBit: return lanes_.lane_bit(operands[0], operands[1]);
      case Op::Ballot: return lanes_.ballot(operands[0]);
      case Op::Shuffle: return lanes_.shuffle(operands[0], operands[1]);
      default: return helpers_.compute(code_, value, operands);
    }
  }

  Id user_data(std::uint32_t index) {
    Id& id = user_data_.at(index);
    if (id == 0) {
      id = module_.spec_constant(index, shader_.launch.user_sgprs[index]);
      out_.interface.spec_constants.push_back({.id = index, .bits = shader_.launch.user_sgprs[index]});
    }
    return id;
  }

  void send(const ir::Value& value) {
    const Id sent = values_.use(*value.operand(0));
    if (value.op == Op::Ballot) {
      exchange_.send_ballot(static_cast<std::uint32_t>(sent_ballots_.size()), sent);
      sent_ballots_.push_back(&value);
    } else {
      exchange_.send_shuffle(static_cast<std::uint32_t>(sent_shuffles_.size()), sent);
      sent_shuffles_.push_back(&value);
    }
  }

  void receive() {
    for (std::uint32_t slot = 0; slot < sent_ballots_.size(); ++slot) {
      values_.define(*sent_ballots_[slot], exchange_.receive_ballot(slot));
    }
    for (std::uint32_t slot = 0; slot < sent_shuffles_.size(); ++slot) {
      const ir::Value& shuffle = *sent_shuffles_[slot];
      values_.define(shuffle, exchange_.receive_shuffle(slot, values_.use(*shuffle.operand(1))));
    }
    sent_ballots_.clear();
    sent_shuffles_.clear();
  }

  const Shader& shader_;
  const Plan& plan_;
  CompiledShader out_;
  ModuleWriter module_;
  Id entry_;
  FunctionWriter code_;
  Values values_;
  Helpers helpers_;
  Lanes lanes_;
  Exchange exchange_;
  Memory memory_;
  Variable next_;  // see cfg::Layout
  std::vector<Id> user_data_;
  std::vector<std::vector<ir::Use>> phi_operands_;  // by the id of the block they come from
  std::vector<const ir::Value*> sent_ballots_;      // by slot
  std::vector<const ir::Value*> sent_shuffles_;
};

}  // namespace
}  // namespace emitter

Result<CompiledShader> emit(ir::Program& program, const Shader& shader, const CompileOptions& options) {
  const emitter::Plan plan = emitter::make_plan(program.main, shader.launch, options.target);
  return emitter::Emitter(program, shader, plan).run(options.target);
}

}  // namespace lockstep::spirv
