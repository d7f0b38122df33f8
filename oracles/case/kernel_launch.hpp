#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "oracles/case/program_case.hpp"
#include "recompiler/rdna/code_object.hpp"

namespace lockstep {

struct KernelBuffer {
  Region region;
  Contents contents;
};

struct KernelLaunch {
  std::array<std::uint32_t, 3> threads{1, 1, 1};
  std::array<std::uint32_t, 3> groups{1, 1, 1};
  std::array<std::uint64_t, 3> global_offset{};
  std::uint16_t dimensions = 1;
  std::uint32_t extra_lds_bytes = 0;   // for pointer arguments, after the kernel's own
  std::vector<KernelBuffer> buffers;   // the first regions of the case, in this order
  Bytes arguments;                     // the declared ones; the hidden ones are added
  std::uint64_t argument_address = 0;  // a multiple of 64, with room for those, a dispatch packet and a queue
};

// Does what an HSA runtime does to start a kernel, and returns that as a case with one input set. Scratch memory, if
// the kernel needs it, is mapped at 0x3000000000.
Result<ProgramCase> launch_kernel(const rdna::Kernel& kernel, KernelLaunch launch);

}  // namespace lockstep
