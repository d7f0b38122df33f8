#pragma once

#include <memory>
#include <optional>

#include "lab/check/batch.hpp"
#include "lab/check/options.hpp"

namespace lockstep::lab {

// Owns what a Bench refers to.
struct OpenBench {
  std::shared_ptr<Subject> subject;
  std::shared_ptr<Host> host;
  std::optional<Target> target;
  interp::Options interpreter;
  HostPair both;
  std::shared_ptr<TruthSource> truths;

  [[nodiscard]] Bench bench() const { return {*subject, *host, target, interpreter, &both, truths.get()}; }
};

Result<OpenBench> open_bench(const CheckOptions& options, bool with_both_hosts);

}  // namespace lockstep::lab
