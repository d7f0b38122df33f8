#include "recompiler/support/work_meter.hpp"

#include <utility>

namespace lockstep {
namespace {

// docs/controls.md has the most that a sound stage was seen to need.
constexpr std::uint64_t steps_for_each_item = 100;
constexpr std::uint64_t steps_for_any_input = 10'000;

}  // namespace

WorkMeter::WorkMeter() : outer_(std::exchange(current, this)) {}

WorkMeter::~WorkMeter() { current = outer_; }

void WorkMeter::begin_stage(const char* name, std::uint64_t items) {
  stage_ = name;
  items_ = items;
  steps_ = 0;
  bound_ = steps_for_any_input + steps_for_each_item * items;
}

void WorkMeter::step() {
  if (++steps_ <= bound_) return;
  throw Exceeded{stage_, items_, std::exchange(bound_, UINT64_MAX)};  // only once, so that unwinding may take steps
}

}  // namespace lockstep
