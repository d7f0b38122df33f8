#include "recompiler/ir/value.hpp"

#include <algorithm>
#include <cassert>

namespace lockstep::ir {

// Reserving only the exact need would make many small rewrites into one value quadratic.
void Value::make_room_for_uses(std::size_t extra) {
  const std::size_t need = uses_.size() + extra;
  if (need > uses_.capacity()) uses_.reserve(std::max(need, 2 * uses_.capacity()));
}

void Value::remove_use(Use use) {
  if (uses_.back() == use) {
    uses_.pop_back();
    return;
  }
  const auto found = std::find(uses_.begin(), uses_.end(), use);
  assert(found != uses_.end());
  uses_.erase(found);
}

void Value::add_operand(Value* value) {
  if (value != nullptr) value->make_room_for_uses(1);
  const auto index = static_cast<std::uint32_t>(operands_.size());
  if (index == 0) operands_.reserve(3);  // enough for nearly every operation
  operands_.push_back(value);
  if (value != nullptr) value->uses_.push_back({this, index});
}

void Value::set_operand(std::size_t index, Value* value) {
  assert(index < operands_.size());
  const Use use{this, static_cast<std::uint32_t>(index)};
  Value* const old = operands_[index];
  if (value != nullptr && value != old) value->make_room_for_uses(1);
  if (old != nullptr) old->remove_use(use);
  operands_[index] = value;
  if (value != nullptr) value->uses_.push_back(use);
}

void replace_all_uses(Value& source, Value* replacement) {
  if (replacement == &source) return;
  if (replacement != nullptr) {
    replacement->make_room_for_uses(source.uses_.size());
    replacement->uses_.insert(replacement->uses_.end(), source.uses_.rbegin(), source.uses_.rend());
  }
  for (const Use& use : source.uses_) use.user->operands_[use.operand] = replacement;
  source.uses_.clear();
}

void drop_operands(std::span<Value* const> users) {
  std::vector<Value*> used;
  std::vector<bool> listed;
  for (const Value* user : users) {
    for (Value* operand : user->operands_) {
      if (operand == nullptr) continue;
      if (operand->id >= listed.size()) listed.resize(2 * std::size_t{operand->id} + 1);
      if (!listed[operand->id]) used.push_back(operand);
      listed[operand->id] = true;
    }
  }
  for (Value* user : users) user->operands_ = std::vector<Value*>();
  for (Value* value : used) std::erase_if(value->uses_, [](const Use& use) { return use.user->operands_.empty(); });
}

}  // namespace lockstep::ir
