#pragma once

#include "recompiler/translate/memory/location.hpp"
#include "recompiler/translate/wave.hpp"

namespace lockstep::translate {

// A buffer descriptor. It is run-time data, so every mode is lowered and the passes drop those that a constant
// descriptor rules out.
class Buffer {
 public:
  class Record;

  Buffer(Wave& wave, Operand first);

  [[nodiscard]] Expr format() const { return field(flags_, 12, 7); }
  [[nodiscard]] Expr selectors() const { return field(flags_, 0, 12); }  // dst_sel: three bits for each component

  // The bytes from one dword of a record to its next.
  [[nodiscard]] Expr dword_step() const { return select(swizzled_, like(flags_, 4) << group_bits(), 4); }

  // The dword of a scalar access at this byte offset, a U64.
  [[nodiscard]] Location locate_scalar(Expr offset) const;

 private:
  [[nodiscard]] Expr group_bits() const { return field(flags_, 21, 2) + 3; }

  Expr base_;
  Expr stride_;
  Expr swizzled_;
  Expr records_;
  Expr flags_;  // the fourth dword
};

// What the pieces of one access have in common, computed once.
class Buffer::Record {
 public:
  Record(const Buffer& buffer, Expr index, Expr scalar_offset);

  // A piece of at most a dword. The range of each piece is checked on its own.
  [[nodiscard]] Location locate(Expr offset, unsigned bytes) const;

 private:
  [[nodiscard]] Expr in_range(Expr offset, Expr raw_offset, unsigned bytes) const;

  Expr swizzled_;
  Expr stride_;
  Expr scalar_offset_;
  Expr start_;
  Expr linear_position_;

  Expr group_bits_;
  Expr group_position_;
  Expr within_group_;
  Expr torn_step_;

  Expr checks_index_;
  Expr checks_offset_too_;
  Expr checks_only_records_;
  Expr exists_;
  Expr any_exists_;
  Expr records_;
};

}  // namespace lockstep::translate
