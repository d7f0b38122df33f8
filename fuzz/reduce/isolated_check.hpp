#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "gpu_exec/process/child.hpp"
#include "oracles/verdict.hpp"

namespace lockstep::fuzz {

// The mismatch that stands for a check whose process gave no answer.
Verdict lost_check(const process::Reply& reply);

// Runs a check in a child process, which serves one request after another and is replaced when it dies.
class IsolatedCheck {
 public:
  using Check = std::function<Verdict(const Bytes& request)>;

  // Without limits, the check runs in this process.
  IsolatedCheck(Check check, std::optional<process::Limits> limits) : check_(std::move(check)), limits_(limits) {}

  Verdict operator()(const Bytes& request);

 private:
  Check check_;
  std::optional<process::Limits> limits_;
  std::unique_ptr<process::Child> child_;
};

}  // namespace lockstep::fuzz
