#include "recompiler/translate/buffer.hpp"

namespace lockstep::translate {

Buffer::Buffer(Wave& wave, Operand first) {
  const Halves address = split(wave.read_pair(first));
  base_ = pack(address.low, address.high & 0xffff);
  stride_ = field(address.high, 16, 14);
  swizzled_ = slt(address.high, 0);
  records_ = wave.read(first, 2);
  flags_ = wave.read(first, 3);
}

Location Buffer::locate_scalar(Expr offset) const {
  const Expr size = zero_extend(umax(stride_, 1)) * zero_extend(records_);
  return {(base_ & ~3ULL) + offset, ult(offset, size)};
}

// Records are interleaved, a dword at a time, in groups of 8 to 64.
Expr Buffer::swizzled_offset(Expr index, Expr offset) const {
  const Expr group_bits = field(flags_, 21, 2) + 3;
  const Expr group = index >> group_bits;
  const Expr within = index - (group << group_bits);
  return ((group * stride_ + (offset & ~3U)) << group_bits) + within * 4 + (offset & 3);
}

// OOB_SELECT: 0 checks the index and the offset in its record, 1 the index, 2 only that there are records, and 3 the
// byte offset, scalar part included; a swizzled buffer with a stride is checked there as in 0.
Expr Buffer::in_range(Expr index, Expr offset, Expr scalar_offset, unsigned bytes) const {
  const Expr mode = field(flags_, 28, 2);
  const Expr end = zero_extend(offset) + bytes;
  const Expr has_record = ult(index, records_);
  const Expr structured = has_record & ule(end, zero_extend(stride_));
  const Expr raw = ule(end + zero_extend(scalar_offset), zero_extend(records_));
  const Expr by_bytes = select(swizzled_ & ne(stride_, 0), structured, raw);
  return select(ult(mode, 2), select(eq(mode, 0), structured, has_record),
                select(eq(mode, 2), ne(records_, 0), by_bytes));
}

Location Buffer::locate(Expr index, Expr offset, Expr scalar_offset, unsigned bytes) const {
  const Expr add_lane = ne(field(flags_, 23, 1), 0);
  const Expr record = index + select(add_lane, index.builder->emit(ir::Op::LaneId), 0);
  const Expr within = select(swizzled_, swizzled_offset(record, offset), record * stride_ + offset);
  return {base_ + zero_extend(scalar_offset) + zero_extend(within), in_range(record, offset, scalar_offset, bytes)};
}

}  // namespace lockstep::translate
