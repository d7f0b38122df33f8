#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "lab/equiv/differing_code.hpp"
#include "lab/equiv/effects.hpp"
#include "lab/equiv/input_file.hpp"

namespace lockstep::equiv {

// All that the runs have shown so far, over every entry point, and the verdict that it supports.
class Evidence {
 public:
  Evidence(const spirv::Module& a, const spirv::Module& b, const FloatTolerance& tolerance);

  void add_reachable(std::size_t side, const std::vector<spirv::Id>& blocks);
  // Judges the runs, and returns whether they were compared.
  bool add(const Runs& runs, const Setting& setting, machine::World& world, std::uint64_t fuel);
  // Something that rules out `equivalent`. The summary holds no contents.
  void add_gap(std::string summary, std::string detail);
  // Call after the runs of each entry point.
  void end_entry_point();

  [[nodiscard]] Severity severity() const { return worst_.severity; }
  // Whether more inputs could turn `undecided` into a verdict.
  [[nodiscard]] bool wants_more() const;
  [[nodiscard]] const Coverage& coverage() const { return coverage_; }
  [[nodiscard]] bool differs(std::size_t side, spirv::Id block) const { return blocks_[side][block].differs; }
  [[nodiscard]] std::uint32_t runs(std::size_t side, spirv::Id block) const { return blocks_[side][block].runs; }
  [[nodiscard]] Report report() const;

 private:
  struct Block {
    bool reachable = false;
    bool differs = false;
    std::uint32_t runs = 0;  // in inputs that were compared
  };
  struct Gap {
    std::string summary;
    std::string detail;
  };

  void mark_reachable(Block& block);
  [[nodiscard]] std::string difference() const;
  [[nodiscard]] std::string blocks_not_run() const;
  [[nodiscard]] std::string testing() const;

  FloatTolerance tolerance_;
  std::array<std::vector<Block>, 2> blocks_;  // by label
  Coverage coverage_;
  std::uint64_t inputs_ = 0;
  Judgement worst_;
  StoredInput worst_input_;
  FloatDetails floats_;
  std::vector<Gap> gaps_;

  std::optional<machine::Place> clouded_;

  // Of the entry point at hand.
  Gap obstacle_;
  bool compared_a_value_ = false;
};

}  // namespace lockstep::equiv
