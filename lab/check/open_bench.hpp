#pragma once

#include <memory>
#include <optional>

#include "lab/check/batch.hpp"
#include "lab/check/check_job.hpp"

namespace lockstep::lab {

// Owns what a Bench refers to.
struct OpenBench {
  std::shared_ptr<Subject> subject;
  std::shared_ptr<Host> host;
  std::optional<Target> target;
  interp::Options interpreter;
  HostPair both;

  [[nodiscard]] Bench bench() const { return {*subject, *host, target, interpreter, &both}; }
};

Result<OpenBench> open_bench(const CheckOptions& options, bool with_both_hosts);

}  // namespace lockstep::lab
