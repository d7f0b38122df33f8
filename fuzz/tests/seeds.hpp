#pragma once

#include <filesystem>
#include <string>

#include <gtest/gtest.h>

#include "fuzz/choices.hpp"
#include "fuzz/entries/entries.hpp"
#include "recompiler/support/files.hpp"

// Runs a libFuzzer target's entry without the engine.
namespace lockstep::fuzz {

struct Entry {
  const char* name;
  EntryResult (*judge)(Input bytes);

  [[nodiscard]] std::string seeds() const { return std::string{"corpora/seeds/"} + name; }

  Verdict run(const Bytes& bytes) const {
    const EntryResult result = judge(bytes);
    EXPECT_FALSE(result.verdict.is_mismatch()) << result.verdict.explanation << '\n' << result.case_file;
    return result.verdict;
  }

  // Each seed must agree, and no damaged copy may give a mismatch.
  void run_on_seeds(unsigned copies) const {
    Choices choices{7};
    run({});
    for (const auto& file : std::filesystem::directory_iterator{seeds()}) {
      const Bytes seed = *read_file(file.path());
      const Verdict verdict = run(seed);
      EXPECT_TRUE(verdict.agrees()) << file.path() << ": " << verdict.explanation;
      for (unsigned round = 0; round < copies; ++round) {
        Bytes damaged = seed;
        const std::uint32_t at = choices.below(static_cast<std::uint32_t>(seed.size()));
        damaged[at] ^= static_cast<std::uint8_t>(1U << choices.below(8));
        if (round % 4 == 0) damaged.resize(at);
        run(damaged);
        if (judge == request_entry && round % 2 == 0) run(mutate_request_bytes(damaged, round, seed));
      }
    }
  }
};

}  // namespace lockstep::fuzz
