#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "fuzz/choices.hpp"
#include "gpu_exec/host.hpp"
#include "oracles/case/any_case.hpp"
#include "oracles/verdict.hpp"
#include "recompiler/options.hpp"

// An old and a new form of one algorithm, with what must hold between them. Listing a pair in pairs.inc gives it a row
// in `lockstep check`, a property test, a libFuzzer target and a benchmark. See docs/extending.md.
namespace lockstep::fuzz {

struct PairBench {
  Host& host;  // for pairs that are compared by running
  // For the new side: its `fault` is the one planted, and `target` suits the host. No check may look at the fault.
  CompileOptions options;
};

struct PairResult {
  Verdict verdict;
  std::uint64_t comparisons = 1;
  std::optional<std::uint64_t> failing_allocation;
};

enum class Side : std::uint8_t { Old, New };

// Makes a fresh input of this size, and returns the work to be timed on it. The work runs once.
using Workload = std::function<void()> (*)(Side side, std::size_t size);

struct Pair {
  std::string_view name;  // for --only, --pair, findings and the fuzz target; it can never change
  std::string_view summary;
  std::uint64_t default_cases = 0;  // in a plain `lockstep check`: about a second's worth
  bool runs_modules = false;        // if so, a sample of cases goes to the driver
  Result<AnyCase> (*generate)(Choices& choices) = nullptr;
  // A case of a kind that the pair does not take is unsupported.
  PairResult (*check)(const AnyCase& test, const PairBench& bench) = nullptr;
  // Makes the pipeline use the old form. Null where the old form is a data layout, kept only as a model.
  void (*use_old)(CompileOptions& options) = nullptr;
  Workload workload = nullptr;
  std::vector<std::size_t> sizes;
  std::vector<Fault> faults;  // planted in the new form; a test holds the check to catching each
};

#define PAIR(name) Pair name##_pair();
#include "fuzz/pairs/pairs.inc"
#undef PAIR

std::span<const Pair> all_pairs();
Result<const Pair*> find_pair(std::string_view name);

// Generates one case and checks it. `test` receives the case, if one could be made.
PairResult check_generated(const Pair& pair, Choices& choices, const PairBench& bench, std::optional<AnyCase>& test);

// The case as a file that replays this pair's mismatch.
std::string finding_text(const Pair& pair, AnyCase test, const PairResult& result, const std::string& subject);

// Applies settings of the form NAME=old, as --pair takes them.
Status apply_pair_settings(const std::vector<std::string>& settings, CompileOptions& options);

}  // namespace lockstep::fuzz
