#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "lockstep/allocation_failure.hpp"
#include "lockstep/seeded_choices.hpp"
#include "lockstep/use_list_graph.hpp"

// Runs the same edits on an old and a new form of a value class; use_list_graph.hpp lists what their traits provide.
// After every step:
//  - operands and ordered uses are equal, and nothing else about a value has changed;
//  - a list of users is exactly what the uses imply (UserLists, below).
// The new form must also keep these promises:
//  - a use list that reaches n entries has taken at most bit_width(n) + 1 allocations, and replacing a value by itself
//    or by null takes none;
//  - whichever allocation of an edit fails, once or for good, nothing has changed, nothing leaks, and a retry works.
namespace lockstep::checks {

struct UseListReport {
  std::string signature;  // the kind of failure; empty if all held
  std::string explanation;
  std::optional<std::uint64_t> failing_allocation;  // numbered through all edits, those that build the graph included
  std::uint64_t graphs = 0;
  std::uint64_t steps = 0;  // after which the whole state was compared
  std::uint64_t injected_failures = 0;
  std::uint64_t divergent_steps = 0;  // after which a stored list of users was, rightly, in another order than the uses

  [[nodiscard]] bool passed() const { return signature.empty(); }
};

namespace use_list_detail {

// A stored list of users differs from a derived one in one way. When one of a user's k uses goes, the list of uses
// loses that use, but the list of users loses the user's first entry. It thus holds each user's k latest arrivals.
class UserLists {
 public:
  explicit UserLists(std::size_t size) : arrivals_(size), wanted_(size) {}

  void note_arrival(const Step& step) {
    if (step.target != null_value) arrivals_[step.target].push_back(step.value);
  }
  void note(const Step& step, const GraphState& before) {
    if (step.edit == Edit::Set || step.edit == Edit::Add) note_arrival(step);
    if (step.edit != Edit::Replace || step.target == step.value) return;
    arrivals_[step.value].clear();
    if (step.target == null_value) return;
    const auto& moved = before[step.value].uses;
    for (auto use = moved.rbegin(); use != moved.rend(); ++use) arrivals_[step.target].push_back(use->first);
  }

  static std::vector<std::uint32_t> derived(const ValueState& value) {
    std::vector<std::uint32_t> users;
    for (const auto& use : value.uses) users.push_back(use.first);
    return users;
  }

  std::vector<std::uint32_t> stored(std::uint32_t id, const ValueState& value) {
    for (const auto& use : value.uses) {
      if (use.first < wanted_.size()) ++wanted_[use.first];
    }
    std::vector<std::uint32_t> users;
    for (auto user = arrivals_[id].rbegin(); user != arrivals_[id].rend(); ++user) {
      if (*user >= wanted_.size() || wanted_[*user] == 0) continue;
      --wanted_[*user];
      users.push_back(*user);
    }
    std::reverse(users.begin(), users.end());
    return users;
  }

 private:
  std::vector<std::vector<std::uint32_t>> arrivals_;
  std::vector<std::uint32_t> wanted_;  // all zero between calls, until a check has failed
};

// The allocations that each value's lists have taken since all its uses were last replaced.
template <class Traits>
class GrowthLedger {
 public:
  explicit GrowthLedger(std::size_t size) : lists_(size) {}

  // Says what is wrong, if anything. An Add may grow the operands too, and a Drop needs scratch space.
  std::optional<std::string> note(const Step& step, std::uint64_t allocations, DrivenGraph<Traits>& graph) {
    if (step.edit == Edit::Add || step.edit == Edit::Drop) return std::nullopt;
    const bool replaces = step.edit == Edit::Replace;
    if (replaces && step.target != step.value) lists_[step.value] = {};
    if (step.target == null_value || (replaces && step.target == step.value)) {
      if (allocations == 0) return std::nullopt;
      return "it allocates, though no list gains a use";
    }
    List& list = lists_[step.target];
    list.allocations += allocations;
    list.longest = std::max(list.longest, graph.use_count(step.target));
    const std::uint64_t allowed = (StoresUsers<Traits> ? 2 : 1) * (std::bit_width(list.longest) + std::uint64_t{1});
    if (list.allocations <= allowed) return std::nullopt;
    return value_name(step.target) + " has taken " + std::to_string(list.allocations) + " allocations to reach " +
           std::to_string(list.longest) + " uses; doubling needs at most " + std::to_string(allowed);
  }

