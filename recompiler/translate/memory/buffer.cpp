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

// Positions have 64 bits, because an index can reach further than 4 GiB.
Buffer::Record::Record(const Buffer& buffer, Expr index, Expr scalar_offset)
    : swizzled_(buffer.swizzled_), stride_(zero_extend(buffer.stride_)), scalar_offset_(zero_extend(scalar_offset)) {
  const Expr add_lane = ne(field(buffer.flags_, 23, 1), 0);
  const Expr record = index + select(add_lane, index.builder->emit(ir::Op::LaneId), 0);
  start_ = buffer.base_ + scalar_offset_;
  linear_position_ = zero_extend(record) * stride_;

  // Swizzled records are interleaved, a dword at a time, in groups of 8 to 64.
  group_bits_ = buffer.group_bits();
  const Expr group = record >> group_bits_;
  group_position_ = zero_extend(group) * stride_;
  within_group_ = (record - (group << group_bits_)) * 4;
  // Only the offset is swizzled, so a piece that the base alone misaligns stays in one run.
  torn_step_ = buffer.dword_step() | (low(start_) & 3);

  const Expr mode = field(buffer.flags_, 28, 2);
  checks_index_ = ult(mode, 2);
  checks_offset_too_ = eq(mode, 0);
  checks_only_records_ = eq(mode, 2);
  exists_ = ult(record, buffer.records_);
  any_exists_ = ne(buffer.records_, 0);
  records_ = zero_extend(buffer.records_);
}

Location Buffer::Record::locate(Expr offset, unsigned bytes) const {
  const Expr wide_offset = zero_extend(offset);
  const Expr in_dword = offset & 3;
  const Expr interleaved =
      ((group_position_ + zero_extend(offset & ~3U)) << group_bits_) + zero_extend(within_group_ + in_dword);
  const Expr position = select(swizzled_, interleaved, linear_position_ + wide_offset);
  const Expr step = select(ugt(in_dword + bytes, 4), torn_step_, 4);
  return {start_ + position, in_range(wide_offset, select(swizzled_, interleaved, wide_offset), bytes),
          select(swizzled_, step, 4)};
}

// OOB_SELECT: 0 checks the index and the offset in its record, 1 the index, 2 only that there are records, and 3 the
// byte offset after any swizzle, scalar part included.
Expr Buffer::Record::in_range(Expr offset, Expr raw_offset, unsigned bytes) const {
  const Expr structured = exists_ & ule(offset + bytes, stride_);
  const Expr raw = ule(raw_offset + bytes + scalar_offset_, records_);
  return select(checks_index_, select(checks_offset_too_, structured, exists_),
                select(checks_only_records_, any_exists_, raw));
}

}  // namespace lockstep::translate
