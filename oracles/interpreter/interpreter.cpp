// The schedule: one group at a time, and within it each wave as far as its next barrier. Hardware may choose any
// other; TrackedMemory marks whatever could then come out differently.
#include "oracles/interpreter/interpreter.hpp"

#include <algorithm>
#include <deque>

#include "oracles/interpreter/dispatch.hpp"
#include "oracles/interpreter/semantics.hpp"
#include "oracles/interpreter/tracer.hpp"
#include "recompiler/rdna/codec.hpp"

namespace lockstep::interp {
namespace {

constexpr u64 work_per_instruction = 4;
constexpr u64 work_per_lane_launched = 4;

// Fuel for each wave alone would let a huge grid, or many waves in a barrier loop, run for hours. So the whole
// dispatch may do about as much as one wave64 of integer code could, and never less than with the default fuel.
u64 work_limit(const Options& options) {
  constexpr u64 most_fuel = u64{1} << 27;  // keeps the clock within 32 bits
  return std::clamp(options.fuel, Options{}.fuel, most_fuel) * (max_lanes + work_per_instruction);
}

// Decodes an instruction when control first reaches it, so data among the code does no harm.
class Code {
 public:
  explicit Code(const Words& words) : words_(words), starting_at_(words.size()) {}

  const Step& at(std::size_t index) {
    if (index >= words_.size()) throw Stop{Ending::Malformed, "control leaves the code"};
    if (starting_at_[index] == nullptr) starting_at_[index] = &decode(index);
    return *starting_at_[index];
  }

 private:
  const Step& decode(std::size_t index) {
    const Result<rdna::Instruction> decoded = rdna::decode(words_, index);
    if (!decoded) throw Stop{Ending::Malformed, decoded.error().message};
    return steps_.emplace_back(Step{*decoded, index, &rdna::info(decoded->opcode), &semantics_of(decoded->opcode)});
  }

  const Words& words_;
  std::vector<const Step*> starting_at_;
  std::deque<Step> steps_;
};

class Scheduler {
 public:
  Scheduler(Dispatch& dispatch, Observer* observer)
      : dispatch_(dispatch),
        observer_(observer),
        launch_(dispatch.shader.launch),
        code_(dispatch.shader.code),
        waves_(launch_.waves_per_group()),
        work_limit_(work_limit(dispatch.options)) {}

  // A read that raced with a later write is only known to be open once the grid has run, so then it runs again.
  Stop run() {
    Stop stop = run_grid();
    const bool raced = dispatch_.lds.answered_a_racing_read() ||
                       std::ranges::any_of(dispatch_.regions, &TrackedMemory::answered_a_racing_read);
    if (!raced || stop.ending == Ending::OutOfFuel) return stop;
    if (observer_ != nullptr) observer_->restart();
    return run_grid();
  }

 private:
  // From the initial memory. The result's cause is complete, with the place.
  Stop run_grid() {
    dispatch_.clock = {};
    dispatch_.progress = {};
    for (TrackedMemory& region : dispatch_.regions) region.reset();
    const u64 columns = launch_.groups[0];
    const u64 plane = columns * launch_.groups[1];
    try {
      for (u64& group = dispatch_.progress.group; group < plane * launch_.groups[2]; ++group) {
        run_group({static_cast<u32>(group % columns), static_cast<u32>(group % plane / columns),
                   static_cast<u32>(group / plane)});
      }
    } catch (Stop& stop) {
      if (step_ != nullptr)
        stop.cause = fmt::format("{} at offset {:#x}: {}", step_->info->mnemonic, step_->index * 4, stop.cause);
      return std::move(stop);
    }
    return {Ending::Finished};
  }

  void run_group(const std::array<u32, 3>& id) {
    Clock& clock = dispatch_.clock;
    Dispatch::Progress& progress = dispatch_.progress;
    clock.group_start = clock.turn + 1;
    progress.control_steps = 0;
    progress.work += work_per_lane_launched * launch_.wave_size * waves_.size() + launch_.lds_bytes / 1024;
    dispatch_.lds.reset();
    for (u32 i = 0; i < waves_.size(); ++i) waves_[i].start(launch_, id, i);
    for (bool waiting = true; waiting;) {
      waiting = false;
      clock.phase_start = clock.turn + 1;
      for (Wave& wave : waves_) {
        if (wave.state == Wave::State::Ended) continue;
        ++clock.turn;
        observer_ != nullptr ? run_turn<true>(wave) : run_turn<false>(wave);
        waiting |= wave.state == Wave::State::AtBarrier;
      }
    }
    progress.most_control_steps = std::max(progress.most_control_steps, progress.control_steps);
  }

  template <bool Observed>
  void run_turn(Wave& wave) {
    wave.state = Wave::State::Running;
    while (wave.state == Wave::State::Running) {
      step_ = &code_.at(wave.next);
      if (++wave.steps > dispatch_.options.fuel) {
        throw Stop{Ending::OutOfFuel,
                   fmt::format("a wave is still running after {} instructions", dispatch_.options.fuel)};
      }
      dispatch_.progress.work += work_per_instruction;
      if (dispatch_.progress.work > work_limit_) throw Stop{Ending::OutOfFuel, "the dispatch as a whole is too long"};
      wave.next += step_->words;
      if constexpr (Observed) {
        observer_->execute(dispatch_, wave, *step_);
      } else {
        step_->semantics->handler(dispatch_, wave, *step_);
      }
    }
  }

  Dispatch& dispatch_;
  Observer* observer_;
  const Launch& launch_;
  Code code_;
  std::vector<Wave> waves_;
  u64 work_limit_;
  const Step* step_ = nullptr;  // the last one begun
};

Outcome run_observed(const Shader& shader, Memory memory, const Options& options, Observer* observer) {
  Dispatch dispatch(shader, memory, options);
  Stop stop = Scheduler(dispatch, observer).run();

  const Dispatch::Progress& progress = dispatch.progress;
  Outcome outcome{.ending = stop.ending,
                  .reason = std::move(stop.cause),
                  .stored_words = progress.stored_words,
                  .control_steps = std::max(progress.most_control_steps, progress.control_steps),
                  .watched_writer = progress.watched_writer,
                  .unmapped = stop.unmapped,
                  .raced = dispatch.lds.raced() || std::ranges::any_of(dispatch.regions, &TrackedMemory::raced),
                  .read_open_lds = dispatch.lds.read_open_bits()};
  for (std::size_t i = 0; i < dispatch.regions.size(); ++i) {
    dispatch.regions[i].copy_out(memory[i], outcome.open.emplace_back(memory[i].size() / 4));
  }
  outcome.memory = std::move(memory);
  return outcome;
}

}  // namespace

Outcome run(const Shader& shader, Memory memory, const Options& options) {
  return run_observed(shader, std::move(memory), options, nullptr);
}

Outcome observe(const Shader& shader, Memory memory, const Options& options, Observer& observer) {
  return run_observed(shader, std::move(memory), options, &observer);
}

Trace trace(const Shader& shader, const Memory& memory, const Options& options, const TraceOptions& wanted) {
  Tracer tracer(wanted);
  observe(shader, memory, options, tracer);
  return tracer.take();
}

}  // namespace lockstep::interp
