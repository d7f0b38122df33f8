#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "recompiler/rdna/kernel_metadata.hpp"
#include "recompiler/shader.hpp"

namespace lockstep::rdna {

// What the leading user SGPRs hold. Those that a kernel asks for come in this order.
enum class UserData : std::uint8_t {
  ScratchDescriptor,
  DispatchPacket,
  Queue,
  Arguments,
  DispatchId,
  FlatScratch,
  ScratchSize,
};

unsigned sgpr_count(UserData data);

// Part of a code object as a loader leaves it in memory.
struct Segment {
  std::string name;
  std::uint64_t address = 0;
  Words words;
};

struct Kernel {
  std::string name;
  // Starts at the entry point. A kernel that calls comes with its whole section, behind a jump to its entry point.
  Words code;
  std::uint64_t code_address = 0;
  std::vector<Segment> image;  // empty if the code never asks where it is, and so cannot reach any of it

  // From the kernel descriptor. The sizes of `launch` are the caller's to set, and its user SGPRs are all zero.
  Launch launch;
  std::vector<UserData> user_data;
  std::vector<KernelArgument> arguments;  // empty if the code object does not list them
  std::uint32_t argument_bytes = 0;       // with the hidden ones; 0 if not declared
  bool hidden_grid_sizes = false;         // code object version 5 and later pass the grid in hidden arguments
};

// Loads one kernel of a linked AMDGPU code object at `base`, which must leave it room in the 48-bit address space.
Result<Kernel> load_kernel(std::span<const std::uint8_t> file, std::string_view name, std::uint64_t base);

}  // namespace lockstep::rdna
