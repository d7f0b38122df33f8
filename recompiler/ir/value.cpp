#include "recompiler/ir/value.hpp"

#include <algorithm>
#include <cassert>
#include <functional>
#include <vector>

#include "recompiler/faults.hpp"

namespace lockstep::ir {

namespace {

constexpr auto is_dropped = [](Use use) { return use.user->operands().empty(); };

}  // namespace

void Value::remove_use(Use use) {
  const std::span<Use> uses = uses_.items();
  const auto found = std::find(uses.begin(), uses.end(), use);
  assert(found != uses.end());
  std::copy(found + 1, uses.end(), found);
  uses_.truncate(uses.size() - 1);
}

void Value::set_operand(std::size_t index, Value* value) {
  assert(index < operands_.size());
  const Use use{this, static_cast<std::uint32_t>(index)};
  Value* const old = operand(index);
  if (value != nullptr && value != old) value->uses_.make_room(1);
  if (old != nullptr) old->remove_use(use);
  operands_.items()[index] = value;
  if (value != nullptr) value->uses_.push_into_room(use);
}

void replace_all_uses(Value& source, Value* replacement, Fault fault) {
  if (replacement == &source) return;
  const std::span<Use> uses = source.uses_.items();
  Use* moved = nullptr;
  if (replacement != nullptr) {
    if (fault == Fault::UsesLostOnFailure) source.uses_.truncate(0);
    if (fault == Fault::UsesExactGrowth) replacement->uses_.make_exact_room(uses.size());
    replacement->uses_.make_room(uses.size());
    if (fault == Fault::UsesWrongOrder) std::reverse(uses.begin(), uses.end());
    moved = replacement->uses_.extend_into_room(uses.size());
  }
  for (auto use = uses.rbegin(); use != uses.rend(); ++use) {
    use->user->operands_.items()[use->operand] = replacement;
    if (moved != nullptr) *moved++ = *use;
  }
  source.uses_.truncate(0);
}

void drop_operands(std::span<Value* const> users, Fault fault) {
  // A list this short is cheaper to walk again than to remember.
  constexpr std::size_t short_list = 4;
  std::vector<Value*> much_used;
  std::vector<bool> listed;
  for (const Value* user : users) {
    for (Value* operand : user->operands()) {
      if (operand == nullptr || operand->uses_.size() <= short_list) continue;
      if (operand->id >= listed.size()) listed.resize(2 * std::size_t{operand->id} + 1);
      if (!listed[operand->id]) much_used.push_back(operand);
      listed[operand->id] = true;
    }
  }

  const auto forget_dropped_users = [fault](Value* value) {
    const std::span<Use> uses = value->uses_.items();
    if (fault == Fault::UsesDroppedUnordered) std::partition(uses.begin(), uses.end(), std::not_fn(is_dropped));
    const auto end = std::remove_if(uses.begin(), uses.end(), is_dropped);
    value->uses_.truncate(static_cast<std::size_t>(end - uses.begin()));
  };
  for (Value* user : users) {
    const std::span<Value* const> operands = user->operands();
    user->operands_.truncate(0);
    for (Value* operand : operands) {
      if (operand != nullptr && operand->uses_.size() <= short_list) forget_dropped_users(operand);
    }
  }
  for (Value* value : much_used) forget_dropped_users(value);
}

}  // namespace lockstep::ir
