#include "recompiler/translate/bits.hpp"

namespace lockstep::translate {

using ir::Op;

Halves split(Expr wide) {
  ir::Builder* builder = wide.builder;
  const ir::Value& value = *wide.value;
  if (value.op == Op::Pack) return {{builder, value.operand(0)}, {builder, value.operand(1)}};
  if (value.is_constant()) {
    return {builder->constant(ir::Type::U32, value.immediate), builder->constant(ir::Type::U32, value.immediate >> 32)};
  }
  return {low(wide), high(wide)};
}

Expr is_nonzero(Expr value) {
  if (bit_width(value) == 32) return ne(value, 0);
  const Halves halves = split(value);
  return ne(halves.low | halves.high, 0);
}

Expr choose(Expr condition, Expr if_true, Expr if_false) {
  return per_dword(if_true, if_false, [&](Expr a, Expr b) { return select(condition, a, b); });
}

Expr extend(Expr narrow, bool is_signed) { return is_signed ? sign_extend(narrow) : zero_extend(narrow); }

Expr field(Expr value, unsigned offset, unsigned width, bool is_signed) {
  const unsigned above = bit_width(value) - offset - width;
  if (is_signed) return ashr(value << above, above + offset);
  return above == 0 ? value >> offset : (value >> offset) & ((1ULL << width) - 1);
}

Expr variable_field(Expr value, Expr offset, Expr width, bool is_signed) {
  const Op down = is_signed ? Op::AShr : Op::LShr;
  const Expr above = like(width, bit_width(value)) - umin(width, bit_width(value));
  const Expr at_top = wrapping_shift(Op::Shl, wrapping_shift(down, value, offset), above);
  return select(eq(width, 0), 0, wrapping_shift(down, at_top, above));
}

Expr insert_field(Expr into, Expr value, unsigned offset, unsigned width) {
  const std::uint64_t mask = ((1ULL << width) - 1) << offset;
  return (into & ~mask) | ((value << offset) & mask);
}

Expr field_mask(Expr one, Expr width, Expr offset) {
  return wrapping_shift(Op::Shl, wrapping_shift(Op::Shl, one, width) - 1, offset);
}

Expr pack_shorts(Expr low, Expr high) { return (low & 0xffff) | (high << 16); }

Expr wrapping_shift(Op op, Expr value, Expr count) { return shift(op, value, count & (bit_width(value) - 1)); }

Expr multiply_high(Expr a, Expr b, bool is_signed) { return high(extend(a, is_signed) * extend(b, is_signed)); }

Expr reverse_bits(Expr value) {
  if (bit_width(value) == 32) return unary(Op::BitReverse, value);
  const Halves halves = split(value);
  return pack(unary(Op::BitReverse, halves.high), unary(Op::BitReverse, halves.low));
}

Expr count_ones(Expr value) {
  if (bit_width(value) == 32) return unary(Op::BitCount, value);
  const Halves halves = split(value);
  return unary(Op::BitCount, halves.low) + unary(Op::BitCount, halves.high);
}

Expr first_one_from_bottom(Expr value) {
  if (bit_width(value) == 32) return unary(Op::FindLsb, value);
  const Halves halves = split(value);
  // Or-ing in 32 adds it to a position, and leaves "none" as it is.
  return umin(unary(Op::FindLsb, halves.low), unary(Op::FindLsb, halves.high) | 32);
}

Expr first_one_from_top(Expr value) { return first_one_from_bottom(reverse_bits(value)); }

Expr first_unlike_sign(Expr value) { return first_one_from_top(value ^ ashr(value, bit_width(value) - 1)); }

Carried add_with_carry(Expr a, Expr b, Expr carry_in) {
  const Expr sum = a + b;
  if (!carry_in.exists()) return {sum, ult(sum, a)};
  const Expr total = sum + to_u32(carry_in);
  return {total, ult(sum, a) | ult(total, sum)};
}

Carried subtract_with_borrow(Expr a, Expr b, Expr borrow_in) {
  if (!borrow_in.exists()) return {a - b, ult(a, b)};
  return {a - b - to_u32(borrow_in), ult(a, b) | (borrow_in & eq(a, b))};
}

Expr compare(Relation relation, Expr a, Expr b, bool is_signed) {
  switch (relation) {
    case Relation::Less: return is_signed ? slt(a, b) : ult(a, b);
    case Relation::Equal: return eq(a, b);
    case Relation::LessEqual: return is_signed ? sle(a, b) : ule(a, b);
    case Relation::Greater: return is_signed ? sgt(a, b) : ugt(a, b);
    case Relation::NotEqual: return ne(a, b);
    case Relation::GreaterEqual: return is_signed ? sge(a, b) : uge(a, b);
    case Relation::Never:
    case Relation::Always: break;
  }
  return a.builder->boolean(relation == Relation::Always);
}

}  // namespace lockstep::translate
