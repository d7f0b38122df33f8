#include "lab/campaign/leads.hpp"

namespace lockstep::lab {
namespace {

constexpr std::size_t kept_in_family = 16;
constexpr double reductions_share = 0.7;
constexpr double wasted_share = 0.05;  // for each group
// One fault can have a signature for each opcode of a family, so further ones count as nothing new.
constexpr std::uint64_t plenty_of_findings = 6;

// Of those that `is_ready` takes, the one with the least `time`.
auto* least_served(auto& accounts, auto time, auto is_ready) {
  decltype(&accounts.begin()->second) least = nullptr;
  for (auto& [name, account] : accounts) {
    if (is_ready(account) && (least == nullptr || account.*time < least->*time)) least = &account;
  }
  return least;
}

}  // namespace

void Leads::add(Lead lead) {
  Group& group = groups_[lead.group];
  std::deque<Lead>& waiting = group.families[lead.family].waiting;
  waiting.push_back(std::move(lead));
  if (waiting.size() > kept_in_family) {
    waiting.pop_front();
  } else {
    ++group.waiting;
  }
}

std::optional<Lead> Leads::take(double available, bool searching) {
  if (searching && spent_ > reductions_share * available) return std::nullopt;
  Group* const group = least_served(groups_, &Group::wasted, [&](const Group& each) {
    // What a lead in hand will cost and bring is not known yet, and the next may show the same.
    const bool has_room = 4 * each.in_hand < jobs_;
    return each.waiting != 0 && has_room && each.wasted <= each.useful + wasted_share * available;
  });
  if (group == nullptr) return std::nullopt;
  Family* const family =
      least_served(group->families, &Family::spent, [](const Family& each) { return !each.waiting.empty(); });
  Lead lead = std::move(family->waiting.back());
  family->waiting.pop_back();
  --group->waiting;
  ++group->in_hand;
  return lead;
}

void Leads::charge(const Lead& lead, double spent, bool found_something) {
  Group& group = groups_[lead.group];
  Family& family = group.families[lead.family];
  --group.in_hand;
  family.spent += spent;
  spent_ += spent;
  const bool useful = found_something && !lead.group.empty() && ++family.findings <= plenty_of_findings;
  (useful ? group.useful : group.wasted) += spent;
}

}  // namespace lockstep::lab
