#include "recompiler/ir/value.hpp"

#include <algorithm>
#include <cassert>
#include <functional>
#include <vector>

#include "recompiler/faults.hpp"
#include "recompiler/ir/scan.hpp"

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
  std::span<const Use> moved = source.uses();
  if (replacement == nullptr) {
    source.uses_.truncate(0);
  } else {
    if (fault == Fault::UsesLostOnFailure && !moved.empty())
      moved[0].user->operands_.items()[moved[0].operand] = nullptr;
    if (fault == Fault::UsesExactGrowth) replacement->uses_.make_exact_room(moved.size());
    if (fault == Fault::UsesWrongOrder) std::ranges::reverse(source.uses_.items());
    replacement->uses_.take_reversed(source.uses_);
    moved = replacement->uses().last(moved.size());
  }
  // The users of a long list are not in the cache.
  for (std::size_t at = 0; at < moved.size(); ++at) {
    if (at + prefetch_distance < moved.size())
      __builtin_prefetch(&moved[at + prefetch_distance].user->operands_, /*write*/ 1);
    moved[at].user->operands_.items()[moved[at].operand] = replacement;
  }
}

void drop_operands(std::span<Value* const> users, Fault fault) {
  // A list this short is cheaper to walk again than to remember.
  constexpr std::size_t short_list = 4;
  std::vector<Value*> much_used;
  std::vector<bool> listed;
  for (const Value* user : forwards(users)) {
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
    std::size_t kept = 0;
    for (std::size_t at = 0; at < uses.size(); ++at) {
      if (at + prefetch_distance < uses.size()) __builtin_prefetch(&uses[at + prefetch_distance].user->operands_);
      if (!is_dropped(uses[at])) uses[kept++] = uses[at];
    }
    value->uses_.truncate(kept);
  };
  for (Value* user : forwards(users)) {
    const std::span<Value* const> operands = user->operands();
    user->operands_.truncate(0);
    for (Value* operand : operands) {
      if (operand != nullptr && operand->uses_.size() <= short_list) forget_dropped_users(operand);
    }
  }
  for (Value* value : much_used) forget_dropped_users(value);
}

}  // namespace lockstep::ir
