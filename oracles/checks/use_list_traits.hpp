#pragma once

#include <deque>

#include "lockstep/use_list_script.hpp"
#include "oracles/reference/use_lists.hpp"
#include "recompiler/options.hpp"
#include "recompiler/support/random.hpp"

// Our value classes as lockstep/use_lists.hpp drives them.
namespace lockstep {

class IrValueTraits {
 public:
  using Value = ir::Value;
  using Rewrite = decltype(Algorithms::replace_all_uses);

  explicit IrValueTraits(Rewrite rewrite = &ir::replace_all_uses, Fault fault = {})
      : rewrite_(rewrite), fault_(fault) {}

  Value& create(checks::ValueKind kind) {
    constexpr ir::Op ops[] = {ir::Op::Call, ir::Op::Phi, ir::Op::Identity};
    const auto id = static_cast<std::uint32_t>(values_.size());
    Value& value = values_.emplace_back(ops[static_cast<std::size_t>(kind)], ir::Type::U32, id);
    value.immediate = id;
    return value;
  }

  static auto operands(const Value& value) { return value.operands(); }
  static auto uses(const Value& value) { return value.uses(); }
  static std::uint64_t attributes(const Value& value) {
    const std::uint64_t head =
        std::uint64_t{value.id} << 16 | static_cast<unsigned>(value.op) << 8 | static_cast<unsigned>(value.type);
    return mix(mix(head) + value.immediate) + reinterpret_cast<std::uintptr_t>(value.block);
  }

  static void add_operand(Value& user, Value* operand) { user.add_operand(operand); }
  static void set_operand(Value& user, std::uint32_t index, Value* operand) { user.set_operand(index, operand); }
  void replace_all_uses(Value& source, Value* replacement) const { rewrite_(source, replacement, fault_); }
  void drop_operands(std::span<Value* const> users) const { ir::drop_operands(users, fault_); }

 private:
  Rewrite rewrite_;
  Fault fault_;
  std::deque<Value> values_;
};

class TwoListTraits {
 public:
  using Value = reference::TwoListValue;

  Value& create(checks::ValueKind) { return values_.emplace_back(); }

  static const auto& operands(const Value& value) { return value.operands(); }
  static const auto& uses(const Value& value) { return value.uses(); }
  static const auto& stored_users(const Value& value) { return value.users(); }

  static void add_operand(Value& user, Value* operand) { user.add_operand(operand); }
  static void set_operand(Value& user, std::uint32_t index, Value* operand) { user.set_operand(index, operand); }
  static void replace_all_uses(Value& source, Value* replacement) { source.replace_all_uses(replacement); }
  static void drop_operands(std::span<Value* const> users) {
    for (Value* user : users) user->drop_operands();
  }

 private:
  std::deque<Value> values_;
};

}  // namespace lockstep
