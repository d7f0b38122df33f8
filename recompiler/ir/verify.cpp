#include "recompiler/ir/verify.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "recompiler/cfg/dominators.hpp"
#include "recompiler/ir/graph.hpp"
#include "recompiler/ir/op_info.hpp"
#include "recompiler/ir/text.hpp"

namespace lockstep::ir {
namespace {

bool fits(Slot slot, Type type) {
  if (is_concrete(slot)) return type == static_cast<Type>(slot);
  if (slot == Slot::Int) return type == Type::U32 || type == Type::U64;
  return slot == Slot::Float ? is_float(type) : type != Type::Void;
}

bool have_types(std::span<Value* const> values, std::span<const Type> types) {
  return std::equal(values.begin(), values.end(), types.begin(), types.end(),
                    [](const Value* value, Type type) { return value->type == type; });
}

bool may_stand_in_helper(Op op) {
  return op == Op::Return || op == Op::LoadGlobal ||
         (is_pure(op) && op != Op::Ballot && op != Op::LaneBit && op != Op::Shuffle && op != Op::LoadScalar);
}

bool reads_memory(const Function& helper) {
  return std::ranges::any_of(helper.blocks(), [](const Block* block) {
    return std::ranges::any_of(block->values, [](const Value* value) { return value->op == Op::LoadGlobal; });
  });
}

std::size_t successor_count(Op terminator) {
  if (terminator == Op::Branch) return 2;
  return terminator == Op::Jump ? 1 : 0;
}

class Verifier {
 public:
  // `callable` counts the helpers that the function may call.
  Verifier(const Program& program, const Function& function, std::size_t callable, std::vector<std::string>& findings)
      : program_(program),
        function_(function),
        callable_(callable),
        findings_(findings),
        numbers_(number_in_order(function)) {}

  void run() {
    if (!check_blocks()) return;  // nothing else can be read safely
    check_edges();
    const cfg::DominatorTree tree = cfg::dominators(graph_of(function_));
    for (const Block* block : function_.blocks()) {
      check_layout(*block);
      for (const Value* value : block->values) {
        if (!check_operands_exist(*value)) continue;
        check_types(*value);
        check_dominance(*value, *block, tree);
      }
    }
    check_use_lists();
  }

 private:
  [[nodiscard]] bool is_helper() const { return &function_ != &program_.main; }
  [[nodiscard]] bool owns(const Block* block) const {
    return block != nullptr && block->id < function_.blocks().size() && function_.blocks()[block->id] == block;
  }
  [[nodiscard]] bool owns(const Value* value) const {
    return value != nullptr && value->id < function_.value_bound() && function_.value(value->id) == value;
  }
  [[nodiscard]] bool is_placed(const Value* value) const { return owns(value) && numbers_[value->id] != unnumbered; }

  bool require(bool holds, std::string_view rule) {
    if (!holds) findings_.push_back(fmt::format("{}: {}", function_.name, rule));
    return holds;
  }
  bool require(bool holds, const Block& block, std::string_view rule) {
    return holds || require(false, fmt::format("b{}: {}", block.id, rule));
  }
  bool require(bool holds, const Value& value, std::string_view rule) {
    if (holds) return true;
    const std::string name = is_placed(&value) ? fmt::format("%{}", numbers_[value.id]) : "unplaced value";
    const std::string finding = fmt::format("{} ({}): {}", name, info(value.op).name, rule);
    return owns(value.block) ? require(false, *value.block, finding) : require(false, finding);
  }

  bool check_blocks() {
    const std::size_t earlier = findings_.size();
    require(!function_.blocks().empty(), "has no block");
    require(!is_helper() || function_.blocks().size() <= 1, "a helper has more than one block");
    for (const Block* block : function_.blocks()) {
      require(owns(block), *block, "its id is not its index");
      for (const Block* to : block->successors) require(owns(to), *block, "a successor is not in the function");
      for (const Block* from : block->predecessors) require(owns(from), *block, "a predecessor is not in the function");
      for (const Value* value : block->values) require(owns(value), *block, "holds a value of another function");
    }
    return findings_.size() == earlier;
  }

