#include "recompiler/spirv/emitter/values.hpp"

namespace lockstep::spirv::emitter {

Values::Values(FunctionWriter& code, const ir::Function& function) : code_(code), entries_(function.value_bound()) {}

void Values::define(const ir::Value& value, Id id) {
  entries_[value.id].id = id;
  entries_[value.id].at_home = false;
  held_.push_back(&value);
}

Id Values::use(const ir::Value& value) {
  if (value.is_constant()) return code_.module().constant(value.type, value.immediate);
  Entry& entry = entries_[value.id];
  if (entry.id == 0) {
    define(value, code_.load({entry.home, value.type}));
    entry.at_home = true;
  }
  if (in_clone_) clone_uses_.push_back(&value);
  ++entry.uses_written;
  return entry.id;
}

std::span<const Id> Values::use_operands(const ir::Value& user) {
  operands_.clear();
  for (const ir::Value* operand : user.operands()) operands_.push_back(use(*operand));
  return operands_;
}

Variable Values::inbox(const ir::Value& phi) {
  Id& variable = entries_[phi.id].inbox;
  if (variable == 0) variable = code_.variable(phi.type).id;
  return {variable, phi.type};
}

void Values::open_test(Id condition) { tests_.push_back({code_.begin_if(condition), held_.size()}); }

void Values::begin_else() {
  release_innermost();
  code_.begin_else(tests_.back().selection);
}

void Values::close_test() {
  release_innermost();
  code_.end_if(tests_.back().selection);
  tests_.pop_back();
}

void Values::begin_clone() {
  in_clone_ = true;
  held_before_clone_ = held_.size();
}

void Values::end_clone() {
  // What only the clone itself uses needs no variable.
  for (const ir::Value* value : std::span{held_}.subspan(held_before_clone_)) {
    if (!has_uses_left(*value)) entries_[value->id].id = 0;
  }
  for (const ir::Value* value : clone_uses_) --entries_[value->id].uses_written;
  clone_uses_.clear();
  in_clone_ = false;
}

void Values::release_innermost() {
  for (const ir::Value* value : std::span{held_}.subspan(tests_.back().first_held)) {
    Entry& entry = entries_[value->id];
    if (entry.id != 0 && !entry.at_home && has_uses_left(*value)) {
      if (entry.home == 0) entry.home = code_.variable(value->type).id;
      code_.store({entry.home, value->type}, entry.id);
    }
    entry.id = 0;
  }
  held_.resize(tests_.back().first_held);
}

}  // namespace lockstep::spirv::emitter
