#pragma once

#include <chrono>
#include <cstdint>
#include <string>

#include "lab/campaign/mix.hpp"

// One negative control: a campaign's own cases, in their order and on the machine, against one planted fault.
namespace lockstep::lab {

struct Control {
  std::string id;
  bool caught = false;     // some case is red with the fault and green without it
  double cpu_seconds = 0;  // until then, or until the search gave up; without the reduction
  std::uint64_t cases = 0;
  std::uint64_t not_green = 0;  // red cases that were passed over, since they do not agree without the fault either

  // Only if it was caught.
  std::string check;
  std::string kind;  // of the mismatch
  std::string case_name;
  std::string case_file;     // its text
  std::string replay_flags;  // each after a space
  bool reduced = false;
  std::string signature;
  std::uint64_t instructions = 0;
};

// The subject runs only in children that start afresh. With no time for it, the case is not reduced.
Result<Control> run_control(const std::string& id, const Mix& mix, std::chrono::duration<double> cpu_time,
                            std::chrono::milliseconds reduction_time);

// Between a job and its parent.
Bytes pack(const Control& control);
Control unpack_control(const Bytes& bytes);

}  // namespace lockstep::lab
