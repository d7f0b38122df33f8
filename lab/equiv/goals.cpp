#include "lab/equiv/goals.hpp"

#include <algorithm>
#include <tuple>

#include "lab/equiv/values.hpp"

namespace lockstep::equiv {

using machine::Comparison;

Goals::Goals(const Modules& modules, const Evidence& evidence) : modules_(modules) {
  for (std::size_t side = 0; side < 2; ++side) {
    differs_[side].resize(modules[side]->instruction_bound());
    bool differs = false;
    for (const spirv::Instruction instruction : *modules[side]) {
      if (instruction.opcode == spv::Op::OpLabel) differs = evidence.differs(side, instruction.result);
      differs_[side][instruction.handle] = differs;
    }
  }
}

Goals::Site& Goals::site_of(std::size_t side, const Comparison& comparison) {
  std::size_t& number = numbers_[std::uint64_t{comparison.instruction} << 32 | comparison.component << 1 | side];
  if (number != 0) return sites_[number - 1];
  Site& site = sites_.emplace_back(Site{side, comparison.instruction, comparison.component, is_float(comparison.type)});
  number = sites_.size();
  if (comparison.opcode != spv::Op::OpSwitch) {
    site.aims = {{0, Relation::Less}, {0, Relation::Equal}, {0, Relation::Greater}};
    return site;
  }
  const auto words = modules_[side]->at(comparison.instruction).operands;
  const std::size_t literal = machine::is_wide(comparison.type) ? 2 : 1;
  for (std::size_t i = 2; i + literal < words.size(); i += literal + 1) {
    const std::uint64_t high = literal == 2 ? words[i + 1] : 0;
    site.aims.push_back({(words[i] | high << 32) & all_bits(comparison.type)});
  }
  std::ranges::sort(site.aims, {}, &Aim::case_value);
  return site;
}

bool Goals::record(const Trial& trial, bool was_compared, Random& random) {
  const auto input = std::make_shared<const Input>(trial.input);
  // Among wild values, a NaN often hides what steering changes.
  const bool replaces_examples = was_compared && Values::is_tame(input->seed) && random.next() % 4 == 0;
  bool is_new = false;
  for (std::size_t side = 0; side < 2; ++side) {
    for (const Comparison& comparison : trial.runs[side].comparisons) {
      Site& site = site_of(side, comparison);
      if (!site.example || replaces_examples || (was_compared && !site.example_was_compared)) {
        site.example = input;
        site.example_was_compared = was_compared;
      }
      // An outcome counts only where a difference could have shown.
      if (!was_compared) continue;
      Aim* aim = nullptr;
      if (comparison.opcode == spv::Op::OpSwitch) {
        const auto found = std::ranges::lower_bound(site.aims, comparison.left, {}, &Aim::case_value);
        if (found != site.aims.end() && found->case_value == comparison.left) aim = &*found;
      } else if (const Relation relation = relation_of(comparison); relation != Relation::Unordered) {
        aim = &site.aims[static_cast<std::size_t>(relation)];
      }
      if (aim != nullptr && !aim->met) is_new = aim->met = true;
    }
  }
  return is_new;
}

std::vector<Goals::Ticket> Goals::open(std::uint32_t most_attempts) const {
  std::vector<Ticket> tickets;
  for (std::uint32_t site = 0; site < sites_.size(); ++site) {
    for (std::uint32_t aim = 0; aim < sites_[site].aims.size(); ++aim) {
      const Aim& each = sites_[site].aims[aim];
      if (!each.met && each.attempts < most_attempts) tickets.push_back({site, aim});
    }
  }
  std::ranges::sort(tickets, {}, [&](Ticket ticket) {
    const Site& site = sites_[ticket.site];
    const Aim& aim = site.aims[ticket.aim];
    const bool is_dear = site.compares_floats && aim.relation == Relation::Equal;
    return std::tuple{aim.attempts, !differs_[site.side][site.instruction], is_dear, ticket.site, ticket.aim};
  });
  return tickets;
}

std::vector<Goals::Ticket> Goals::boundaries() const {
  std::vector<Ticket> tickets;
  for (std::uint32_t number = 0; number < sites_.size(); ++number) {
    const Site& site = sites_[number];
    if (site.compares_floats || !differs_[site.side][site.instruction]) continue;
    for (std::uint32_t aim = 0; aim < site.aims.size(); ++aim) {
      if (site.aims[aim].relation == Relation::Equal) tickets.push_back({number, aim});
    }
  }
  return tickets;
}

Input Goals::attempt(Ticket ticket) {
  ++sites_[ticket.site].aims[ticket.aim].attempts;
  return *sites_[ticket.site].example;
}

std::optional<Goal> Goals::goal_in(const Trial& trial, Ticket ticket, Random& random) const {
  const Site& site = sites_[ticket.site];
  const Aim& aim = site.aims[ticket.aim];
  const std::vector<Comparison>& comparisons = trial.runs[site.side].comparisons;
  std::optional<Goal> goal;
  for (std::size_t i = 0, seen = 0; i < comparisons.size(); ++i) {
    if (comparisons[i].instruction != site.instruction || comparisons[i].component != site.component) continue;
    if (random.next() % ++seen == 0) goal = Goal{site.side, i, aim.relation, aim.case_value};
  }
  return goal;
}

}  // namespace lockstep::equiv
