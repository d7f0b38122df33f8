#pragma once

#include "recompiler/translate/wave.hpp"

namespace lockstep::translate {

// Where one piece of an access goes, and whether it happens. The address is a U64 in memory and a U32 in LDS.
struct Location {
  Expr address;
  Expr enabled;
};

// A buffer descriptor. It is run-time data, so every mode is lowered and the passes drop those that a constant
// descriptor rules out.
class Buffer {
 public:
  Buffer(Wave& wave, Operand first);

  // The dword of a scalar load at this byte offset, a U64.
  [[nodiscard]] Location locate_scalar(Expr offset) const;
  // A piece of at most a dword at `offset` in record `index`. The range of each piece is checked on its own.
  [[nodiscard]] Location locate(Expr index, Expr offset, Expr scalar_offset, unsigned bytes) const;

 private:
  [[nodiscard]] Expr swizzled_offset(Expr index, Expr offset) const;
  [[nodiscard]] Expr in_range(Expr index, Expr offset, Expr scalar_offset, unsigned bytes) const;

  Expr base_;
  Expr stride_;
  Expr swizzled_;
  Expr records_;
  Expr flags_;  // the fourth dword
};

}  // namespace lockstep::translate
