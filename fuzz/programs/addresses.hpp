#pragma once

#include <optional>

#include "fuzz/programs/draft.hpp"

// The addressing forms of each memory family. Every function adds the code that sets up its registers.
namespace lockstep::fuzz {

struct Access {
  const rdna::OpcodeInfo& row;
  std::uint32_t bytes;
  std::uint32_t alignment;
  bool writes;
  bool atomic;
  rdna::Operand address = place::address;  // two VGPRs that the address may use
  std::optional<std::uint32_t> cell{};     // all threads meet at this offset in the work region
};

// The address fields of the instruction.
rdna::MemoryFields address_buffer(Draft& draft, const Access& access);
rdna::MemoryFields address_global(Draft& draft, const Access& access);
rdna::MemoryFields address_flat(Draft& draft, const Access& access);
rdna::MemoryFields address_scratch(Draft& draft, const Access& access);
rdna::MemoryFields address_lds(Draft& draft, const Access& access);
rdna::MemoryFields address_scalar(Draft& draft, const Access& access);

}  // namespace lockstep::fuzz
