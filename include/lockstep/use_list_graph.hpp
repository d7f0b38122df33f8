#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <functional>
#include <iterator>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "lockstep/foreign_code.hpp"
#include "lockstep/use_list_script.hpp"

// Runs a script's edits on any value class, and reads its state back as numbers. A traits object owns one graph:
//
//   using Value = ...;
//   Value& create(ValueKind kind);                     // without operands; its address never changes
//   void add_operand(Value& user, Value* operand);
//   void set_operand(Value& user, std::uint32_t index, Value* operand);
//   void replace_all_uses(Value& source, Value* replacement);
//   operands(const Value&)                             // a range of Value*
//   uses(const Value&)                                 // a range of pairs or structs of (Value*, operand index)
//
// These are optional:
//
//   void drop_operands(std::span<Value* const> users); // leaves them without operands
//   users(const Value&)                                // a range of Value*, derived from the uses
//   stored_users(const Value&)                         // the same from a second list, which loses a user's first entry
//   std::uint64_t attributes(const Value&);            // a digest of all that no edit may change: opcode, flags, block
namespace lockstep::checks {

template <class Traits>
concept CanDropOperands =
    requires(Traits& traits, std::span<typename Traits::Value* const> users) { traits.drop_operands(users); };
template <class Traits>
concept DerivesUsers = requires(Traits& traits, const typename Traits::Value& value) { traits.users(value); };
template <class Traits>
concept StoresUsers = requires(Traits& traits, const typename Traits::Value& value) { traits.stored_users(value); };
template <class Traits>
concept HasAttributes = requires(Traits& traits, const typename Traits::Value& value) { traits.attributes(value); };

// One value, as numbers. `users` is empty unless the traits give them.
struct ValueState {
  std::vector<std::uint32_t> operands;
  std::vector<std::pair<std::uint32_t, std::uint32_t>> uses;
  std::vector<std::uint32_t> users;
  bool attributes_changed = false;

  bool operator==(const ValueState&) const = default;
};
using GraphState = std::vector<ValueState>;

inline constexpr std::uint32_t stray_value = null_value - 1;  // a pointer to none of the graph's values

inline std::string list_text(const std::vector<std::uint32_t>& values) {
  std::string text = "[";
  for (const std::uint32_t value : values) {
    text.append(text.size() > 1 ? " " : "").append(value == stray_value ? "stray" : value_name(value));
  }
  return text + "]";
}

inline std::string state_text(const ValueState& state) {
  std::string text = "operands " + list_text(state.operands) + ", uses [";
  for (const auto& [user, index] : state.uses) {
    text.append(text.back() == '[' ? "" : " ").append(user == stray_value ? "stray" : value_name(user));
    text.append(":").append(std::to_string(index));
  }
  text += "]";
  if (!state.users.empty()) text.append(", users ").append(list_text(state.users));
  return state.attributes_changed ? text + ", other attributes" : text;
}

template <class Traits>
class DrivenGraph {
 public:
  using Value = typename Traits::Value;

  // Makes the script's values, as yet without operands. `make()` returns a fresh traits object.
  template <class Make>
  DrivenGraph(const UseListScript& script, const Make& make) : traits_(make()) {
    values_.reserve(script.values.size());
    for (const ScriptValue& value : script.values) values_.push_back(&traits_.create(value.kind));
    if constexpr (HasAttributes<Traits>) {
      for (const Value* value : values_) attributes_.push_back(traits_.attributes(*value));
    }
    for (std::uint32_t id = 0; id < values_.size(); ++id) ids_.emplace_back(values_[id], id);
    std::sort(ids_.begin(), ids_.end(), by_address);
  }

