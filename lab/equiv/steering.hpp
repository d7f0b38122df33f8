#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "lab/equiv/effects.hpp"
#include "recompiler/support/random.hpp"

namespace lockstep::equiv {

// The world of a seed, but for some words.
struct Input {
  std::size_t setting = 0;
  std::uint64_t seed = 0;
  std::vector<machine::World::Word> changes;  // a later one overrides an earlier
};

struct Trial {
  Input input;
  Runs runs;
};

// Runs an input on both modules. Null once the search is over.
using TryInput = std::function<std::shared_ptr<const Trial>(Input)>;

enum class Relation : std::uint8_t { Less, Equal, Greater, Unordered };

Relation relation_of(const machine::Comparison& comparison);

// That the operands of one comparison of a trial come to stand in a relation.
struct Goal {
  std::size_t side = 0;
  std::size_t index = 0;  // among that side's comparisons
  Relation relation = Relation::Equal;
  std::uint64_t case_value = 0;  // the right operand, for a switch
};

// Finds a word of the input that the operands depend on, by halving, and then solves for it: as a copy, as an affine
// function modulo a power of two, as a monotonic function, or bit by bit. Null if it fails.
std::shared_ptr<const Trial> steer(const Trial& start, const Goal& goal, const TryInput& try_input, Random& random);

}  // namespace lockstep::equiv
