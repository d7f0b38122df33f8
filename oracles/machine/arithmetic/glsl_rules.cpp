#include <array>
#include <numbers>

#include <spirv/unified1/GLSL.std.450.h>

#include "oracles/machine/arithmetic/lowering.hpp"

namespace lockstep::machine {
namespace {

using In = const ComponentOperands&;
using enum ScalarType;
using enum FloatOp;

template <FloatOp op>
Scalar round_to_whole(Builder& build, In in) {
  return build.real(op, {in.a});
}
template <MathFunction function>
Scalar math(Builder& build, In in) {
  return build.math(function, {in.a});
}
template <IntegerOp op>
Scalar unary_integer(Builder& build, In in) {
  return build.integer(op, {in.a});
}
template <IntegerOp op>
Scalar binary_integer(Builder& build, In in) {
  return build.integer(op, {in.a, in.b});
}
template <bool is_max, bool nan_is_undefined>
Scalar extreme(Builder& build, In in) {
  return build.extreme(is_max, nan_is_undefined, {in.a, in.b});
}

Scalar float_sign(Builder& build, In in) {
  const Scalar zero = build.number(in.type, 0);
  const Scalar not_positive = build.select({build.compare(Less, {in.a, zero}), build.number(in.type, -1), zero});
  return build.select({build.compare(Less, {zero, in.a}), build.number(in.type, 1), not_positive});
}
Scalar integer_sign(Builder& build, In in) {
  return build.with_constant(IntegerOp::SignedMax, build.with_constant(IntegerOp::SignedMin, in.a, 1),
                             all_bits(in.type));
}
Scalar highest_signed_bit(Builder& build, In in) {
  const Scalar signs = build.with_constant(IntegerOp::ShiftRightSigned, in.a, bit_width(in.type) - 1);
  return build.integer(IntegerOp::HighestBit, {build.integer(IntegerOp::Xor, {in.a, signs})});
}
Scalar fract(Builder& build, In in) { return build.real(Subtract, {in.a, build.real(Floor, {in.a})}); }
Scalar radians(Builder& build, In in) { return build.multiply({in.a, build.number(in.type, std::numbers::pi / 180)}); }
Scalar degrees(Builder& build, In in) { return build.multiply({in.a, build.number(in.type, 180 / std::numbers::pi)}); }

template <MathFunction function>
Scalar within_one(Builder& build, In in) {
  const Scalar outside = build.compare(function == MathFunction::Atanh ? AtMost : Less, 1, build.absolute(in.a));
  return build.undefined_if(build.math(function, {in.a}), outside, "Asin, Acos or Atanh outside its domain");
}
template <MathFunction function>
Scalar of_positive(Builder& build, In in) {
  const Scalar outside = build.compare(AtMost, in.a, 0);
  return build.undefined_if(build.math(function, {in.a}), outside, "Log, Log2 or InverseSqrt of zero or less");
}
Scalar square_root(Builder& build, In in) {
  const Scalar negative = build.compare(Less, in.a, 0);
  return build.undefined_if(build.real(Sqrt, {in.a}), negative, "Sqrt of a negative number");
}
Scalar acosh(Builder& build, In in) {
  const Scalar outside = build.compare(Less, in.a, 1);
  return build.undefined_if(build.math(MathFunction::Acosh, {in.a}), outside, "Acosh of less than 1");
}
Scalar atan2(Builder& build, In in) {
  const Scalar origin = build.integer(IntegerOp::And, {build.compare(Equal, in.a, 0), build.compare(Equal, in.b, 0)});
  return build.undefined_if(build.math(MathFunction::Atan2, {in.a, in.b}), origin, "Atan2 of two zeros");
}
Scalar pow(Builder& build, In in) {
  const Scalar pole = build.integer(IntegerOp::And, {build.compare(Equal, in.a, 0), build.compare(AtMost, in.b, 0)});
  const Scalar outside = build.integer(IntegerOp::Or, {build.compare(Less, in.a, 0), pole});
  return build.undefined_if(build.math(MathFunction::Pow, {in.a, in.b}), outside,
                            "Pow of a negative base, or of zero to a power that is not positive");
}

constexpr const char* crossed_clamp = "a clamp whose minimum is above its maximum";

template <bool nan_is_undefined>
Scalar clamp(Builder& build, In in) {
  const Scalar raised = build.extreme(true, nan_is_undefined, {in.a, in.b});
  const Scalar clamped = build.extreme(false, nan_is_undefined, {raised, in.c});
  return build.undefined_if(clamped, build.compare(Less, {in.c, in.b}), crossed_clamp);
}
template <IntegerOp min, IntegerOp max, IntegerOp less>
Scalar clamp_integer(Builder& build, In in) {
  const Scalar clamped = build.integer(min, {build.integer(max, {in.a, in.b}), in.c});
  return build.undefined_if(clamped, build.integer(less, {in.c, in.b}), crossed_clamp);
}
Scalar clamp_to_one(Builder& build, Scalar a, double least) {
  return clamp<true>(build, {a, build.number(a.type, least), build.number(a.type, 1), a.type});
}

Scalar mix(Builder& build, In in) {
  const Scalar rest = build.subtract({build.number(in.type, 1), in.c});
  return build.add({build.multiply({in.a, rest}), build.multiply({in.b, in.c})});
}
Scalar step(Builder& build, In in) {
  return build.select({build.compare(Less, {in.b, in.a}), build.number(in.type, 0), build.number(in.type, 1)});
}
Scalar smooth_step(Builder& build, In in) {
  const Scalar upper =
      build.undefined_if(in.b, build.compare(AtMost, {in.b, in.a}), "SmoothStep with edges out of order");
  const Scalar t = clamp_to_one(build, build.divide({build.subtract({in.c, in.a}), build.subtract({upper, in.a})}), 0);
  const Scalar slope = build.subtract({build.number(in.type, 3), build.multiply({build.number(in.type, 2), t})});
  return build.multiply({build.multiply({t, t}), slope});
}

Scalar ldexp(Builder& build, In in) {
  Scalar exponent = in.b;
  if (is_wide(exponent.type)) {
    exponent = build.with_constant(IntegerOp::SignedMin, exponent, all_bits(Int16));
    exponent = build.with_constant(IntegerOp::SignedMax, exponent, ~all_bits(Int16));
  }
  exponent = build.resize(exponent, Int32, true);
  const Scalar scaled = build.math(MathFunction::Ldexp, {in.a, exponent});
  const Scalar limit = build.constant(Int32, in.type == Float16 ? 16 : in.type == Float32 ? 128 : 1024);
  const Scalar overflows = build.integer(
      IntegerOp::Xor, {build.on_bits(FloatBitsOp::IsInf, {scaled}), build.on_bits(FloatBitsOp::IsInf, {in.a})});
  const Scalar outside =
      build.integer(IntegerOp::Or, {overflows, build.integer(IntegerOp::SignedLess, {limit, exponent})});
  return build.undefined_if(scaled, outside, "Ldexp with too large an exponent or result");
}

template <MathFunction function>
Scalar frexp_part(Builder& build, In in) {
  const Scalar special = build.integer(
      IntegerOp::Or, {build.on_bits(FloatBitsOp::IsNan, {in.a}), build.on_bits(FloatBitsOp::IsInf, {in.a})});
  const Scalar part = build.undefined_if(build.math(function, {in.a}), special, "Frexp of an infinity or a NaN");
  return function == MathFunction::Exponent ? build.resize(part, in.type, true) : part;
}

// Modf and Frexp give a value of the operand's type, and then another.
template <Scalar (*first)(Builder&, In), Scalar (*second)(Builder&, In), TypeSet second_types>
bool split(const Lowering& in) {
  const std::span<const Scalar> parts = in.operand(0);
  if (in.instruction.operands.size() != 1 || in.size() != 2 * parts.size()) return false;
  for (std::size_t i = 0; i < in.size(); ++i) {
    const TypeSet allowed = i < parts.size() || second_types == as_first ? only(parts[0].type) : second_types;
    if (!contains(allowed, in.instruction.result[i])) return false;
  }
  if (!in.has(0, parts.size(), floats)) return false;
  for (std::size_t i = 0; i < in.size(); ++i) {
    const ComponentOperands component{.a = parts[i % parts.size()], .type = in.instruction.result[i]};
    in.result.push_back(i < parts.size() ? first(in.build, component) : second(in.build, component));
  }
  return true;
}

// A packed value's fields: an Int8 or Int16 is normalized, a Float16 converted, and an Int32 half of a double.
template <ScalarType field, bool is_signed>
struct Packing {
  static constexpr ScalarType packed = field == Int32 ? Float64 : Int32;
  static constexpr ScalarType unpacked = field == Int32 ? Int32 : Float32;
  static constexpr std::size_t count = bit_width(packed) / bit_width(field);
  static constexpr double largest = static_cast<double>(all_bits(field) >> (is_signed ? 1 : 0));

