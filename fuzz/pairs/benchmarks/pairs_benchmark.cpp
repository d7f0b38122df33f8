#include <chrono>

#include <benchmark/benchmark.h>

#include "fuzz/pairs/pair.hpp"

namespace lockstep::fuzz {
namespace {

// The work may use up its input, so each turn makes a new one, outside the time taken.
void time_side(benchmark::State& state, Workload workload, Side side, std::size_t size) {
  while (state.KeepRunning()) {
    const std::function<void()> work = workload(side, size);
    const auto start = std::chrono::steady_clock::now();
    work();
    state.SetIterationTime(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
}

bool register_pairs() {
  for (const Pair& pair : all_pairs()) {
    for (const std::size_t size : pair.sizes) {
      for (const Side side : {Side::Old, Side::New}) {
        const std::string name = fmt::format("{}/{}/{}", pair.name, size, side == Side::Old ? "old" : "new");
        benchmark::RegisterBenchmark(name.c_str(), time_side, pair.workload, side, size)
            ->UseManualTime()
            ->MinTime(0.05)
            ->Unit(benchmark::kMicrosecond);
      }
    }
  }
  return true;
}

[[maybe_unused]] const bool registered = register_pairs();

}  // namespace
}  // namespace lockstep::fuzz
