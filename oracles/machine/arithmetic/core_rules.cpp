#include "oracles/machine/arithmetic/lowering.hpp"

namespace lockstep::machine {
namespace {

using In = const ComponentOperands&;

template <IntegerOp op>
Scalar integer(Builder& build, In in) {
  return build.integer(op, {in.a, in.b});
}
template <IntegerOp op>
Scalar integer_swapped(Builder& build, In in) {
  return build.integer(op, {in.b, in.a});
}
template <IntegerOp op>
Scalar shift(Builder& build, In in) {
  return build.integer(op, {in.a, build.count(in.b, in.type)});
}
template <FloatOp op>
Scalar compare(Builder& build, In in) {
  return build.compare(op, {in.a, in.b});
}
template <FloatOp op>
Scalar compare_swapped(Builder& build, In in) {
  return build.compare(op, {in.b, in.a});
}
template <FloatBitsOp op>
Scalar classify(Builder& build, In in) {
  return build.on_bits(op, {in.a});
}

Scalar invert(Builder& build, In in) { return build.invert(in.a); }
Scalar negate_integer(Builder& build, In in) {
  return build.integer(IntegerOp::Subtract, {build.constant(in.type, 0), in.a});
}
Scalar reverse(Builder& build, In in) { return build.integer(IntegerOp::Reverse, {in.a}); }
Scalar count_bits(Builder& build, In in) {
  return build.resize(build.integer(IntegerOp::CountBits, {in.a}), in.type, false);
}
Scalar unordered(Builder& build, In in) {
  return build.on_bits(FloatBitsOp::IsNan, {build.on_bits(FloatBitsOp::FirstNan, {in.a, in.b})});
}
Scalar ordered(Builder& build, In in) { return build.invert(unordered(build, in)); }

template <bool is_signed>
Scalar resize(Builder& build, In in) {
  return build.resize(in.a, in.type, is_signed);
}
template <bool is_signed>
Scalar to_integer(Builder& build, In in) {
  return build.to_integer(in.a, in.type, is_signed);
}
template <bool is_signed>
Scalar to_float(Builder& build, In in) {
  return build.to_float(in.a, in.type, is_signed);
}

// Vulkan defines both remainders by this formula.
template <FloatOp whole>
Scalar remainder(Builder& build, In in) {
  const Scalar quotient = build.real(whole, {build.divide({in.a, in.b})});
  const Scalar rest = build.subtract({in.a, build.multiply({in.b, quotient})});
  return build.undefined_if(rest, build.compare(FloatOp::Equal, in.b, 0), "a division by zero");
}

// For the instructions that give a struct of two values: the low halves, then the high halves.
template <IntegerOp low, Scalar (*high)(Builder&, In)>
bool two_halves(const Lowering& in) {
  const std::size_t size = in.size() / 2;
  if (!in.is(2, integers) || in.size() % 2 != 0) return false;
  if (!in.has(0, size, only(in.type())) || !in.has(1, size, only(in.type()))) return false;
  const std::size_t first = in.result.size();
  for (std::size_t i = 0; i < size; ++i)
    in.result.push_back(in.build.integer(low, {in.operand(0)[i], in.operand(1)[i]}));
  for (std::size_t i = 0; i < size; ++i) {
    in.result.push_back(high(in.build, {in.operand(0)[i], in.operand(1)[i], in.result[first + i], in.type()}));
  }
  return true;
}
Scalar carry(Builder& build, In in) {
  return build.resize(build.integer(IntegerOp::UnsignedLess, {in.c, in.a}), in.type, false);
}
Scalar borrow(Builder& build, In in) {
  return build.resize(build.integer(IntegerOp::UnsignedLess, {in.a, in.b}), in.type, false);
}

// The offset and the count come last, and are scalars even for vectors. FieldMask stands for an insertion.
template <IntegerOp op>
bool bit_field(const Lowering& in) {
  constexpr std::size_t values = op == IntegerOp::FieldMask ? 2 : 1;
  if (!in.is(values + 2, integers) || !in.has(values, 1, integers) || !in.has(values + 1, 1, integers)) return false;
  if (!in.has(0, in.size(), only(in.type())) || !in.has(values - 1, in.size(), only(in.type()))) return false;
  const Scalar offset = in.build.count(in.operand(values)[0], in.type());
  const Scalar length = in.build.count(in.operand(values + 1)[0], in.type());
  for (std::size_t i = 0; i < in.size(); ++i) {
    const Scalar base = in.operand(0)[i];
    in.result.push_back(values == 2 ? in.build.insert_field(base, in.operand(1)[i], offset, length)
                                    : in.build.integer(op, {base, offset, length}));
  }
  return true;
}

bool bitcast(const Lowering& in) {
  const std::span<const Scalar> parts = in.operand(0);
  if (!in.is(1, integers | floats) || !in.has(0, parts.size(), integers | floats)) return false;
  const std::size_t from = bit_width(parts[0].type);
  const std::size_t to = bit_width(in.type());
  if (parts.size() * from != in.size() * to) return false;
  for (std::size_t i = 0; i < in.size(); ++i) {
    if (from == to) {
      in.result.push_back({parts[i].id, in.type()});
    } else if (from < to) {
      in.result.push_back(in.build.join(parts.subspan(i * to / from, to / from), in.type()));
    } else {
      in.result.push_back(in.build.piece(parts[i * to / from], i % (from / to), in.type()));
    }
  }
  return true;
}

template <IntegerOp op>
bool reduce_bools(const Lowering& in) {
  const std::span<const Scalar> parts = in.operand(0);
  if (!in.is(1, bools) || in.size() != 1 || !in.has(0, parts.size(), bools)) return false;
  Scalar answer = parts[0];
  for (const Scalar part : parts.subspan(1)) answer = in.build.integer(op, {answer, part});
  in.result.push_back(answer);
  return true;
}

Rule integer_rule(spv::Op opcode) {
  using enum IntegerOp;
  switch (opcode) {
    using enum spv::Op;
    case OpIAdd: return {integer<Add>, 2, integers};
    case OpISub: return {integer<Subtract>, 2, integers};
    case OpIMul: return {integer<Multiply>, 2, integers};
    case OpUDiv: return {integer<UnsignedDivide>, 2, integers};
    case OpSDiv: return {integer<SignedDivide>, 2, integers};
    case OpUMod: return {integer<UnsignedModulo>, 2, integers};
    case OpSRem:
    case OpSMod: return {integer<SignedRemainder>, 2, integers};
    case OpSNegate: return {negate_integer, 1, integers};
    case OpIAddCarry: return as_a_whole(two_halves<Add, carry>);
    case OpISubBorrow: return as_a_whole(two_halves<Subtract, borrow>);
    case OpUMulExtended: return as_a_whole(two_halves<Multiply, integer<UnsignedMultiplyHigh>>);
    case OpSMulExtended: return as_a_whole(two_halves<Multiply, integer<SignedMultiplyHigh>>);

    case OpShiftLeftLogical: return {shift<ShiftLeft>, 2, integers, integers};
    case OpShiftRightLogical: return {shift<ShiftRight>, 2, integers, integers};
    case OpShiftRightArithmetic: return {shift<ShiftRightSigned>, 2, integers, integers};
    case OpBitwiseAnd: return {integer<And>, 2, integers};
    case OpBitwiseOr: return {integer<Or>, 2, integers};
    case OpBitwiseXor: return {integer<Xor>, 2, integers};
    case OpNot: return {invert, 1, integers};
    case OpBitFieldInsert: return as_a_whole(bit_field<FieldMask>);
    case OpBitFieldUExtract: return as_a_whole(bit_field<ExtractUnsigned>);
    case OpBitFieldSExtract: return as_a_whole(bit_field<ExtractSigned>);
    case OpBitReverse: return {reverse, 1, integers};
    case OpBitCount: return {count_bits, 1, integers, as_first, integers};
    case OpUConvert: return {resize<false>, 1, integers, as_first, integers};
    case OpSConvert: return {resize<true>, 1, integers, as_first, integers};
    case OpBitcast: return as_a_whole(bitcast);

    case OpIEqual: return {integer<Equal>, 2, integers, as_first, bools};
    case OpINotEqual: return {integer<NotEqual>, 2, integers, as_first, bools};
    case OpULessThan: return {integer<UnsignedLess>, 2, integers, as_first, bools};
    case OpSLessThan: return {integer<SignedLess>, 2, integers, as_first, bools};
    case OpULessThanEqual: return {integer<UnsignedAtMost>, 2, integers, as_first, bools};
    case OpSLessThanEqual: return {integer<SignedAtMost>, 2, integers, as_first, bools};
    case OpUGreaterThan: return {integer_swapped<UnsignedLess>, 2, integers, as_first, bools};
    case OpSGreaterThan: return {integer_swapped<SignedLess>, 2, integers, as_first, bools};
    case OpUGreaterThanEqual: return {integer_swapped<UnsignedAtMost>, 2, integers, as_first, bools};
    case OpSGreaterThanEqual: return {integer_swapped<SignedAtMost>, 2, integers, as_first, bools};

    case OpLogicalEqual: return {integer<Equal>, 2, bools};
    case OpLogicalNotEqual: return {integer<Xor>, 2, bools};
    case OpLogicalAnd: return {integer<And>, 2, bools};
    case OpLogicalOr: return {integer<Or>, 2, bools};
    case OpLogicalNot: return {invert, 1, bools};
    case OpAny: return as_a_whole(reduce_bools<Or>);
    case OpAll: return as_a_whole(reduce_bools<And>);
    default: return core_geometry_rule(opcode);
  }
}

}  // namespace

Rule core_rule(spv::Op opcode) {
  using enum FloatOp;
  switch (opcode) {
    using enum spv::Op;
    case OpFAdd: return {[](Builder& build, In in) { return build.add({in.a, in.b}); }, 2, floats};
    case OpFSub: return {[](Builder& build, In in) { return build.subtract({in.a, in.b}); }, 2, floats};
    case OpFMul: return {[](Builder& build, In in) { return build.multiply({in.a, in.b}); }, 2, floats};
    case OpFDiv: return {[](Builder& build, In in) { return build.divide({in.a, in.b}); }, 2, floats};
    case OpFNegate: return {[](Builder& build, In in) { return build.negate(in.a); }, 1, floats};
    case OpFRem: return {remainder<Trunc>, 2, floats};
    case OpFMod: return {remainder<Floor>, 2, floats};

    case OpFConvert:
      return {[](Builder& build, In in) { return build.convert(in.a, in.type); }, 1, floats, as_first, floats};
    case OpQuantizeToF16:
      return {[](Builder& build, In in) { return build.quantize(in.a); }, 1, only(ScalarType::Float32)};
    case OpConvertFToU: return {to_integer<false>, 1, floats, as_first, integers};
    case OpConvertFToS: return {to_integer<true>, 1, floats, as_first, integers};
    case OpConvertUToF: return {to_float<false>, 1, integers, as_first, floats};
    case OpConvertSToF: return {to_float<true>, 1, integers, as_first, floats};

    case OpIsNan: return {classify<FloatBitsOp::IsNan>, 1, floats, as_first, bools};
    case OpIsInf: return {classify<FloatBitsOp::IsInf>, 1, floats, as_first, bools};
    case OpOrdered: return {ordered, 2, floats, as_first, bools};
    case OpUnordered: return {unordered, 2, floats, as_first, bools};
    case OpFOrdEqual: return {compare<Equal>, 2, floats, as_first, bools};
    case OpFOrdNotEqual: return {compare<NotEqual>, 2, floats, as_first, bools};
    case OpFOrdLessThan: return {compare<Less>, 2, floats, as_first, bools};
    case OpFOrdLessThanEqual: return {compare<AtMost>, 2, floats, as_first, bools};
    case OpFOrdGreaterThan: return {compare_swapped<Less>, 2, floats, as_first, bools};
    case OpFOrdGreaterThanEqual: return {compare_swapped<AtMost>, 2, floats, as_first, bools};
    case OpFUnordEqual: return {compare<UnorderedEqual>, 2, floats, as_first, bools};
    case OpFUnordNotEqual: return {compare<UnorderedNotEqual>, 2, floats, as_first, bools};
    case OpFUnordLessThan: return {compare<UnorderedLess>, 2, floats, as_first, bools};
    case OpFUnordLessThanEqual: return {compare<UnorderedAtMost>, 2, floats, as_first, bools};
    case OpFUnordGreaterThan: return {compare_swapped<UnorderedLess>, 2, floats, as_first, bools};
    case OpFUnordGreaterThanEqual: return {compare_swapped<UnorderedAtMost>, 2, floats, as_first, bools};
    default: return integer_rule(opcode);
  }
}

}  // namespace lockstep::machine
