#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "gpu_exec/process/child.hpp"
#include "lab/campaign/mix.hpp"
#include "oracles/case/any_case.hpp"

namespace lockstep::lab {

// The subjects and hosts of one job of a campaign.
class Workbench {
 public:
  enum class Side : std::uint8_t { Head, Base };

  // The driver may be null.
  static Result<std::shared_ptr<Workbench>> open(const CampaignOptions& options, std::shared_ptr<Host> driver);

  [[nodiscard]] bool has_base() const { return base_ != nullptr; }
  [[nodiscard]] bool has_driver() const { return driver_ != nullptr; }

  Bench bench(const Setup& setup, Side side = Side::Head);

  // The check that the case's finding names, as `lockstep check` would run it.
  Verdict judge(const AnyCase& test, const Setup& setup, Side side = Side::Head);
  // The same in a child, whose death is a mismatch.
  Verdict judge_isolated(const AnyCase& test, const Setup& setup, Side side, const process::Limits& limits);

 private:
  std::unique_ptr<Subject> head_;
  std::unique_ptr<Subject> base_;
  std::shared_ptr<Host> driver_;
  std::shared_ptr<TruthSource> truths_;
  std::map<std::pair<std::uint32_t, std::string>, std::unique_ptr<Host>> machines_;
};

process::Limits limits_for(std::chrono::seconds cpu_time);

// Runs `work` in a fork of this process.
Result<process::Reply> in_child(const std::function<Bytes()>& work, const process::Limits& limits);

// Made empty if the case has none.
FindingNote& note_of(AnyCase& test);

}  // namespace lockstep::lab