 private:
  struct List {
    std::uint64_t allocations = 0;
    std::size_t longest = 0;
  };
  std::vector<List> lists_;
};

// The edits that give the values their operands.
inline std::vector<Step> building_edits(const UseListScript& script) {
  std::vector<Step> edits;
  for (std::uint32_t id = 0; id < script.values.size(); ++id) {
    for (const std::uint32_t operand : script.values[id].operands) edits.push_back({Edit::Add, id, operand});
  }
  return edits;
}

inline std::optional<std::string> first_difference(const GraphState& wanted, const GraphState& got) {
  const auto [want, have] = std::mismatch(wanted.begin(), wanted.end(), got.begin());
  if (want == wanted.end()) return std::nullopt;
  return value_name(static_cast<std::uint32_t>(want - wanted.begin())) + " should have " + state_text(*want) +
         "\nbut has " + state_text(*have);
}

template <class MakeOld, class MakeNew>
class UseListCheck {
  using Old = std::invoke_result_t<MakeOld>;
  using New = std::invoke_result_t<MakeNew>;

 public:
  UseListCheck(const UseListScript& script, const MakeOld& make_old, const MakeNew& make_new, UseListReport& report)
      : script_(script),
        make_new_(make_new),
        report_(report),
        old_(script, make_old),
        new_(script, make_new),
        edits_(building_edits(script)),
        building_(edits_.size()),
        users_(script.values.size()),
        growth_(script.values.size()) {
    for (std::size_t index = 0; index < script.steps.size(); ++index) {
      if (script.steps[index].edit == Edit::Drop && !(CanDropOperands<Old> && CanDropOperands<New>)) continue;
      edits_.push_back(script.steps[index]);
      step_numbers_.push_back(index + 1);
    }
  }

  bool run() {
    ++report_.graphs;
    for (at_ = 0; at_ < building_; ++at_) {
      users_.note_arrival(edits_[at_]);
      apply();
    }
    if (!forms_agree("once the graph is built")) return false;
    for (; at_ < edits_.size(); ++at_) {
      users_.note(edits_[at_], old_state_);
      apply();
      ++report_.steps;
      if (!forms_agree({})) return false;
      if (const auto wrong = growth_.note(edits_[at_], allocations_.back(), new_)) return fail("growth", *wrong);
    }
    return survives_every_failure();
  }

 private:
  void apply() {
    old_.apply(edits_[at_]);
    const AllocationCounts counts = watch_allocations([&] { new_.apply(edits_[at_]); });
    if (counts.threw) throw std::bad_alloc{};  // memory has really run out
    allocations_.push_back(counts.attempts);
  }

  bool fail(const char* signature, const std::string& cause, std::string place = {}) {
    if (place.empty()) {
      place = at_ < building_ ? "building the graph" : "step " + std::to_string(step_numbers_[at_ - building_]);
      place.append(" (").append(step_text(edits_[at_])).append(")");
    }
    report_.signature = signature;
    report_.explanation = place + ": " + cause;
    return false;
  }

  bool forms_agree(const std::string& place) {
    old_.read(old_state_);
    new_.read(new_state_);
    diverges_ = false;
    for (std::uint32_t id = 0; id < old_state_.size(); ++id) {
      const ValueState& before = old_state_[id];
      const ValueState& now = new_state_[id];
      const char* const signature = before.operands != now.operands                       ? "different-operands"
                                    : before.uses != now.uses                             ? "different-uses"
                                    : before.attributes_changed || now.attributes_changed ? "changed-attributes"
                                                                                          : nullptr;
      if (signature != nullptr) {
        return fail(signature, value_name(id) + " differs\nold: " + state_text(before) + "\nnew: " + state_text(now),
                    place);
      }
      if (!users_follow<Old>(id, before, "old", place) || !users_follow<New>(id, now, "new", place)) return false;
    }
    report_.divergent_steps += diverges_ ? 1 : 0;
    return true;
  }

  template <class Traits>
  bool users_follow(std::uint32_t id, const ValueState& value, const char* form, const std::string& place) {
    if (!(StoresUsers<Traits> || DerivesUsers<Traits>) || (value.uses.empty() && value.users.empty())) return true;
    const std::vector<std::uint32_t> derived = UserLists::derived(value);
    const std::vector<std::uint32_t> wanted = StoresUsers<Traits> ? users_.stored(id, value) : derived;
    diverges_ = diverges_ || wanted != derived;
    if (value.users == wanted) return true;
    return fail("different-users",
                value_name(id) + " should have the users " + list_text(wanted) + "\n" + form + ": " + state_text(value),
                place);
  }

