#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "recompiler/rdna/elf.hpp"

namespace lockstep::rdna {

// One argument that the kernel's source declares.
struct KernelArgument {
  std::uint32_t offset = 0;
  std::uint32_t size = 0;
  std::uint32_t lds_alignment = 0;  // not zero for a pointer to LDS that the caller allocates

  bool operator==(const KernelArgument&) const = default;
};

// What the metadata note lists for the kernel with this descriptor symbol, without the hidden arguments. Nothing if
// there is no such note, as in most hand-written code objects.
Result<std::vector<KernelArgument>> read_kernel_arguments(const Elf& elf, std::string_view descriptor);

}  // namespace lockstep::rdna
