#include "recompiler/translate/float/float_type.hpp"

#include <array>
#include <bit>

#include "recompiler/faults.hpp"

namespace lockstep::translate::floats {

using ir::Op;
using ir::Type;

FloatType FloatType::of(unsigned width, const FloatMode& mode, Fault fault) {
  unsigned denormals = width == 32 ? mode.denorm32 : mode.denorm16;
  if (fault == Fault::DenormalModeIgnored && width == 32) denormals = 3;
  return {.width = width,
          .fraction_bits = width == 16 ? 10U : (width == 32 ? 23U : 52U),
          .rounding = static_cast<Rounding>(width == 32 ? mode.round32 : mode.round16),
          .keeps_inputs = (denormals & 1) != 0,
          .keeps_results = (denormals & 2) != 0,
          .quiets = mode.ieee,
          .saturates = width == 16 && mode.fp16_overflow,
          .fault = fault};
}

FloatType FloatType::flushing() const {
  FloatType type = *this;
  type.keeps_inputs = false;
  type.keeps_results = false;
  return type;
}

FloatType FloatType::keeping_inputs() const {
  FloatType type = *this;
  type.keeps_inputs = true;
  return type;
}

FloatType FloatType::quieting(bool on) const {
  FloatType type = *this;
  type.quiets = on;
  return type;
}

FloatType FloatType::rounded(Rounding direction) const {
  FloatType type = *this;
  type.rounding = direction;
  return type;
}

FloatType FloatType::approximating() const { return (width == 32 ? flushing() : *this).rounded(Rounding::NearestEven); }

std::string FloatType::name() const {
  static constexpr std::array directions{"", "_up", "_down", "_rtz"};
  std::string text = "f";
  text += std::to_string(width);
  text += directions[static_cast<std::size_t>(rounding)];
  if (!keeps_inputs) text += "_daz";
  if (!keeps_results) text += "_ftz";
  if (quiets) text += "_ieee";
  if (saturates) text += "_sat";
  return text;
}

Expr FloatType::exponent(Expr x) const { return resized(magnitude(x) >> fraction_bits, Type::U32); }

Expr FloatType::call(std::string_view operation, std::initializer_list<Expr> arguments,
                     const ir::Builder::HelperBody& body) const {
  return arguments.begin()->builder->call(std::string(operation) + "_" + name(), arguments, body);
}

Expr resized(Expr x, Type type) {
  if (x.type() == type) return x;
  return type == Type::U64 ? zero_extend(x) : low(x);
}

Expr host_float(Expr bits) {
  return bits.builder->emit(Op::Bitcast, bits.type() == Type::U64 ? Type::F64 : Type::F32, {bits});
}

Expr host_bits(Expr value) {
  return value.builder->emit(Op::Bitcast, value.type() == Type::F64 ? Type::U64 : Type::U32, {value});
}

Expr host_double(ir::Builder& builder, double value) {
  return builder.constant(Type::F64, std::bit_cast<std::uint64_t>(value));
}

Expr widened(const FloatType& type, Expr x) {
  ir::Builder& builder = *x.builder;
  if (type.width == 32 && !type.keeps_inputs) {
    return builder.emit(Op::FConvert, Type::F64, {host_float(select(type.is_tiny(x), 0, x))});
  }
  // The significand as an integer, times the signed weight of its last bit.
  const Expr fraction = x & type.fraction_mask();
  const Expr significand =
      select(type.is_tiny(x), type.keeps_inputs ? fraction : like(x, 0), fraction | type.min_normal());
  const Expr exponent = umax(type.exponent(x), 1) + (1023 - type.bias() - static_cast<int>(type.fraction_bits));
  const Expr weight = pack(builder.u32(0), (type.sign(x) << (32 - type.width)) | (exponent << 20));
  return host_multiply(builder.emit(Op::SToF, Type::F64, {significand}), host_float(weight));
}

}  // namespace lockstep::translate::floats