  void check_edges() {
    const auto expected = graph_of(function_).predecessors();
    require(expected[0].empty(), *function_.blocks()[0], "the entry has a predecessor");
    for (const Block* block : function_.blocks()) {
      std::vector<std::uint32_t> listed;
      for (const Block* from : block->predecessors) listed.push_back(from->id);
      std::sort(listed.begin(), listed.end());
      require(listed == expected[block->id], *block, "its predecessors are not the blocks that lead to it");
      require(block->successors.size() != 2 || block->successors[0] != block->successors[1], *block,
              "both successors are the same");
    }
  }

  void check_layout(const Block& block) {
    if (require(!block.values.empty() && is_terminator(block.terminator()->op), block, "has no terminator")) {
      require(block.successors.size() == successor_count(block.terminator()->op), *block.terminator(),
              "wrong number of successors");
    }
    const std::size_t phi_count = block.phis().size();
    for (std::size_t index = 0; index < block.values.size(); ++index) {
      const Value& value = *block.values[index];
      require(value.block == &block, value, "stands in another block than it names");
      require(numbers_[value.id] == placed_count_++, value, "stands in two places");
      require(!value.is_constant(), value, "a constant stands in a block");
      require(!is_terminator(value.op) || index + 1 == block.values.size(), value, "a terminator is not last");
      require(!is_helper() || may_stand_in_helper(value.op), value, "not allowed in a helper");
      if (value.op != Op::Phi) continue;
      require(index < phi_count, value, "a phi follows another kind of value");
      require(!value.operands().empty() && value.operands().size() == block.predecessors.size(), value,
              "needs one operand for each predecessor");
    }
  }

  bool check_operands_exist(const Value& value) {
    const auto exists = [&](const Value* operand) {
      return is_placed(operand) || (owns(operand) && operand->is_constant());
    };
    return require(std::all_of(value.operands().begin(), value.operands().end(), exists), value,
                   "an operand is null or stands in no block");
  }

  void check_types(const Value& value) {
    const OpInfo& facts = info(value.op);
    require(fits(facts.result, value.type), value, "wrong result type");
    if (!facts.is_variadic()) {
      if (!require(value.operands().size() == facts.operand_count, value, "wrong number of operands")) return;
      require(operands_fit(value, facts), value, "wrong operand type");
    }
    check_special_types(value);
  }

  static bool operands_fit(const Value& value, const OpInfo& facts) {
    // No signature has two different type variables.
    const bool generic_result = !is_concrete(facts.result) && facts.result != Slot::Given;
    Type bound = generic_result ? value.type : Type::Void;
    for (std::size_t index = 0; index < facts.operand_count; ++index) {
      const Type type = value.operand(index)->type;
      if (!fits(facts.operands[index], type)) return false;
      if (is_concrete(facts.operands[index])) continue;
      if (bound != Type::Void && bound != type) return false;
      bound = type;
    }
    return true;
  }

  // What a row of ops.inc cannot say.
  void check_special_types(const Value& value) {
    switch (value.op) {
      case Op::Phi:
        require(have_types(value.operands(), std::vector(value.operands().size(), value.type)), value,
                "wrong operand type");
        break;
      case Op::Parameter:
        require(value.immediate < function_.parameters.size() && function_.parameters[value.immediate] == value.type,
                value, "no such parameter");
        break;
      case Op::Call:
      case Op::CallReading:
      case Op::UpdateGlobal:
      case Op::UpdateShared: check_helper_use(value); break;
      case Op::QuadPart: require(value.immediate < 4, value, "no such part"); break;
      case Op::StoreGlobalBytes:
      case Op::StoreSharedBytes:
        if (value.immediate == one_of_several_dwords) break;
        [[fallthrough]];
      case Op::LoadGlobalBytes:
      case Op::LoadSharedBytes: require(value.immediate - 1 < 4, value, "must move one to four bytes"); break;
      case Op::Return:
        require(have_types(value.operands(), {&function_.result, function_.result == Type::Void ? 0U : 1U}), value,
                "does not match the function's result");
        break;
      case Op::GetVariable: check_variable(value, value.type); break;
      case Op::SetVariable: check_variable(value, value.operand(0)->type); break;
      case Op::Bitcast:
        require(bit_width(value.type) == bit_width(value.operand(0)->type) &&
                    is_float(value.type) != is_float(value.operand(0)->type),
                value, "must go between an integer and a float of one width");
        break;
      case Op::FConvert:
        require(is_float(value.type) && value.type != value.operand(0)->type, value, "wrong result type");
        break;
      case Op::UToF:
      case Op::SToF: require(is_float(value.type), value, "wrong result type"); break;
      case Op::GroupId: require(value.immediate < 3, value, "no such axis"); break;
      case Op::AtomicGlobal:
      case Op::AtomicShared:
        require(value.immediate <= static_cast<std::uint64_t>(last_atomic_op), value, "no such atomic operation");
        break;
      default: break;
    }
  }

