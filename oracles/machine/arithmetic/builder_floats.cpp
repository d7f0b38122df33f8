// A float operation is: flush the operands, compute as IEEE does, choose the NaN, flush the result. A step that the
// profile does not need is left out. f16 is computed in f64, which is wide enough that rounding twice changes nothing.
#include <bit>

#include "oracles/machine/arithmetic/builder.hpp"
#include "oracles/machine/arithmetic/float_bits.hpp"

namespace lockstep::machine {
namespace {

using enum ScalarType;

constexpr const char* extreme_of_nan = "a minimum, maximum or clamp of a NaN";

constexpr ScalarType computed_as(ScalarType type) { return type == Float16 ? Float64 : type; }

Rounding rounding_of(spv::FPRoundingMode mode) {
  switch (mode) {
    case spv::FPRoundingMode::RTZ: return Rounding::TowardZero;
    case spv::FPRoundingMode::RTP: return Rounding::Up;
    case spv::FPRoundingMode::RTN: return Rounding::Down;
    default: return Rounding::NearestEven;
  }
}

}  // namespace

Builder::Builder(ScalarSink& sink, const FloatProfile& profile, const FloatControls& controls)
    : sink_(sink),
      rules_{{{profile.f16}, {profile.f32}, {profile.f64}}},
      profile_contracts_(profile.contracts),
      drops_f16_payload_(profile.narrowing_to_f16_drops_payload) {
  for (unsigned bit = 1; Rules & width : rules_) {
    if (controls.denorm_preserve & bit) width.flushes_denormals = false;
    if (controls.denorm_flush & bit) width.flushes_denormals = true;
    if (controls.round_to_zero & bit) width.rounding = Rounding::TowardZero;
    width.orders_zeros =
        profile.zero_order == ZeroOrder::Always ||
        (profile.zero_order == ZeroOrder::IfSignedZerosPreserved && (controls.signed_zero_inf_nan_preserve & bit));
    bit *= 2;
  }
}

void Builder::begin(const ArithmeticInstruction& instruction) {
  may_contract_ = profile_contracts_ && !instruction.no_contraction;
  decorated_rounding_.reset();
  if (instruction.rounding) decorated_rounding_ = rounding_of(*instruction.rounding);
}

const Builder::Rules& Builder::rules(ScalarType type) const {
  return rules_[type == Float16 ? 0 : type == Float32 ? 1 : 2];
}

Scalar Builder::number(ScalarType type, double value) {
  const auto bits = std::bit_cast<std::uint64_t>(value);
  if (type == Float16) return constant(type, double_to_half<Rounding::NearestEven>(bits));
  return constant(type, type == Float64 ? bits : std::bit_cast<std::uint32_t>(static_cast<float>(value)));
}

Scalar Builder::on_bits(FloatBitsOp op, Operands operands) {
  const ScalarType type = operands.begin()->type;
  const bool asks = op == FloatBitsOp::IsNan || op == FloatBitsOp::IsInf;
  return apply(float_bits_kernel(op, type, unit_), asks ? Bool : type, operands);
}

Scalar Builder::flushed(Scalar a) { return rules(a.type).flushes_denormals ? on_bits(FloatBitsOp::Flush, {a}) : a; }

Scalar Builder::widened(Scalar a) { return a.type == Float64 ? a : apply(widen_kernel(a.type, unit_), Float64, {a}); }

Scalar Builder::narrowed(Scalar a, ScalarType to) {
  return a.type == to ? a : apply(narrow_kernel(to, rounding(to), unit_), to, {a});
}

Scalar Builder::computable(Scalar a) { return a.type == Float16 ? widened(flushed(a)) : flushed(a); }

Scalar Builder::apply_to_computable(const Kernel& kernel, ScalarType result, Operands operands) {
  const Scalar* in = operands.begin();
  if (operands.size() == 1) return apply(kernel, result, {computable(in[0])});
  if (operands.size() == 2) return apply(kernel, result, {computable(in[0]), computable(in[1])});
  return apply(kernel, result, {computable(in[0]), computable(in[1]), computable(in[2])});
}

// With no operands, a NaN has already been chosen from them.
Scalar Builder::finish(Scalar result, Operands operands) {
  const NanRule rule = rules(result.type).nans;
  if (rule == NanRule::AllOnes) {
    result = apply(nan_rule_kernel(rule, result.type, unit_), result.type, {result});
  } else if (rule != NanRule::First && operands.size() != 0) {
    const FloatBitsOp choice = rule == NanRule::LastOrNegative ? FloatBitsOp::LastNan : FloatBitsOp::FirstNan;
    Scalar chosen = *operands.begin();
    for (const Scalar operand : std::span(operands).subspan(1)) chosen = on_bits(choice, {chosen, operand});
    result = apply(nan_rule_kernel(rule, result.type, unit_), result.type, {result, chosen});
  }
  return flushed(result);
}

Scalar Builder::real(FloatOp op, Operands operands) {
  const ScalarType type = operands.begin()->type;
  const Kernel kernel = float_kernel(op, computed_as(type), rounding(type), unit_);
  return finish(narrowed(apply_to_computable(kernel, computed_as(type), operands), type), operands);
}

Scalar Builder::compare(FloatOp op, Operands operands) {
  const Kernel kernel = float_kernel(op, computed_as(operands.begin()->type), Rounding::NearestEven, unit_);
  return apply_to_computable(kernel, Bool, operands);
}

Scalar Builder::multiply(Operands operands) {
  const Scalar product = real(FloatOp::Multiply, operands);
  // Equal constants may share an id, whatever they came from.
  if (may_contract_ && !sink_.constant_bits(product)) {
    if (products_.size() <= product.id) products_.resize(std::size_t{product.id} + 1);
    products_[product.id] = Factors{operands.begin()[0], operands.begin()[1]};
  }
  return product;
}

const Builder::Factors* Builder::factors_of(Scalar product) const {
  if (!may_contract_ || product.id >= products_.size()) return nullptr;
  const std::optional<Factors>& factors = products_[product.id];
  return factors && factors->a.type == product.type ? &*factors : nullptr;
}

Scalar Builder::sum(FloatOp op, Operands operands) {
  const Scalar left = operands.begin()[0];
  const Scalar right = operands.begin()[1];
  const auto signed_term = [&](Scalar term) { return op == FloatOp::Subtract ? negate(term) : term; };
  if (const Factors* factors = factors_of(left))
    return real(FloatOp::Fma, {factors->a, factors->b, signed_term(right)});
  if (const Factors* factors = factors_of(right))
    return real(FloatOp::Fma, {signed_term(factors->a), factors->b, left});
  return real(op, operands);
}

Scalar Builder::fma(Scalar a, Scalar b, Scalar c) {
  if (rules(a.type).fuses_fma) return real(FloatOp::Fma, {a, b, c});
  return real(FloatOp::Add, {real(FloatOp::Multiply, {a, b}), c});
}

FloatOp Builder::extreme_op(bool is_max, ScalarType type) const {
  if (rules(type).orders_zeros) return is_max ? FloatOp::MaxOrderingZeros : FloatOp::MinOrderingZeros;
  return is_max ? FloatOp::Max : FloatOp::Min;
}

Scalar Builder::extreme(bool is_max, bool nan_is_undefined, Operands operands) {
  const ScalarType type = operands.begin()->type;
  if (!nan_is_undefined) return real(extreme_op(is_max, type), operands);
  const ScalarType computed = computed_as(type);
  const LaneFunction compute = float_kernel(extreme_op(is_max, type), computed, Rounding::NearestEven, unit_).compute;
  return narrowed(apply_to_computable({compute, either_is_nan(computed, unit_), extreme_of_nan}, computed, operands),
                  type);
}

Kernel Builder::combiner(FloatOp op, ScalarType type) const {
  return {float_combiner(op, type, rules(type).flushes_denormals)};
}

Kernel Builder::extreme_combiner(bool is_max, bool nan_is_undefined, ScalarType type) const {
  const Kernel kernel = combiner(extreme_op(is_max, type), type);
  return nan_is_undefined ? Kernel{kernel.compute, either_is_nan(type, unit_), extreme_of_nan} : kernel;
}

Scalar Builder::math(MathFunction function, Operands operands) {
  const Kernel kernel = math_kernel(function);
  const Scalar a = *operands.begin();
  const Scalar wide = widened(flushed(a));
  if (function == MathFunction::Exponent) return apply(kernel, Int32, {wide});
  if (operands.size() == 1) return finish(narrowed(apply(kernel, Float64, {wide}), a.type), operands);
  const Scalar b = operands.begin()[1];
  if (function == MathFunction::Ldexp) return finish(narrowed(apply(kernel, Float64, {wide, b}), a.type), {a});
  return finish(narrowed(apply(kernel, Float64, {wide, widened(flushed(b))}), a.type), operands);
}

Scalar Builder::change_sign(IntegerOp op, Scalar a, std::uint64_t mask) {
  const Scalar changed = with_constant(op, a, mask);
  const Rules& width = rules(a.type);
  if (!width.sign_operations_replace_nans || width.nans == NanRule::First) return changed;
  return apply(nan_rule_kernel(width.nans, a.type, unit_), a.type, {changed, changed});
}

Scalar Builder::convert(Scalar a, ScalarType to) {
  if (a.type == to) return a;
  const Scalar converted = narrowed(widened(flushed(a)), to);
  return finish(to == Float16 && drops_f16_payload_ ? on_bits(FloatBitsOp::DropPayload, {converted}) : converted, {});
}

Scalar Builder::to_integer(Scalar a, ScalarType to, bool is_signed) {
  // Denormals truncate to zero, flushed or not.
  if (a.type == Float16) a = widened(a);
  return apply(float_to_integer_kernel(a.type, to, is_signed, unit_), to, {a});
}

Scalar Builder::to_float(Scalar a, ScalarType to, bool is_signed) {
  if (!is_wide(a.type)) a = resize(a, Int32, is_signed);
  const Kernel kernel = integer_to_float_kernel(a.type, computed_as(to), is_signed, rounding(to), unit_);
  const Scalar result = narrowed(apply(kernel, computed_as(to), {a}), to);
  // Compilers convert unsigned integers by a subtraction, which gives -0 for 0 when it rounds down.
  return !is_signed && rounding(to) == Rounding::Down ? absolute(result) : result;
}

Scalar Builder::quantize(Scalar a) {
  const Scalar half = apply(narrow_kernel(Float16, Rounding::NearestEven, unit_), Float16, {widened(a)});
  const Scalar too_small = compare(FloatOp::Less, absolute(a), 0x1p-14);
  return select({too_small, with_constant(IntegerOp::And, a, sign_bit(a.type)), convert(half, a.type)});
}

}  // namespace lockstep::machine
