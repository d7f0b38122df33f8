#pragma once

#include <string>
#include <vector>

#include "lab/compare/input_result.hpp"
#include "lab/compare/input_set.hpp"

namespace lockstep::compare {

struct Report {
  Options options;
  BySide<Side> sides;
  std::string machine;
  unsigned pairs = 0;
  std::vector<Input> inputs;
  std::vector<InputResult> results;  // the finished ones, in the order of the inputs
  std::size_t resumed = 0;           // how many of those an earlier sitting measured
  Timing timing;                     // its indices are those of `results`
  BySide<SymbolPresence> symbol{};

  [[nodiscard]] bool complete() const { return results.size() == inputs.size(); }
  [[nodiscard]] std::size_t count(Verdict verdict) const;
  // Over the timed inputs, so that both sides are measured on the same ones.
  [[nodiscard]] std::uint64_t peak_bytes(std::size_t side) const;
  [[nodiscard]] Samples samples(std::size_t side) const;
  [[nodiscard]] std::size_t inputs_reaching_symbol(std::size_t side) const;
};

struct Conclusion {
  enum class Kind : std::uint8_t { Passed, Failed, Undecided };

  Kind kind = Kind::Undecided;
  std::string reason;

  [[nodiscard]] const char* word() const;
};

Conclusion conclude(const Report& report);

// Neither holds anything private.
std::string to_json(const Report& report);
std::string to_markdown(const Report& report);

}  // namespace lockstep::compare
