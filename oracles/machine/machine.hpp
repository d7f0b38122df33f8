#pragma once

#include <cstdint>
#include <memory>

#include "gpu_exec/host.hpp"
#include "oracles/machine/float_profile.hpp"

// A checked executor of SPIR-V: no compile step, any subgroup width, and undefined behaviour reported.
namespace lockstep::machine {

struct MachineOptions {
  std::uint32_t subgroup_size = 32;  // 4, 8, 16, 32 or 64
  FloatProfile profile;
  std::uint64_t fuel = 200'000'000;  // steps for each dispatch
};

Status check_options(const MachineOptions& options);

// A report is RunStatus::Undefined. Its reason starts with its kind and a colon, and names the instruction and the
// lane.
Result<std::unique_ptr<Host>> open_machine(const MachineOptions& options);

}  // namespace lockstep::machine
