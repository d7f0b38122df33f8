#pragma once

#include "recompiler/translate/memory/location.hpp"
#include "recompiler/translate/wave.hpp"

namespace lockstep::translate {

// A buffer descriptor. It is run-time data, so every mode is lowered and the passes drop those that a constant
// descriptor rules out.
class Buffer {
 public:
  Buffer(Wave& wave, Operand first);

  [[nodiscard]] Expr format() const { return field(flags_, 12, 7); }
  [[nodiscard]] Expr selectors() const { return field(flags_, 0, 12); }  // dst_sel: three bits for each component

  // The bytes from one dword of a record to its next.
  [[nodiscard]] Expr dword_step() const { return select(swizzled_, like(flags_, 4) << group_bits(), 4); }

  // The dword of a scalar access at this byte offset, a U64.
  [[nodiscard]] Location locate_scalar(Expr offset) const;
  // A piece of at most a dword at `offset` in record `index`. The range of each piece is checked on its own.
  [[nodiscard]] Location locate(Expr index, Expr offset, Expr scalar_offset, unsigned bytes) const;

 private:
  [[nodiscard]] Expr group_bits() const { return field(flags_, 21, 2) + 3; }
  [[nodiscard]] Expr position_of(Expr record, Expr offset) const;
  [[nodiscard]] Expr swizzled_position(Expr index, Expr offset) const;
  [[nodiscard]] Expr in_range(Expr index, Expr offset, Expr raw_offset, Expr scalar_offset, unsigned bytes) const;

  Expr base_;
  Expr stride_;
  Expr swizzled_;
  Expr records_;
  Expr flags_;  // the fourth dword
};

}  // namespace lockstep::translate
