#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "lab/equiv/numbers.hpp"
#include "oracles/machine/world/world.hpp"
#include "recompiler/spirv/module.hpp"
#include "recompiler/support/random.hpp"

namespace lockstep::equiv {

// Draws the values that a search tries: tame ones, edge values, and the constants of the two modules.
class Values {
 public:
  // Seeds that are congruent modulo this give worlds of the same style. The lowest are the tamest.
  static constexpr std::uint64_t styles = 16;
  static constexpr std::array<std::uint64_t, 4> tame_styles{0, 1, 2, 3};
  static constexpr std::array<std::uint64_t, 4> zero_styles{0, 10, 10, 11};

  static bool is_tame(std::uint64_t seed) { return seed % styles < 10; }

  Values(const spirv::Module& a, const spirv::Module& b);

  // A pure function of its arguments.
  [[nodiscard]] std::uint64_t draw(std::uint64_t seed, const machine::Place& place, ScalarType type) const;
  // A constant of either module, or a neighbour of one. Half are drawn from those that only one module has.
  [[nodiscard]] std::uint64_t constant(Random& random, ScalarType type) const;

 private:
  struct Pool {
    std::vector<std::uint64_t> all;
    std::vector<std::uint64_t> one_sided;
  };
  std::array<Pool, 8> pools_;  // by ScalarType
};

// Whether any bits at all are a possible value there, as they are not for a built-in or the size of an image.
bool holds_data(machine::Space space);

}  // namespace lockstep::equiv
