#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// An IR graph and the edits to make to it, as plain data; its text form; and its generator.
namespace lockstep::checks {

// Values are numbered from 0.
inline constexpr std::uint32_t null_value = 0xffffffff;

enum class ValueKind : std::uint8_t { Plain, Phi, Identity };
inline constexpr std::string_view value_kind_names[] = {"plain", "phi", "identity"};

struct ScriptValue {
  ValueKind kind = ValueKind::Plain;
  std::vector<std::uint32_t> operands;  // any values, later ones and this one too

  bool operator==(const ScriptValue&) const = default;
};

enum class Edit : std::uint8_t {
  Replace,  // all uses of `value`, by `target`
  Set,      // operand `index` of `value`, to `target`
  Add,      // `target`, as the last operand of `value`
  Drop,     // all operands of the values in `dropped`
};
inline constexpr std::string_view edit_names[] = {"replace", "set", "add", "drop"};

struct Step {
  Edit edit = Edit::Replace;
  std::uint32_t value = 0;
  std::uint32_t target = null_value;
  std::uint32_t index = 0;
  std::vector<std::uint32_t> dropped = {};

  bool operator==(const Step&) const = default;
};

struct UseListScript {
  std::vector<ScriptValue> values;
  std::vector<Step> steps;

  bool operator==(const UseListScript&) const = default;
};

inline std::string value_name(std::uint32_t value) {
  return value == null_value ? "null" : std::string{"%"}.append(std::to_string(value));
}

inline std::string step_text(const Step& step) {
  std::string text{edit_names[static_cast<std::size_t>(step.edit)]};
  if (step.edit == Edit::Drop) {
    for (const std::uint32_t value : step.dropped) text.append(" ").append(value_name(value));
    return text;
  }
  text.append(" ").append(value_name(step.value));
  if (step.edit == Edit::Set) text.append(" ").append(std::to_string(step.index));
  return text.append(" ").append(value_name(step.target));
}

inline std::string values_text(const UseListScript& script) {
  std::string text;
  for (std::uint32_t id = 0; id < script.values.size(); ++id) {
    const ScriptValue& value = script.values[id];
    text.append(value_name(id)).append(" = ").append(value_kind_names[static_cast<std::size_t>(value.kind)]);
    for (const std::uint32_t operand : value.operands) text.append(" ").append(value_name(operand));
    text += '\n';
  }
  return text;
}

inline std::string steps_text(const UseListScript& script) {
  std::string text;
  for (const Step& step : script.steps) text.append(step_text(step)).append("\n");
  return text;
}

// Follows how many operands each value has, which is what makes a Set valid.
inline void count_operands_after(const Step& step, std::vector<std::uint32_t>& counts) {
  if (step.edit == Edit::Add) ++counts[step.value];
  for (const std::uint32_t value : step.dropped) counts[value] = 0;
}

// `Choices` is any type whose below(n) gives a number under n. Zero is always the simplest choice.
template <class Choices>
class UseListScriptGenerator {
 public:
  explicit UseListScriptGenerator(Choices& choices) : choices_(choices) {}

  UseListScript generate() && {
    // Few values make repeated operands and self-references common; many make long lists.
    size_ = 1 + below(one_in(4) ? 6 : 64);
    has_hub_ = one_in(4);
    const std::uint32_t step_count = 1 + below(64);
    while (script_.values.size() < size_) add_value();
    while (script_.steps.size() < step_count) count_operands_after(script_.steps.emplace_back(any_step()), counts_);
    return std::move(script_);
  }

 private:
  std::uint32_t below(std::uint32_t bound) { return choices_.below(bound); }
  bool one_in(std::uint32_t odds) { return below(odds) == odds - 1; }
  std::uint32_t any_or_null() { return one_in(24) ? null_value : below(size_); }

  void add_value() {
    ScriptValue& value = script_.values.emplace_back();
    if (one_in(3)) value.kind = one_in(3) ? ValueKind::Identity : ValueKind::Phi;
    counts_.push_back(value.kind == ValueKind::Identity ? 1 : below(value.kind == ValueKind::Phi ? 9 : 5));
    while (value.operands.size() < counts_.back()) {
      const auto earlier = static_cast<std::uint32_t>(value.operands.size());
      const std::uint32_t operand = earlier != 0 && one_in(4) ? value.operands[below(earlier)] : any_or_null();
      value.operands.push_back(operand);
    }
  }

  Step any_step() {
    const std::uint32_t form = below(16);
    Step step{Edit::Replace, below(size_)};
    if (form == 15) return drop_step(step.value);
    // Many small merges into one hub show how its list grows.
    step.target = has_hub_ && !one_in(8) ? 0 : one_in(16) ? step.value : any_or_null();
    if (form == 14 && script_.values[step.value].kind != ValueKind::Identity) step.edit = Edit::Add;
    if (form >= 10 && form < 14 && counts_[step.value] != 0) {
      step.edit = Edit::Set;
      step.index = below(counts_[step.value]);
    }
    return step;
  }

  Step drop_step(std::uint32_t first) {
    Step step{.edit = Edit::Drop, .dropped = {first}};
    for (std::uint32_t more = below(4); more > 0; --more) {
      const std::uint32_t value = below(size_);
      if (std::count(step.dropped.begin(), step.dropped.end(), value) == 0) step.dropped.push_back(value);
    }
    return step;
  }

  Choices& choices_;
  UseListScript script_;
  std::vector<std::uint32_t> counts_;
  std::uint32_t size_ = 0;
  bool has_hub_ = false;
};

template <class Choices>
UseListScript random_use_list_script(Choices& choices) {
  return UseListScriptGenerator<Choices>{choices}.generate();
}

// Merges this many values of one use each into value 0, one at a time.
inline UseListScript funnel_script(std::uint32_t count) {
  UseListScript script;
  script.values.resize(std::size_t{count} + 1);
  for (std::uint32_t source = 1; source <= count; ++source) {
    script.values[source].operands = {source};
    script.steps.push_back({Edit::Replace, source, 0});
  }
  return script;
}

}  // namespace lockstep::checks
