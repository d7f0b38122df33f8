#pragma once

#include <cstdint>
#include <vector>

#include "recompiler/rdna/opcode.hpp"

namespace lockstep::interp {

// The ways in which one instruction may give other bits than the interpreter does. See docs/deviations.md.
enum Deviation : std::uint8_t {
  NanPayload = 1 << 0,
  ZeroSign = 1 << 1,
  Denormals = 1 << 2,
  LastBit = 1 << 3,   // `rounding`
  Unpinned = 1 << 4,  // what hardware does not fix to the bit, or is not known to
  Anything = 1 << 5,
};

// For each opcode, a set of Deviation bits.
class Deviations {
 public:
  void allow(rdna::Opcode opcode, unsigned kinds) {
    if (kinds == 0) return;
    kinds_.resize(rdna::all_opcodes().size());
    kinds_[static_cast<std::size_t>(opcode)] |= kinds;
  }
  void allow_everywhere(unsigned kinds) {
    for (const rdna::OpcodeInfo& row : rdna::all_opcodes()) allow(row.opcode, kinds);
  }

  [[nodiscard]] bool empty() const { return kinds_.empty(); }
  [[nodiscard]] unsigned of(rdna::Opcode opcode) const {
    return empty() ? 0 : kinds_[static_cast<std::size_t>(opcode)];
  }

 private:
  std::vector<std::uint8_t> kinds_;
};

}  // namespace lockstep::interp
