#include "fuzz/module_shapes.hpp"

#include <array>

#include "fuzz/modules/builder.hpp"
#include "recompiler/support/limits.hpp"

namespace lockstep::fuzz {
namespace {

using namespace modules;

constexpr std::uint32_t operations_before_diamond = 100;
constexpr std::uint32_t operations_in_deep_block = 4;

// One chain of operations from a loaded word to a stored one, so that none is dead.
class ShapeWriter {
 public:
  ShapeWriter() {
    const Id no_result = builder_.type(Op::OpTypeVoid);
    append(code_, Op::OpFunction, {no_result, entry_, 0, builder_.type(Op::OpTypeFunction, {no_result})});
    append(code_, Op::OpLabel, {builder_.new_id()});
    place_ = value(Op::OpAccessChain, builder_.pointer_type(builder_.buffer_storage(), word_),
                   {builder_.word_buffer(0, 0), builder_.word(0), builder_.word(0)});
    input_ = last_ = value(Op::OpLoad, word_, {place_});
  }

  void operations(std::uint32_t count) {
    static constexpr std::array opcodes{Op::OpIAdd, Op::OpIMul, Op::OpBitwiseXor, Op::OpIMul, Op::OpISub};
    for (; count > 0; --count) {
      const std::uint64_t step = steps_++ % 10;
      const Op opcode = opcodes[step % opcodes.size()];
      if (step == 8) {
        repeat_ = value(opcodes[0], word_, first_operands_);
        continue;
      }
      const Id operand = step == 9 ? repeat_ : opcode == Op::OpIMul ? factor_ : input_;
      if (step == 0) first_operands_ = {last_, operand};
      last_ = value(opcode, word_, {last_, operand});
    }
  }

  void diamond() {
    const Id test = value(Op::OpULessThan, builder_.type(Op::OpTypeBool), {last_, input_});
    const Words labels{builder_.new_id(), builder_.new_id(), builder_.new_id()};
    append(code_, Op::OpSelectionMerge, {labels[2], 0});
    append(code_, Op::OpBranchConditional, {test, labels[0], labels[1]});
    Words inputs;
    for (const Id label : {labels[0], labels[1]}) {
      append(code_, Op::OpLabel, {label});
      inputs.push_back(label == labels[0] ? value(Op::OpIAdd, word_, {last_, factor_}) : last_);
      inputs.push_back(label);
      append(code_, Op::OpBranch, {labels[2]});
    }
    append(code_, Op::OpLabel, {labels[2]});
    last_ = value(Op::OpPhi, word_, inputs);
  }

  void next_block() {
    const Id label = builder_.new_id();
    append(code_, Op::OpBranch, {label});
    append(code_, Op::OpLabel, {label});
  }

  ModuleCase finish() {
    append(code_, Op::OpStore, {place_, last_});
    append(code_, Op::OpReturn, {});
    append(code_, Op::OpFunctionEnd, {});
    return {.module = builder_.finish(entry_, 1),
            .interface = {.bindings = {{.size = 4}}},
            .buffer_sizes = {4},
            .inputs = {{{.seed = 1}}, {{.seed = 2}}}};
  }

 private:
  Id value(Op opcode, Id type, const Words& operands) {
    const Id id = builder_.new_id();
    append(code_, opcode, {type, id}, operands);
    return id;
  }

  Builder builder_{spirv_1_3};
  Words& code_ = builder_.functions();
  Id entry_ = builder_.new_id();
  Id word_ = builder_.word_type();
  Id factor_ = builder_.word(0x01000193);
  Id place_ = 0;
  Id input_ = 0;
  Id last_ = 0;
  Id repeat_ = 0;
  Words first_operands_;
  std::uint64_t steps_ = 0;
};

}  // namespace

ModuleCase shaped_module(ModuleShape shape, std::uint32_t size) {
  ShapeWriter writer;
  for (std::uint32_t i = 0; i < size; ++i) {
    switch (shape) {
      case ModuleShape::Block: writer.operations(1); break;
      case ModuleShape::Diamonds:
        writer.operations(operations_before_diamond);
        writer.diamond();
        break;
      case ModuleShape::Deep:
        writer.next_block();
        writer.operations(operations_in_deep_block);
        break;
    }
  }
  return writer.finish();
}

std::uint32_t largest_size(ModuleShape shape) {
  const std::size_t frame = shaped_module(shape, 1).module.size();
  const std::size_t step = shaped_module(shape, 2).module.size() - frame;
  return literal((limits::spirv_words - frame) / step + 1);
}

}  // namespace lockstep::fuzz
