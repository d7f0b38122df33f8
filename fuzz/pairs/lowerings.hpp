#pragma once

#include "fuzz/pairs/pair.hpp"

// What the pairs share whose two forms lower the same instructions differently, and must leave the same bits.
namespace lockstep::fuzz {

struct Lowerings {
  const char* signature;  // of a mismatch
  std::string_view new_name;
  std::string_view old_name;
  void (*use)(Side side, CompileOptions& options);
  ProgramCase (*generate)(Choices& choices);
};

PairResult compare_lowerings(const Lowerings& forms, const AnyCase& test, const PairBench& bench);

// Compiles `size` programs, and runs them on the machine.
std::function<void()> lowerings_workload(const Lowerings& forms, Side side, std::size_t size);

// The pair, with its generator, check, switch and workload filled in.
template <const Lowerings& Forms>
Pair pair_of_lowerings(Pair pair) {
  pair.runs_modules = true;
  pair.generate = [](Choices& choices) -> Result<AnyCase> { return AnyCase{Forms.generate(choices)}; };
  pair.check = [](const AnyCase& test, const PairBench& bench) { return compare_lowerings(Forms, test, bench); };
  pair.use_old = [](CompileOptions& options) { Forms.use(Side::Old, options); };
  pair.workload = [](Side side, std::size_t size) { return lowerings_workload(Forms, side, size); };
  return pair;
}

}  // namespace lockstep::fuzz
