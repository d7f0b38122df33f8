#include "oracles/reference/use_lists.hpp"

#include <algorithm>

namespace lockstep::reference {

void replace_all_uses(ir::Value& source, ir::Value* replacement, Fault) {
  if (replacement == &source) return;
  while (!source.uses().empty()) {
    const ir::Use last = source.uses().back();
    last.user->set_operand(last.operand, replacement);
  }
}

void TwoListValue::add_operand(TwoListValue* value) {
  operands_.push_back(nullptr);
  set_operand(static_cast<std::uint32_t>(operands_.size() - 1), value);
}

void TwoListValue::set_operand(std::uint32_t index, TwoListValue* value) {
  const Use use{this, index};
  if (TwoListValue* const old = operands_[index]) {
    old->uses_.erase(std::find(old->uses_.begin(), old->uses_.end(), use));
    old->users_.erase(std::find(old->users_.begin(), old->users_.end(), this));
  }
  operands_[index] = value;
  if (value == nullptr) return;
  value->uses_.push_back(use);
  value->users_.push_back(this);
}

void TwoListValue::drop_operands() {
  for (std::uint32_t index = 0; index < operands_.size(); ++index) set_operand(index, nullptr);
  operands_.clear();
}

void TwoListValue::replace_all_uses(TwoListValue* replacement) {
  if (replacement == this) return;
  for (auto use = uses_.rbegin(); use != uses_.rend(); ++use) {
    use->user->operands_[use->operand] = replacement;
    if (replacement == nullptr) continue;
    replacement->uses_.push_back(*use);
    replacement->users_.push_back(use->user);
  }
  uses_.clear();
  users_.clear();
}

}  // namespace lockstep::reference