  // Allocates only what the traits do.
  void apply(const Step& step) {
    Value* const target = step.target == null_value ? nullptr : values_[step.target];
    if (step.edit == Edit::Replace) traits_.replace_all_uses(*values_[step.value], target);
    if (step.edit == Edit::Set) traits_.set_operand(*values_[step.value], step.index, target);
    if (step.edit == Edit::Add) traits_.add_operand(*values_[step.value], target);
    if constexpr (CanDropOperands<Traits>) {
      if (step.edit == Edit::Drop) traits_.drop_operands(pointers_to(step.dropped));
    }
  }

  [[nodiscard]] std::size_t use_count(std::uint32_t id) {
    return static_cast<std::size_t>(std::ranges::distance(traits_.uses(*values_[id])));
  }

  // Reuses the room that `state` has.
  void read(GraphState& state) {
    state.resize(values_.size());
    for (std::size_t id = 0; id < values_.size(); ++id) {
      const Value& value = *values_[id];
      ValueState& read = state[id];
      number(traits_.operands(value), read.operands);
      read.uses.clear();
      for (const auto& [user, index] : traits_.uses(value)) {
        read.uses.emplace_back(id_of(user), static_cast<std::uint32_t>(index));
      }
      if constexpr (StoresUsers<Traits>) {
        number(traits_.stored_users(value), read.users);
      } else if constexpr (DerivesUsers<Traits>) {
        number(traits_.users(value), read.users);
      }
      if constexpr (HasAttributes<Traits>) read.attributes_changed = traits_.attributes(value) != attributes_[id];
    }
  }

 private:
  using Entry = std::pair<const Value*, std::uint32_t>;
  static constexpr auto by_address = [](const Entry& a, const Entry& b) { return std::less<>{}(a.first, b.first); };

  std::uint32_t id_of(const Value* value) const {
    if (value == nullptr) return null_value;
    const auto found = std::lower_bound(ids_.begin(), ids_.end(), Entry{value, 0}, by_address);
    return found != ids_.end() && found->first == value ? found->second : stray_value;
  }

  template <class Range>
  void number(Range&& values, std::vector<std::uint32_t>& ids) const {
    ids.clear();
    for (const Value* value : values) ids.push_back(id_of(value));
  }

  std::span<Value* const> pointers_to(const std::vector<std::uint32_t>& ids) {
    const ForeignCode not_under_test;
    scratch_.clear();
    for (const std::uint32_t id : ids) scratch_.push_back(values_[id]);
    return scratch_;
  }

  Traits traits_;
  std::vector<Value*> values_;
  std::vector<Entry> ids_;
  std::vector<std::uint64_t> attributes_;
  std::vector<Value*> scratch_;
};

// The contract as the plainest code that meets it, for those who have no old form to compare with.
class PlainUseLists {
 public:
  struct Value {
    std::vector<Value*> operands;
    std::vector<std::pair<Value*, std::uint32_t>> uses;
  };

  Value& create(ValueKind) { return values_.emplace_back(); }
  static const auto& operands(const Value& value) { return value.operands; }
  static const auto& uses(const Value& value) { return value.uses; }

  static void add_operand(Value& user, Value* operand) {
    user.operands.push_back(nullptr);
    set_operand(user, static_cast<std::uint32_t>(user.operands.size() - 1), operand);
  }
  static void set_operand(Value& user, std::uint32_t index, Value* operand) {
    if (Value* const old = std::exchange(user.operands[index], operand)) std::erase(old->uses, std::pair{&user, index});
    if (operand != nullptr) operand->uses.emplace_back(&user, index);
  }
  static void replace_all_uses(Value& source, Value* replacement) {
    while (replacement != &source && !source.uses.empty()) {
      set_operand(*source.uses.back().first, source.uses.back().second, replacement);
    }
  }
  static void drop_operands(std::span<Value* const> users) {
    for (Value* user : users) {
      for (std::uint32_t index = 0; index < user->operands.size(); ++index) set_operand(*user, index, nullptr);
      user->operands.clear();
    }
  }

 private:
  std::deque<Value> values_;
};

}  // namespace lockstep::checks
