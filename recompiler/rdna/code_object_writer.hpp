#pragma once

#include <cstdint>
#include <string_view>

#include "recompiler/shader.hpp"

namespace lockstep::rdna {

// What the kernel descriptor declares.
inline constexpr unsigned probe_vgprs = 128;
inline constexpr unsigned probe_sgprs = 48;

struct Processor {
  std::string_view name = "gfx1013";
  std::uint8_t number = 0x42;  // in the ELF header's flags

  [[nodiscard]] bool is_rdna2() const { return name.starts_with("gfx103"); }
};

// One of the RDNA 1 and RDNA 2 chips.
Result<Processor> find_processor(std::string_view name);

// A linked code object of version 5 with kernel probe(in, out), as clang and ld.lld would make it. The launch's two
// user SGPRs are the address of the arguments, and it has no scratch.
Bytes write_probe_code_object(const Words& code, const Launch& launch, const Processor& processor = {});

}  // namespace lockstep::rdna
