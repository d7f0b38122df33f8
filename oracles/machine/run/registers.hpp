#pragma once

#include <cstdint>
#include <vector>

#include "oracles/machine/program.hpp"
#include "oracles/machine/run/lane_set.hpp"

namespace lockstep::machine {

// The registers of one workgroup, its active lanes, and the steps that touch nothing else.
//
// A register has an origin: the step that made its undefined lanes so, or null if it has none. Its lane bits mean
// something only while it has an origin, so defined values cost one test for each step.
class Registers {
 public:
  void prepare(const Program& program);

  [[nodiscard]] std::uint32_t invocations() const { return invocations_; }
  [[nodiscard]] LaneSet no_lanes() const { return LaneSet(all_.words); }
  [[nodiscard]] const LaneSet& all() const { return all_; }
  [[nodiscard]] const LaneSet& active() const { return active_; }
  [[nodiscard]] bool all_are_active() const { return all_are_active_; }
  void activate(const LaneSet& lanes) {
    if (lanes == active_) return;
    active_ = lanes;
    all_are_active_ = lanes == all_;
    blend_mask_is_current_ = false;
  }

  [[nodiscard]] std::uint32_t* narrow(Register r) const { return base_ + std::size_t{r} * lanes_; }
  [[nodiscard]] std::uint64_t* wide(Register r) const { return reinterpret_cast<std::uint64_t*>(narrow(r)); }
  [[nodiscard]] std::uint64_t get(Register r, bool is_wide, std::uint32_t lane) const {
    return is_wide ? wide(r)[lane] : narrow(r)[lane];
  }
  void set(Register r, bool is_wide, std::uint32_t lane, std::uint64_t bits) const {
    if (is_wide) {
      wide(r)[lane] = bits;
    } else {
      narrow(r)[lane] = static_cast<std::uint32_t>(bits);
    }
  }
  // The active lanes in which a Bool is true, or a value is this one.
  [[nodiscard]] LaneSet lanes_where(Register condition) const;
  [[nodiscard]] LaneSet lanes_equal(Register r, bool is_wide, std::uint64_t value) const;

  [[nodiscard]] const Step* origin(Register r) const { return origins_[r]; }
  // Among the active lanes.
  [[nodiscard]] LaneSet undefined_lanes(Register r) const;
  // Says which of the active lanes of a step's result are undefined.
  void mark(const Step& step, const LaneSet& undefined, const Step* origin);
  void mark_defined(const Step& step) {
    if (origins_[step.result] != nullptr) mark(step, no_lanes(), nullptr);
  }
  // The result is undefined where an operand is.
  void inherit_marks(const Step& step) {
    const auto& in = step.operands;
    if (origins_[in[0]] == nullptr && origins_[in[1]] == nullptr && origins_[in[2]] == nullptr)
      return mark_defined(step);
    merge_marks(step, no_lanes());
  }

  // A step that writes every lane writes to destination(), and then commits.
  [[nodiscard]] Register destination(const Step& step) const {
    return step.keeps_inactive && !all_are_active_ ? scratch_register : step.result;
  }
  void commit(const Step& step) {
    if (step.keeps_inactive && !all_are_active_) blend(step, scratch_register);
  }

  void compute(const Step& step) {
    const auto& in = step.operands;
    step.kernel.compute(narrow(destination(step)), narrow(in[0]), narrow(in[1]), narrow(in[2]), lanes_);
    commit(step);
    step.kernel.undefined != nullptr ? test(step) : inherit_marks(step);
  }
  void select(const Step& step);
  void index(const Step& step);
  void move(const Step& step);
  void undefine(const Step& step);

 private:
  void test(const Step& step);
  void merge_marks(const Step& step, LaneSet undefined);
  void blend(const Step& step, Register from);

  std::vector<std::uint32_t> storage_;  // not cleared between programs
  std::uint32_t* base_ = nullptr;
  std::uint32_t invocations_ = 0;
  std::size_t lanes_ = 0;
  std::vector<const Step*> origins_;
  std::vector<std::uint64_t> undefined_bits_;
  LaneSet all_{0};
  LaneSet active_{0};
  bool all_are_active_ = true;
  bool blend_mask_is_current_ = false;
  alignas(64) std::array<std::uint32_t, limits::workgroup_threads> blend_mask_{};
};

}  // namespace lockstep::machine
