#include "lab/equiv/numbers.hpp"

#include <cmath>

#include <fmt/format.h>

#include "oracles/machine/arithmetic/float_bits.hpp"
#include "oracles/machine/program.hpp"

namespace lockstep::equiv {

double value_of(std::uint64_t bits, ScalarType type) {
  const auto word = static_cast<std::uint32_t>(bits);
  switch (type) {
    case ScalarType::Float16: return std::bit_cast<double>(machine::half_to_double(word));
    case ScalarType::Float32: return std::bit_cast<float>(word);
    case ScalarType::Float64: return std::bit_cast<double>(bits);
    default: return static_cast<double>(machine::sign_extended(bits, type));
  }
}

std::uint64_t bits_of(double value, ScalarType type) {
  const auto wide = std::bit_cast<std::uint64_t>(value);
  switch (type) {
    case ScalarType::Float16: return machine::double_to_half<machine::Rounding::NearestEven>(wide);
    case ScalarType::Float32: return std::bit_cast<std::uint32_t>(static_cast<float>(value));
    case ScalarType::Float64: return wide;
    default: break;
  }
  const double whole = std::isnan(value) ? 0 : std::clamp(std::round(value), -0x1p62, 0x1p62);
  return static_cast<std::uint64_t>(static_cast<std::int64_t>(whole)) & all_bits(type);
}

std::int64_t rank_of(std::uint64_t bits, ScalarType type) {
  if (!is_float(type)) return machine::sign_extended(bits, type);
  const auto magnitude = static_cast<std::int64_t>(bits & (sign_bit(type) - 1));
  return (bits & sign_bit(type)) != 0 ? -magnitude : magnitude;
}

std::uint64_t bits_at_rank(std::int64_t rank, ScalarType type) {
  const auto bits = static_cast<std::uint64_t>(rank);
  return (is_float(type) && rank < 0 ? -bits | sign_bit(type) : bits) & all_bits(type);
}

std::string show(std::uint64_t bits, ScalarType type) {
  const std::uint32_t digits = (bit_width(type) + 3) / 4;
  if (!is_float(type)) return fmt::format("0x{:0{}x} ({})", bits, digits, rank_of(bits, type));
  return fmt::format("0x{:0{}x} ({:.{}g})", bits, digits, value_of(bits, type), machine::is_wide(type) ? 17 : 9);
}

}  // namespace lockstep::equiv
