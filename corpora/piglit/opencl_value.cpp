#include "corpora/piglit/opencl_value.hpp"

#include <cmath>
#include <cstdlib>

#include "oracles/machine/arithmetic/float_bits.hpp"

namespace lockstep::piglit {
namespace {

using Kind = ValueType::Kind;

double float_value(std::uint64_t bits, std::uint32_t bytes) {
  const auto word = static_cast<std::uint32_t>(bits);
  if (bytes == 4) return std::bit_cast<float>(word);
  return std::bit_cast<double>(bytes == 2 ? machine::half_to_double(word) : bits);
}

std::uint64_t float_bits(double value, std::uint32_t bytes) {
  if (bytes == 4) return std::bit_cast<std::uint32_t>(static_cast<float>(value));
  const auto bits = std::bit_cast<std::uint64_t>(value);
  return bytes == 2 ? machine::double_to_half<machine::Rounding::NearestEven>(bits) : bits;
}

// Neighbouring values get neighbouring numbers.
std::uint64_t rank(std::uint64_t bits, const ValueType& type) {
  const std::uint64_t sign = 1ULL << (8 * type.scalar_bytes - 1);
  if (type.kind == Kind::Unsigned) return bits;
  if (type.kind == Kind::Signed) return bits ^ sign;
  return (bits & sign) != 0 ? sign - (bits ^ sign) : sign + bits;
}

std::uint64_t steps_between(std::uint64_t a, std::uint64_t b, const ValueType& type) {
  return std::max(rank(a, type), rank(b, type)) - std::min(rank(a, type), rank(b, type));
}

bool is_close(std::uint64_t expected, std::uint64_t actual, const ValueType& type, const Tolerance& tolerance) {
  if (type.kind == Kind::Float) {
    const double want = float_value(expected, type.scalar_bytes);
    const double got = float_value(actual, type.scalar_bytes);
    if (!std::isfinite(want) || !std::isfinite(got)) return want == got || (std::isnan(want) && std::isnan(got));
    if (!tolerance.in_ulps) return std::abs(want - got) <= tolerance.amount;
  }
  return static_cast<double>(steps_between(expected, actual, type)) <= tolerance.amount;
}

}  // namespace

Result<ValueType> parse_value_type(std::string_view name) {
  static constexpr std::pair<std::string_view, ValueType> scalars[] = {
      {"char", {Kind::Signed, 1}},     {"uchar", {Kind::Unsigned, 1}}, {"short", {Kind::Signed, 2}},
      {"ushort", {Kind::Unsigned, 2}}, {"int", {Kind::Signed, 4}},     {"uint", {Kind::Unsigned, 4}},
      {"long", {Kind::Signed, 8}},     {"ulong", {Kind::Unsigned, 8}}, {"half", {Kind::Float, 2}},
      {"float", {Kind::Float, 4}},     {"double", {Kind::Float, 8}}};
  for (const auto& [scalar, type] : scalars) {
    if (name == scalar) return type;
    for (const std::uint32_t components : {2, 3, 4, 8, 16}) {
      if (name == fmt::format("{}{}", scalar, components)) return ValueType{type.kind, type.scalar_bytes, components};
    }
  }
  return bad_input("'{}' is not a scalar or vector type", name);
}

Result<std::uint64_t> parse_component(std::string_view text, const ValueType& type) {
  const std::string terminated(text);
  char* end = nullptr;
  const std::uint64_t bits = type.kind == Kind::Float
                                 ? float_bits(std::strtod(terminated.c_str(), &end), type.scalar_bytes)
                                 : std::strtoull(terminated.c_str(), &end, 0);
  if (text.empty() || *end != '\0') return bad_input("'{}' is not a number of the right type", text);
  return bits;
}

std::vector<WrongValue> wrong_values(const ValueType& type, std::span<const std::uint8_t> expected,
                                     std::span<const std::uint8_t> actual, const Tolerance& tolerance) {
  std::vector<WrongValue> wrong;
  for (std::size_t component = 0; type.offset_of(component) < expected.size(); ++component) {
    std::uint64_t want = 0;
    std::uint64_t got = 0;
    std::memcpy(&want, &expected[type.offset_of(component)], type.scalar_bytes);
    std::memcpy(&got, &actual[type.offset_of(component)], type.scalar_bytes);
    if (!is_close(want, got, type, tolerance)) wrong.push_back({component, want, got});
  }
  return wrong;
}

}  // namespace lockstep::piglit
