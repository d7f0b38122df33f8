#pragma once

#include <cstdint>

// Counts the work of a compile, so that a runaway pass is told by arithmetic and not by a clock. A step is one look at
// a value's operands or uses, or at a SPIR-V instruction. The accessors count, so a new pass is metered unasked.
namespace lockstep {

// Meters this thread while it lives. It only watches: a compile that stays within bounds gives the same bytes.
class WorkMeter {
 public:
  // Thrown by the step that passes a stage's bound.
  struct Exceeded {
    const char* stage;
    std::uint64_t items;
    std::uint64_t steps;
  };

  WorkMeter();
  WorkMeter(const WorkMeter&) = delete;
  WorkMeter& operator=(const WorkMeter&) = delete;
  ~WorkMeter();

  // The steps from here on are bounded by a multiple of `items`, the size of the stage's input.
  void begin_stage(const char* name, std::uint64_t items);

  static WorkMeter* running() { return current; }
  static void count_step() {
    if (current != nullptr) [[unlikely]] {
      current->step();
    }
  }

 private:
  [[gnu::cold]] void step();

  static inline constinit thread_local WorkMeter* current = nullptr;

  WorkMeter* outer_;
  const char* stage_ = "";
  std::uint64_t items_ = 0;
  std::uint64_t steps_ = 0;
  std::uint64_t bound_ = UINT64_MAX;
};

}  // namespace lockstep
