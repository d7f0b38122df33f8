#pragma once

#include <memory>
#include <vector>

#include "lab/equiv/evidence.hpp"
#include "lab/equiv/module_pair.hpp"
#include "lab/equiv/steering.hpp"
#include "recompiler/support/flat_map.hpp"

namespace lockstep::equiv {

// The comparisons that have run, and the outcomes that each has not had yet: less, equal, greater, or a switch's cases.
class Goals {
 public:
  struct Ticket {
    std::uint32_t site = 0;
    std::uint32_t aim = 0;
  };

  Goals(const Modules& modules, const Evidence& evidence);

  // Returns whether a comparison had a new outcome. Inputs that were compared are the better ones to start from.
  bool record(const Trial& trial, bool was_compared, Random& random);

  // The least tried first, and among those the ones in code that differs.
  [[nodiscard]] std::vector<Ticket> open(std::uint32_t most_attempts) const;
  // Equalities of integers in code that differs, met or not: one lane at a boundary may be masked by other conditions.
  [[nodiscard]] std::vector<Ticket> boundaries() const;
  [[nodiscard]] bool is_met(Ticket ticket) const { return sites_[ticket.site].aims[ticket.aim].met; }
  // Counts an attempt, and gives an input that reaches the comparison.
  Input attempt(Ticket ticket);
  // Picks one of the times that the comparison ran in a trial.
  [[nodiscard]] std::optional<Goal> goal_in(const Trial& trial, Ticket ticket, Random& random) const;

 private:
  struct Aim {
    std::uint64_t case_value = 0;
    Relation relation = Relation::Equal;
    bool met = false;
    std::uint32_t attempts = 0;
  };
  struct Site {
    std::size_t side = 0;
    spirv::Handle instruction = spirv::no_instruction;
    std::uint32_t component = 0;
    bool compares_floats = false;
    bool example_was_compared = false;
    std::shared_ptr<const Input> example;
    std::vector<Aim> aims;  // by Relation, or by case value
  };

  Site& site_of(std::size_t side, const machine::Comparison& comparison);

  Modules modules_;
  std::array<std::vector<bool>, 2> differs_;  // by Handle
  std::vector<Site> sites_;
  FlatMap<std::size_t> numbers_;  // from 1
};

}  // namespace lockstep::equiv