  void check_helper_use(const Value& value) {
    if (!require(value.immediate < callable_, value, "no such earlier helper")) return;
    const Function& callee = *program_.helpers[value.immediate];
    const bool parameters_fit = info(value.op).is_variadic() ? have_types(value.operands(), callee.parameters)
                                                             : callee.parameters == std::vector(3, value.type);
    require(value.type == callee.result && parameters_fit, value, "does not match the helper's signature");
    require(value.op == Op::CallReading || !reads_memory(callee), value, "the helper reads memory");
  }

  void check_variable(const Value& access, Type type) {
    require(variable_types_.emplace(access.immediate, type).first->second == type, access,
            "the variable has another type elsewhere");
  }

  void check_dominance(const Value& value, const Block& block, const cfg::DominatorTree& tree) {
    const bool is_phi = value.op == Op::Phi;
    if (is_phi && value.operands().size() != block.predecessors.size()) return;
    for (std::size_t index = 0; index < value.operands().size(); ++index) {
      const Value* const operand = value.operand(index);
      const Block* const used_in = is_phi ? block.predecessors[index] : &block;
      if (!owns(operand->block) || !tree.contains(used_in->id)) continue;
      const bool in_order = is_phi || operand->block != used_in || numbers_[operand->id] < numbers_[value.id];
      require(in_order && tree.dominates(operand->block->id, used_in->id), value,
              "an operand does not dominate its use");
    }
  }

  // Recounts every list from the operands of the values that stand in blocks.
  void check_use_lists() {
    using Pairs = std::vector<std::pair<std::uint32_t, std::uint32_t>>;  // the user's number, the operand's index
    std::vector<Pairs> expected(function_.value_bound());
    for (const Block* block : function_.blocks()) {
      for (const Value* user : block->values) {
        for (std::uint32_t index = 0; index < user->operands().size(); ++index) {
          if (owns(user->operand(index))) expected[user->operand(index)->id].emplace_back(numbers_[user->id], index);
        }
      }
    }
    Pairs listed;
    for (std::uint32_t id = 0; id < function_.value_bound(); ++id) {
      listed.clear();
      for (const Use& use : function_.value(id)->uses()) {
        listed.emplace_back(owns(use.user) ? numbers_[use.user->id] : unnumbered, use.operand);
      }
      std::sort(listed.begin(), listed.end());
      require(listed == expected[id], *function_.value(id), "its use list does not match its users' operands");
    }
  }

  const Program& program_;
  const Function& function_;
  std::size_t callable_;
  std::vector<std::string>& findings_;
  std::vector<std::uint32_t> numbers_;
  std::uint32_t placed_count_ = 0;
  std::map<std::uint64_t, Type> variable_types_;
};

}  // namespace

std::vector<std::string> broken_rules(const Program& program) {
  std::vector<std::string> findings;
  for (std::size_t index = 0; index < program.helpers.size(); ++index) {
    Verifier(program, *program.helpers[index], index, findings).run();
  }
  Verifier(program, program.main, program.helpers.size(), findings).run();
  return findings;
}

Status verify(const Program& program) {
  std::string message;
  for (const std::string& finding : broken_rules(program)) message += "\n  " + finding;
  if (message.empty()) return {};
  return internal_error("the IR is invalid:{}", message);
}

}  // namespace lockstep::ir
