#pragma once

#include <cstdint>
#include <random>

namespace lockstep::checks {

// Choices for the generators of this folder. A seed gives the same ones with every standard library.
class SeededChoices {
 public:
  explicit SeededChoices(std::uint64_t seed) : engine_(seed) {}
  std::uint32_t below(std::uint32_t bound) { return static_cast<std::uint32_t>(engine_() % bound); }

 private:
  std::mt19937_64 engine_;
};

}  // namespace lockstep::checks
