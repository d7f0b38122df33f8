#include "oracles/machine/arithmetic/builder.hpp"

namespace lockstep::machine {
namespace {

using enum ScalarType;

constexpr ScalarType integer_like(ScalarType type) {
  return type == Float16 ? Int16 : type == Float32 ? Int32 : type == Float64 ? Int64 : type;
}

}  // namespace

Scalar Builder::select(Operands condition_true_false) {
  const Scalar* operands = condition_true_false.begin();
  return sink_.select(operands[0], operands[1], operands[2]);
}

Scalar Builder::undefined_if(Scalar value, Scalar condition, const char* cause) {
  if (const std::uint64_t* known = sink_.constant_bits(condition); known && *known == 0) return value;
  Kernel kernel = integer_kernel(IntegerOp::UndefinedIf, value.type, unit_);
  kernel.cause = cause;
  return sink_.apply(kernel, value.type, {value, condition});
}

bool Builder::constants_pass(IntegerOp op, Operands operands) const {
  const ScalarType type = operands.begin()->type;
  const std::uint64_t* known = sink_.constant_bits(operands.begin()[1]);
  if (!known) return false;
  const std::uint64_t second = *known;
  const unsigned width = bit_width(type);
  switch (op) {
    using enum IntegerOp;
    case UnsignedDivide:
    case UnsignedModulo: return second != 0;
    case SignedDivide: return second != 0 && second != all_bits(type);
    case ShiftLeft:
    case ShiftRight:
    case ShiftRightSigned: return second < width;
    case ExtractUnsigned:
    case ExtractSigned:
    case FieldMask: {
      const std::uint64_t* length = sink_.constant_bits(operands.begin()[2]);
      return length && second <= width && *length <= width - second;
    }
    default: return false;
  }
}

Scalar Builder::integer(IntegerOp op, Operands operands) {
  const ScalarType type = operands.begin()->type;
  Kernel kernel = integer_kernel(op, type, unit_);
  if (kernel.undefined && constants_pass(op, operands)) kernel = {kernel.compute};
  if (type == Bool && (op == IntegerOp::And || op == IntegerOp::Or)) kernel.decided_by = op == IntegerOp::Or ? 1 : 0;
  const bool compares = op >= IntegerOp::Equal && op <= IntegerOp::SignedAtMost;
  return apply(kernel, compares ? Bool : type, operands);
}

Scalar Builder::resize(Scalar a, ScalarType to, bool is_signed) {
  const unsigned from_width = bit_width(a.type);
  const unsigned to_width = bit_width(to);
  const bool extends_sign = is_signed && to_width > from_width;
  if (extends_sign && from_width < 32) a = apply(resize_kernel(a.type, true, unit_), Int32, {a});
  if (is_wide(a.type) != is_wide(to)) {
    a = apply(resize_kernel(is_wide(to) ? Int32 : Int64, extends_sign, unit_), is_wide(to) ? Int64 : Int32, {a});
  }
  if (to_width < 32 && to_width < bit_width(a.type)) a = with_constant(IntegerOp::And, a, all_bits(to));
  return {a.id, to};
}

Scalar Builder::count(Scalar a, ScalarType beside) {
  if (is_wide(a.type) == is_wide(beside)) return a;
  if (is_wide(beside)) return resize(a, Int64, false);
  return resize(with_constant(IntegerOp::UnsignedMin, a, all_bits(Int32)), Int32, false);
}

Scalar Builder::insert_field(Scalar base, Scalar insert, Scalar offset, Scalar length) {
  const Scalar mask = integer(IntegerOp::FieldMask, {constant(base.type, 0), offset, length});
  // An empty field may start at the width, so the mask's test is the only one.
  const Kernel shift{integer_kernel(IntegerOp::ShiftLeft, base.type, unit_).compute};
  return integer(IntegerOp::Blend, {base, apply(shift, base.type, {insert, offset}), mask});
}

Scalar Builder::join(std::span<const Scalar> parts, ScalarType whole) {
  Scalar joined = resize(parts[0], integer_like(whole), false);
  for (std::size_t i = 1; i < parts.size(); ++i) {
    const Scalar part = resize(parts[i], joined.type, false);
    joined = integer(IntegerOp::Or, {joined, with_constant(IntegerOp::ShiftLeft, part, i * bit_width(parts[i].type))});
  }
  return {joined.id, whole};
}

Scalar Builder::piece(Scalar whole, std::size_t index, ScalarType part) {
  whole.type = integer_like(whole.type);
  if (index != 0) whole = with_constant(IntegerOp::ShiftRight, whole, index * bit_width(part));
  return resize(whole, part, false);
}

}  // namespace lockstep::machine