  static Scalar encode(Builder& build, Scalar a) {
    if (field == Int32) return a;
    if (field == Float16) return build.convert(a, field);
    const Scalar scaled =
        build.real(Multiply, {clamp_to_one(build, a, is_signed ? -1 : 0), build.number(Float32, largest)});
    return build.to_integer(build.real(RoundEven, {scaled}), field, is_signed);
  }
  static Scalar decode(Builder& build, Scalar a) {
    if (field == Int32) return a;
    if (field == Float16) return build.convert(a, Float32);
    const Scalar scaled = build.divide({build.to_float(a, Float32, is_signed), build.number(Float32, largest)});
    return is_signed ? build.extreme(true, false, {scaled, build.number(Float32, -1)}) : scaled;
  }
  static bool pack(const Lowering& in) {
    if (!in.is(1, only(packed)) || in.size() != 1 || !in.has(0, count, only(unpacked))) return false;
    std::array<Scalar, count> fields;
    for (std::size_t i = 0; i < count; ++i) fields[i] = encode(in.build, in.operand(0)[i]);
    in.result.push_back(in.build.join(fields, packed));
    return true;
  }
  static bool unpack(const Lowering& in) {
    if (!in.is(1, only(unpacked)) || in.size() != count || !in.has(0, 1, only(packed))) return false;
    for (std::size_t i = 0; i < count; ++i)
      in.result.push_back(decode(in.build, in.build.piece(in.operand(0)[0], i, field)));
    return true;
  }
};

}  // namespace

Rule glsl_rule(std::uint32_t number) {
  using M = MathFunction;
  using I = IntegerOp;
  switch (number) {
    case GLSLstd450Round:
    case GLSLstd450RoundEven: return {round_to_whole<RoundEven>, 1, floats};
    case GLSLstd450Trunc: return {round_to_whole<Trunc>, 1, floats};
    case GLSLstd450Floor: return {round_to_whole<Floor>, 1, floats};
    case GLSLstd450Ceil: return {round_to_whole<Ceil>, 1, floats};
    case GLSLstd450Fract: return {fract, 1, floats};
    case GLSLstd450FAbs: return {[](Builder& build, In in) { return build.absolute(in.a); }, 1, floats};
    case GLSLstd450SAbs: return {unary_integer<I::SignedAbs>, 1, integers};
    case GLSLstd450FSign: return {float_sign, 1, floats};
    case GLSLstd450SSign: return {integer_sign, 1, integers};

    case GLSLstd450Radians: return {radians, 1, short_floats};
    case GLSLstd450Degrees: return {degrees, 1, short_floats};
    case GLSLstd450Sin: return {math<M::Sin>, 1, short_floats};
    case GLSLstd450Cos: return {math<M::Cos>, 1, short_floats};
    case GLSLstd450Tan: return {math<M::Tan>, 1, short_floats};
    case GLSLstd450Asin: return {within_one<M::Asin>, 1, short_floats};
    case GLSLstd450Acos: return {within_one<M::Acos>, 1, short_floats};
    case GLSLstd450Atan: return {math<M::Atan>, 1, short_floats};
    case GLSLstd450Sinh: return {math<M::Sinh>, 1, short_floats};
    case GLSLstd450Cosh: return {math<M::Cosh>, 1, short_floats};
    case GLSLstd450Tanh: return {math<M::Tanh>, 1, short_floats};
    case GLSLstd450Asinh: return {math<M::Asinh>, 1, short_floats};
    case GLSLstd450Acosh: return {acosh, 1, short_floats};
    case GLSLstd450Atanh: return {within_one<M::Atanh>, 1, short_floats};
    case GLSLstd450Atan2: return {atan2, 2, short_floats};
    case GLSLstd450Pow: return {pow, 2, short_floats};
    case GLSLstd450Exp: return {math<M::Exp>, 1, short_floats};
    case GLSLstd450Exp2: return {math<M::Exp2>, 1, short_floats};
    case GLSLstd450Log: return {of_positive<M::Log>, 1, short_floats};
    case GLSLstd450Log2: return {of_positive<M::Log2>, 1, short_floats};
    case GLSLstd450Sqrt: return {square_root, 1, floats};
    case GLSLstd450InverseSqrt: return {of_positive<M::InverseSqrt>, 1, floats};

    case GLSLstd450FMin: return {extreme<false, true>, 2, floats};
    case GLSLstd450FMax: return {extreme<true, true>, 2, floats};
    case GLSLstd450NMin: return {extreme<false, false>, 2, floats};
    case GLSLstd450NMax: return {extreme<true, false>, 2, floats};
    case GLSLstd450UMin: return {binary_integer<I::UnsignedMin>, 2, integers};
    case GLSLstd450UMax: return {binary_integer<I::UnsignedMax>, 2, integers};
    case GLSLstd450SMin: return {binary_integer<I::SignedMin>, 2, integers};
    case GLSLstd450SMax: return {binary_integer<I::SignedMax>, 2, integers};
    case GLSLstd450FClamp: return {clamp<true>, 3, floats};
    case GLSLstd450NClamp: return {clamp<false>, 3, floats};
    case GLSLstd450UClamp: return {clamp_integer<I::UnsignedMin, I::UnsignedMax, I::UnsignedLess>, 3, integers};
    case GLSLstd450SClamp: return {clamp_integer<I::SignedMin, I::SignedMax, I::SignedLess>, 3, integers};
    case GLSLstd450FMix: return {mix, 3, floats};
    case GLSLstd450Step: return {step, 2, floats};
    case GLSLstd450SmoothStep: return {smooth_step, 3, floats};
    case GLSLstd450Fma: return {[](Builder& build, In in) { return build.fma(in.a, in.b, in.c); }, 3, floats};

    case GLSLstd450Ldexp: return {ldexp, 2, floats, integers};
    case GLSLstd450Modf:
    case GLSLstd450ModfStruct: return as_a_whole(split<math<M::Fraction>, round_to_whole<Trunc>, as_first>);
    case GLSLstd450Frexp:
    case GLSLstd450FrexpStruct: return as_a_whole(split<frexp_part<M::Significand>, frexp_part<M::Exponent>, integers>);

    case GLSLstd450PackSnorm4x8: return as_a_whole(Packing<Int8, true>::pack);
    case GLSLstd450PackUnorm4x8: return as_a_whole(Packing<Int8, false>::pack);
    case GLSLstd450PackSnorm2x16: return as_a_whole(Packing<Int16, true>::pack);
    case GLSLstd450PackUnorm2x16: return as_a_whole(Packing<Int16, false>::pack);
    case GLSLstd450PackHalf2x16: return as_a_whole(Packing<Float16, false>::pack);
    case GLSLstd450PackDouble2x32: return as_a_whole(Packing<Int32, false>::pack);
    case GLSLstd450UnpackSnorm4x8: return as_a_whole(Packing<Int8, true>::unpack);
    case GLSLstd450UnpackUnorm4x8: return as_a_whole(Packing<Int8, false>::unpack);
    case GLSLstd450UnpackSnorm2x16: return as_a_whole(Packing<Int16, true>::unpack);
    case GLSLstd450UnpackUnorm2x16: return as_a_whole(Packing<Int16, false>::unpack);
    case GLSLstd450UnpackHalf2x16: return as_a_whole(Packing<Float16, false>::unpack);
    case GLSLstd450UnpackDouble2x32: return as_a_whole(Packing<Int32, false>::unpack);

    case GLSLstd450FindILsb: return {unary_integer<I::LowestBit>, 1, integers};
    case GLSLstd450FindUMsb: return {unary_integer<I::HighestBit>, 1, integers};
    case GLSLstd450FindSMsb: return {highest_signed_bit, 1, integers};
    default: return glsl_geometry_rule(number);
  }
}

}  // namespace lockstep::machine
