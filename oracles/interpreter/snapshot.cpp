#include "oracles/interpreter/snapshot.hpp"

#include <algorithm>

#include "oracles/interpreter/dispatch.hpp"
#include "oracles/interpreter/observer.hpp"

namespace lockstep::interp {
namespace {

u32 value_of(const Wave& wave, Operand name, unsigned lane) {
  if (is_vgpr(name)) return wave.vgpr(name).value[lane];
  if (name == flat_scratch_lo || name == flat_scratch_hi) {
    return static_cast<u32>(wave.flat_scratch.value >> (name == flat_scratch_hi ? 32 : 0));
  }
  return static_cast<u32>(wave.scalar(name, OperandType::B32).value);
}

class Photographer final : public Observer {
 public:
  Photographer(const Launch& launch, const SnapshotOptions& wanted)
      : launch_(launch), wanted_(wanted), waves_(launch.waves_per_group()) {}

  void execute(Dispatch& dispatch, Wave& wave, const Step& step) override {
    const bool here = step.index == wanted_.instruction && dispatch.progress.group == wanted_.group;
    if (here && waves_[wave.index].visits++ <= wanted_.visit) waves_[wave.index].seen = look_at(wave);
    step.semantics->handler(dispatch, wave, step);
  }

  void restart() override { std::ranges::fill(waves_, WaveRecord{}); }

  [[nodiscard]] Snapshot of_all_waves() const {
    Snapshot all{.values = std::vector<Words>(wanted_.registers.size())};
    for (const auto& [visits, seen] : waves_) {
      if (seen.threads == 0) continue;
      all.threads += seen.threads;
      all.mode = seen.mode;
      for (std::size_t i = 0; i < all.values.size(); ++i) {
        all.values[i].insert(all.values[i].end(), seen.values[i].begin(), seen.values[i].end());
      }
    }
    return all;
  }

 private:
  struct WaveRecord {
    u64 visits = 0;
    Snapshot seen;
  };

  [[nodiscard]] Snapshot look_at(const Wave& wave) const {
    Snapshot seen{std::min(wave.size, launch_.threads_per_group() - wave.index * wave.size), {}, wave.mode};
    for (const Operand name : wanted_.registers) {
      Words& values = seen.values.emplace_back(seen.threads);
      for (unsigned lane = 0; lane < seen.threads; ++lane) values[lane] = value_of(wave, name, lane);
    }
    return seen;
  }

  const Launch& launch_;
  const SnapshotOptions& wanted_;
  std::vector<WaveRecord> waves_;
};

}  // namespace

Snapshot snapshot(const Shader& shader, const Memory& memory, const Options& options, const SnapshotOptions& wanted) {
  Photographer photographer{shader.launch, wanted};
  observe(shader, memory, options, photographer);
  return photographer.of_all_waves();
}

}  // namespace lockstep::interp