  // Each trial has a fresh graph, since a failed attempt may leave spare room that would hide a later allocation.
  bool survives_every_failure() {
    DrivenGraph<New> clean{script_, make_new_};
    std::uint64_t earlier = 0;
    for (at_ = 0; at_ < edits_.size(); earlier += allocations_[at_++]) {
      if (allocations_[at_] != 0) clean.read(before_);
      clean.apply(edits_[at_]);
      if (allocations_[at_] != 0) clean.read(after_);
      for (std::uint64_t index = 0; index < allocations_[at_]; ++index) {
        if (survives({index, Failing::Once}, earlier) && survives({index, Failing::Persistently}, earlier)) continue;
        report_.failing_allocation = earlier + index;
        return false;
      }
    }
    return true;
  }

  bool survives(FailurePoint point, std::uint64_t earlier) {
    ++report_.injected_failures;
    const std::string when = "when " + describe({earlier + point.index, point.how});
    bool held = true;
    const AllocationCounts counts = watch_for_leaks([&] { held = held && trial(point, when); });
    if (counts.threw) return fail("retry-failed", when + ", the retry throws too");
    return held && (counts.live <= 0 || fail("leak", when + ", memory is never freed"));
  }

  bool trial(FailurePoint point, const std::string& when) {
    DrivenGraph<New> graph{script_, make_new_};
    for (std::size_t done = 0; done < at_; ++done) graph.apply(edits_[done]);
    // An edit may also do without the memory, and finish.
    if (watch_allocations([&] { graph.apply(edits_[at_]); }, point).threw) {
      graph.read(new_state_);
      if (const auto wrong = first_difference(before_, new_state_)) {
        return fail("changed-on-failure", when + ", the graph changes: " + *wrong);
      }
      graph.apply(edits_[at_]);
    }
    graph.read(new_state_);
    const auto wrong = first_difference(after_, new_state_);
    return !wrong || fail("wrong-after-failure", when + ", the edit ends wrong: " + *wrong);
  }

  const UseListScript& script_;
  const MakeNew& make_new_;
  UseListReport& report_;
  DrivenGraph<Old> old_;
  DrivenGraph<New> new_;
  std::vector<Step> edits_;
  std::size_t building_;                   // how many of the edits build the graph
  std::vector<std::size_t> step_numbers_;  // of the others, in the script
  std::size_t at_ = 0;
  std::vector<std::uint64_t> allocations_;  // of each edit, in the new form
  UserLists users_;
  GrowthLedger<New> growth_;
  GraphState old_state_, new_state_, before_, after_;
  bool diverges_ = false;
};

}  // namespace use_list_detail

// One script. Each `make()` returns a fresh traits object.
template <class MakeOld, class MakeNew>
UseListReport check_use_list_script(const UseListScript& script, const MakeOld& make_old, const MakeNew& make_new) {
  UseListReport report;
  use_list_detail::UseListCheck{script, make_old, make_new, report}.run();
  return report;
}

// Growth alone, on a list far longer than random graphs give.
template <class Make>
UseListReport check_use_list_growth(const Make& make, std::uint32_t merges = 4096) {
  using Traits = std::invoke_result_t<Make>;
  const UseListScript script = funnel_script(merges);
  DrivenGraph<Traits> graph{script, make};
  for (const Step& edit : use_list_detail::building_edits(script)) graph.apply(edit);
  use_list_detail::GrowthLedger<Traits> growth{script.values.size()};
  UseListReport report;
  for (const Step& step : script.steps) {
    const auto wrong = growth.note(step, watch_allocations([&] { graph.apply(step); }).attempts, graph);
    if (!wrong) continue;
    report.signature = "growth";
    report.explanation = "merging values of one use each: " + *wrong;
    break;
  }
  return report;
}

// Everything, for traits that are made without arguments. It stops at the first failure, whose explanation ends with
// the graph and its steps.
template <class New, class Old = PlainUseLists>
UseListReport check_use_lists(std::uint64_t graphs = 2000, std::uint64_t seed = 1) {
  SeededChoices choices{seed};
  const auto make_old = [] { return Old{}; };
  const auto make_new = [] { return New{}; };

  UseListReport report = check_use_list_growth(make_new);
  while (report.passed() && report.graphs < graphs) {
    const UseListScript script = random_use_list_script(choices);
    if (use_list_detail::UseListCheck{script, make_old, make_new, report}.run()) continue;
    report.explanation.append("\n\n").append(values_text(script)).append("\n").append(steps_text(script));
  }
  return report;
}

}  // namespace lockstep::checks
