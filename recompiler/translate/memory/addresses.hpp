#pragma once

#include <vector>

#include "recompiler/translate/memory/buffer.hpp"
#include "recompiler/translate/memory/lower_memory.hpp"

namespace lockstep::translate {

// The pieces of an access, one for each dword of data.
using Locations = std::vector<Location>;

// What an instruction moves at its address.
struct Extent {
  unsigned bytes = 4;
  unsigned pair_step = 0;  // for LDS accesses to two places: the unit of their offsets

  [[nodiscard]] unsigned dwords() const { return (bytes + 3) / 4; }
};

// With equal offsets a paired write makes one access, of its first datum.
inline bool pair_coincides(const rdna::MemoryFields& memory) { return (memory.offset & 0xff) == memory.offset >> 8; }

// One list for each address space that the instruction may reach. A lane is enabled in one of them at most.
std::vector<Locations> locate(Wave& wave, const rdna::Instruction& instruction, Extent extent, const Launch& launch);

// Of a MUBUF or MTBUF access.
Locations locate_in_buffer(Wave& wave, const Buffer& buffer, const rdna::MemoryFields& memory, unsigned bytes);

// M0[15:0] plus the offset, for the DS instructions that have no address register.
Expr lds_address_from_m0(Wave& wave, const rdna::MemoryFields& memory);

}  // namespace lockstep::translate
