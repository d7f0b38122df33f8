#pragma once

#include <gtest/gtest.h>

#include "oracles/interpreter/tests/programs.hpp"

namespace lockstep::interp {

struct Example {
  std::string text;
  std::uint32_t expected;  // in v2
  std::uint32_t thread = 0;
};

inline void check(const std::vector<Example>& examples, std::uint32_t wave_size = 32, const std::string& after = "") {
  for (const Example& example : examples) {
    SCOPED_TRACE(example.text);
    const Outcome outcome = Program{example.text + after, wave_size, wave_size}.run_and_store();
    EXPECT_EQ(outcome.ending, Ending::Finished) << outcome.reason;
    EXPECT_EQ(word(outcome, first_result + example.thread), example.expected);
    EXPECT_EQ(outcome.open[0][first_result + example.thread], 0U);
  }
}

inline constexpr std::uint32_t whole = 0xffffffff;

inline std::uint32_t open_bits(const Outcome& outcome, std::size_t index) {
  EXPECT_EQ(outcome.ending, Ending::Finished) << outcome.reason;
  return outcome.open[0][index];
}

// Of v2 in one thread.
inline std::uint32_t open_result(const std::string& text, std::uint32_t threads = 32, std::uint32_t thread = 0) {
  return open_bits(Program{text, threads}.run_and_store(), first_result + thread);
}

}  // namespace lockstep::interp
