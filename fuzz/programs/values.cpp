#include "fuzz/programs/values.hpp"

namespace lockstep::fuzz {
namespace {

using rdna::OperandType;

constexpr std::uint32_t sign_bit = 0x8000'0000;

// clang-format off
constexpr std::uint32_t integer_edges[] = {
  0, 1, 2, 15, 16, 31, 32, 33, 63, 64, 0x7f, 0x80, 0xff, 0x7fff, 0x8000, 0xffff, 0x10000, 0x7fffff, 0x800000,
  0xffffff, 0x1000001, 0x7fffffff, 0x80000000, 0xffff0000, 0x55555555, 0xfffffffe, 0xffffffff,
};

constexpr std::uint32_t f32_edges[] = {
  0, 0x00000001, 0x00400000, 0x007fffff, 0x00800000,  // zero, denormals, the least normal
  0x1f800000, 0x20000000, 0x5f800000,                 // their squares are denormal, the least normal, and too large
  0x33000000, 0x33800000, 0x38800000, 0x477fe000, 0x477ff000,  // the ends of f16's range
  0x3f000000, 0x3f800000, 0x3fc00000, 0x40200000,              // 1, and ties for rounding to an integer
  0x4b000000, 0x4b800000, 0x4f000000, 0x4f800000,              // 2^23, 2^24, 2^31, 2^32
  0x7f7fffff, 0x7f800000, 0x7fa00000, 0x7fc00000, 0x7fd12345,  // the largest, infinity, NaNs
};

constexpr std::uint32_t f64_edges[] = {
  0, 0x00080000, 0x000fffff, 0x00100000, 0x1ff00000, 0x5ff00000,
  0x36a00000, 0x38100000, 0x47efffff,  // the ends of f32's range
  0x3fe00000, 0x3ff00000, 0x41e00000, 0x41f00000, 0x43300000, 0x7fefffff, 0x7ff00000, 0x7ff40000, 0x7ff80000,
};

constexpr std::uint32_t f16_edges[] = {
  0, 0x0001, 0x0200, 0x03ff, 0x0400, 0x2000, 0x3800, 0x3c00, 0x4100, 0x5c00, 0x6400, 0x7bff, 0x7c00, 0x7d00, 0x7e00,
};
// clang-format on

// With a random sign, and now and then one step away.
std::uint32_t near(Choices& choices, std::uint32_t magnitude, std::uint32_t sign) {
  if (choices.one_in(4)) magnitude = (magnitude + (choices.one_in(2) ? 1 : sign - 1)) % sign;
  return choices.one_in(2) ? magnitude | sign : magnitude;
}

std::uint32_t near_one(Choices& choices, unsigned width, unsigned exponent_bits) {
  const unsigned fraction_bits = width - 1 - exponent_bits;
  const std::uint32_t bias = (1U << (exponent_bits - 1)) - 1;
  const std::uint32_t exponent = choices.between(bias - 3, bias + 3);
  const std::uint32_t sign_and_fraction = choices.word() & (1U << (width - 1) | ((1U << fraction_bits) - 1));
  return exponent << fraction_bits | sign_and_fraction;
}

}  // namespace

bool is_float(OperandType type) {
  return type == OperandType::F16 || type == OperandType::F32 || type == OperandType::F64;
}

bool is_16_bit(OperandType type) {
  return type == OperandType::F16 || type == OperandType::B16 || type == OperandType::I16;
}

bool is_wide(OperandType type) { return rdna::register_count(type, 32) > 1; }

OperandType element_of(OperandType type) {
  if (type == OperandType::PackedF16) return OperandType::F16;
  return type == OperandType::PackedB16 ? OperandType::B16 : type;
}

std::uint32_t edge_value(Choices& choices, OperandType type) {
  if (type == OperandType::F32) return near(choices, choices.pick(f32_edges), sign_bit);
  if (type == OperandType::F64) return near(choices, choices.pick(f64_edges), sign_bit);
  if (type == OperandType::F16) {
    const std::uint32_t low = near(choices, choices.pick(f16_edges), 0x8000);
    return near(choices, choices.pick(f16_edges), 0x8000) << 16 | low;
  }
  if (is_16_bit(type)) {
    const std::uint32_t low = edge_value(choices, OperandType::B32) & 0xffff;
    return edge_value(choices, OperandType::B32) << 16 | low;
  }
  const std::uint32_t value = choices.pick(integer_edges);
  return choices.one_in(4) ? 0 - value : value;
}

std::uint32_t ordinary_value(Choices& choices, OperandType type) {
  if (type == OperandType::F32) return near_one(choices, 32, 8);
  if (type == OperandType::F64) return near_one(choices, 32, 11);
  if (type == OperandType::F16) {
    const std::uint32_t low = near_one(choices, 16, 5);
    return near_one(choices, 16, 5) << 16 | low;
  }
  const std::uint32_t value = choices.word();
  return choices.one_in(4) ? value >> choices.below(32) : value;
}

}  // namespace lockstep::fuzz
