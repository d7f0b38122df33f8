#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "lab/check/terms.hpp"
#include "lab/hosts.hpp"
#include "oracles/interpreter/interpreter.hpp"

namespace lockstep::lab {

struct CheckOptions {
  std::vector<std::string> paths;
  std::string only;     // the name of a generated batch
  std::string opcodes;  // patterns of mnemonics, for sweeps
  std::optional<std::uint64_t> cases;
  std::uint64_t first = 0;
  std::uint64_t seed = 1;
  std::string subject = "builtin";
  std::vector<std::string> pairs;  // NAME=old
  std::string target;              // empty for the host's own
  HostOptions host;
  interp::Options interpreter;
  std::string out = "lockstep-findings";  // made only when there is a finding; empty to store none
  std::uint64_t jobs = 0;                 // 0 for one on each core
  std::string program = "lockstep";       // how replay commands call us
  bool reduce = true;                     // the findings that are reported
  Terms terms;
};

// The options that a replay needs and that differ from their defaults.
std::string replay_flags(const CheckOptions& options);

}  // namespace lockstep::lab
