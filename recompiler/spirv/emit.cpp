#include "recompiler/spirv/emit.hpp"

#include <algorithm>

#include "recompiler/faults.hpp"
#include "recompiler/ir/op_info.hpp"
#include "recompiler/ir/scan.hpp"
#include "recompiler/spirv/emitter/arithmetic.hpp"
#include "recompiler/spirv/emitter/flow.hpp"
#include "recompiler/spirv/emitter/lanes.hpp"
#include "recompiler/spirv/emitter/memory.hpp"
#include "recompiler/spirv/emitter/plan.hpp"
#include "recompiler/spirv/emitter/values.hpp"
#include "recompiler/support/limits.hpp"

namespace lockstep::spirv {
namespace emitter {
namespace {

using ir::Op;

Error misplaced(const ir::Value& value) {
  return internal_error("the emitter cannot write {} in this function", ir::info(value.op).name);
}

// Writes the helpers in the order of their first calls, and then any that nothing calls.
class Helpers {
 public:
  Helpers(const ir::Program& program, Memory& memory)
      : program_(program), memory_(memory), ids_(program.helpers.size()) {}

  // Writes a call, a memory access or plain arithmetic. Gives 0 for a store, and for anything else.
  Id compute(FunctionWriter& code, const ir::Value& value, std::span<const Id> operands) {
    const Id helper = ir::names_helper(value.op) ? id_of(code.module(), value.immediate) : 0;
    if (value.op != Op::Call && value.op != Op::CallReading) {
      return accesses_memory(value.op) ? memory_.access(code, value, operands, helper)
                                       : emit_arithmetic(code, value, operands);
    }
    call_.assign(1, helper);
    call_.insert(call_.end(), operands.begin(), operands.end());
    return code.op(spv::Op::OpFunctionCall, code.module().type(value.type), call_);
  }

  Status finish(ModuleWriter& module) {
    for (std::size_t written = 0, uncalled = 0; written < ids_.size(); ++written) {
      while (written == order_.size()) id_of(module, uncalled++);
      LOCKSTEP_TRY(write(module, order_[written]));
    }
    return {};
  }

 private:
  Id id_of(ModuleWriter& module, std::size_t index) {
    if (ids_[index] == 0) {
      ids_[index] = module.new_id();
      order_.push_back(index);
    }
    return ids_[index];
  }

  Status write(ModuleWriter& module, std::size_t index) {
    const ir::Function& helper = *program_.helpers[index];
    // Those with several results are far larger than the rest.
    const bool is_large = helper.result == ir::Type::Quad;
    FunctionWriter code(module, ids_[index], helper.result, helper.parameters,
                        is_large ? spv::FunctionControlMask::DontInline : spv::FunctionControlMask::MaskNone);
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
  Memory& memory_;
  std::vector<Id> ids_;
  std::vector<std::size_t> order_;
  Words call_;
};

// Writes the module around the flow, and the values inside it.
class Emitter final : RoundWriter {
 public:
  Emitter(const ir::Program& program, const Shader& shader, const Plan& plan, const CompileOptions& options)
      : main_(program.main),
        shader_(shader),
        plan_(plan),
        target_(options.target),
        module_(options.fault),
        entry_(module_.new_id()),
        code_(module_, entry_, ir::Type::Void, {}),
        values_(code_, program.main),
        lanes_(code_, plan.mapping),
        exchange_(code_, lanes_, plan),
        memory_(module_, program.main, plan.accesses, shader, out_),
        helpers_(program, memory_),
        user_data_(shader.launch.user_sgprs.size()) {}

  Result<CompiledShader> run() {
    const std::uint32_t free_bytes = target_.shared_bytes - std::min(target_.shared_bytes, exchange_.bytes());
    if (plan_.uses_lds) LOCKSTEP_TRY(memory_.allocate_lds(code_, lanes_, free_bytes));
    LOCKSTEP_TRY(write_flow(main_, plan_, {code_, values_, exchange_, *this}));
    code_.finish(0);
    LOCKSTEP_TRY(helpers_.finish(module_));
    memory_.finish();
    if (module_.size() > limits::spirv_words) return unsupported("the module would pass {} words", limits::spirv_words);
    out_.module = module_.finish(entry_, plan_.mapping.invocations());
    out_.interface.groups = plan_.mapping.groups;
    out_.interface.subgroup_size = plan_.mapping.subgroup_size;
    return std::move(out_);
  }

 private:
  Status write_round(const Round& round) override {
    for (const ir::Value* value : ir::forwards(round)) {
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

  Id own_half_of(Id ballot) {
    const Id ones = module_.constant(ir::Type::U64, 0xffff'ffff);
    const Id first = code_.word(spv::Op::OpBitwiseAnd, {lanes_.lane(), code_.u32(32)});
    return code_.op(spv::Op::OpBitwiseAnd, ir::Type::U64,
                    {ballot, code_.op(spv::Op::OpShiftLeftLogical, ir::Type::U64, {ones, first})});
  }

  Id in_own_half(Id lane) {
    return code_.word(spv::Op::OpBitFieldInsert, {lanes_.lane(), lane, code_.u32(0), code_.u32(5)});
  }

  void receive() override {
    const bool splits = module_.fault() == Fault::Wave64SplitInHalves && target_.subgroup_size == 32;
    for (std::uint32_t slot = 0; slot < sent_ballots_.size(); ++slot) {
      const Id ballot = exchange_.receive_ballot(slot);
      values_.define(*sent_ballots_[slot], splits ? own_half_of(ballot) : ballot);
    }
    for (std::uint32_t slot = 0; slot < sent_shuffles_.size(); ++slot) {
      const ir::Value& shuffle = *sent_shuffles_[slot];
      const Id from = values_.use(*shuffle.operand(1));
      values_.define(shuffle, exchange_.receive_shuffle(slot, splits ? in_own_half(from) : from));
    }
    sent_ballots_.clear();
    sent_shuffles_.clear();
  }

  const ir::Function& main_;
  const Shader& shader_;
  const Plan& plan_;
  const Target& target_;
  CompiledShader out_;
  ModuleWriter module_;
  Id entry_;
  FunctionWriter code_;
  Values values_;
  Lanes lanes_;
  Exchange exchange_;
  Memory memory_;
  Helpers helpers_;
  std::vector<Id> user_data_;
  std::vector<const ir::Value*> sent_ballots_;  // by slot
  std::vector<const ir::Value*> sent_shuffles_;
};

}  // namespace
}  // namespace emitter

Result<CompiledShader> emit(ir::Program& program, const Shader& shader, const CompileOptions& options) {
  const emitter::Plan plan = emitter::make_plan(program.main, shader.launch, options);
  return emitter::Emitter(program, shader, plan, options).run();
}

}  // namespace lockstep::spirv
