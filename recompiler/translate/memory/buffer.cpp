#include "recompiler/translate/memory/buffer.hpp"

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

// In 64 bits, because an index can reach further than 4 GiB.
Expr Buffer::position_of(Expr record, Expr offset) const {
  return zero_extend(record) * zero_extend(stride_) + zero_extend(offset);
}

// Records are interleaved, a dword at a time, in groups of 8 to 64.
Expr Buffer::swizzled_position(Expr index, Expr offset) const {
  const Expr bits = group_bits();
  const Expr group = index >> bits;
  const Expr within = index - (group << bits);
  return (position_of(group, offset & ~3U) << bits) + zero_extend(within * 4 + (offset & 3));
}

// OOB_SELECT: 0 checks the index and the offset in its record, 1 the index, 2 only that there are records, and 3 the
// byte offset after any swizzle, scalar part included.
Expr Buffer::in_range(Expr index, Expr offset, Expr raw_offset, Expr scalar_offset, unsigned bytes) const {
  const Expr mode = field(flags_, 28, 2);
  const Expr has_record = ult(index, records_);
  const Expr structured = has_record & ule(zero_extend(offset) + bytes, zero_extend(stride_));
  const Expr raw = ule(raw_offset + bytes + zero_extend(scalar_offset), zero_extend(records_));
  return select(ult(mode, 2), select(eq(mode, 0), structured, has_record), select(eq(mode, 2), ne(records_, 0), raw));
}

Location Buffer::locate(Expr index, Expr offset, Expr scalar_offset, unsigned bytes) const {
  const Expr add_lane = ne(field(flags_, 23, 1), 0);
  const Expr record = index + select(add_lane, index.builder->emit(ir::Op::LaneId), 0);
  const Expr interleaved = swizzled_position(record, offset);
  const Expr position = select(swizzled_, interleaved, position_of(record, offset));
  // Only the offset is swizzled, so a piece that the base alone misaligns stays in one run.
  const Expr start = base_ + zero_extend(scalar_offset);
  const Expr torn = select(ugt((offset & 3) + bytes, 4), dword_step() | (low(start) & 3), 4);
  return {start + position,
          in_range(record, offset, select(swizzled_, interleaved, zero_extend(offset)), scalar_offset, bytes),
          select(swizzled_, torn, 4)};
}

}  // namespace lockstep::translate
