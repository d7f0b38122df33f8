#include "recompiler/passes/fold.hpp"

#include <algorithm>
#include <bit>

#include "recompiler/ir/op_info.hpp"

namespace lockstep::passes {

using namespace ir;

namespace {

using Folded = std::optional<std::uint64_t>;

std::uint64_t reverse_bits(std::uint64_t bits) {
  std::uint64_t reversed = 0;
  for (int index = 0; index < 32; ++index) reversed = (reversed << 1) | ((bits >> index) & 1);
  return reversed;
}

Folded fold_lane_bit(std::uint64_t mask, std::uint64_t lanes) {
  if ((mask & lanes) == lanes) return 1;
  return (mask & lanes) == 0 ? Folded(0) : std::nullopt;
}

// Bits above the result's width are left to the caller.
Folded compute(Op op, std::uint32_t width, std::uint64_t a, std::uint64_t b, std::uint64_t lanes) {
  const auto signed_a = static_cast<std::int64_t>(a << (64 - width)) >> (64 - width);
  const auto signed_b = static_cast<std::int64_t>(b << (64 - width)) >> (64 - width);
  switch (op) {
    case Op::Identity:
    case Op::Low: return a;
    case Op::High: return a >> 32;
    case Op::Pack: return a | (b << 32);
    case Op::LogicalAnd:
    case Op::And: return a & b;
    case Op::LogicalOr:
    case Op::Or: return a | b;
    case Op::LogicalXor:
    case Op::Xor: return a ^ b;
    case Op::LogicalNot:
    case Op::Not: return ~a;
    case Op::Add: return a + b;
    case Op::Sub: return a - b;
    case Op::Mul: return a * b;
    case Op::UDiv: return b != 0 ? Folded(a / b) : std::nullopt;
    case Op::Shl: return b < width ? Folded(a << b) : std::nullopt;
    case Op::LShr: return b < width ? Folded(a >> b) : std::nullopt;
    case Op::AShr: return b < width ? Folded(static_cast<std::uint64_t>(signed_a >> b)) : std::nullopt;
    case Op::UMin: return std::min(a, b);
    case Op::UMax: return std::max(a, b);
    case Op::SMin: return signed_a < signed_b ? a : b;
    case Op::SMax: return signed_a < signed_b ? b : a;
    case Op::BitCount: return static_cast<std::uint64_t>(std::popcount(a));
    case Op::BitReverse: return reverse_bits(a);
    case Op::FindLsb: return a == 0 ? ~std::uint64_t{0} : static_cast<std::uint64_t>(std::countr_zero(a));
    case Op::FindMsb: return static_cast<std::uint64_t>(63 - std::countl_zero(a));
    case Op::Equal: return a == b;
    case Op::NotEqual: return a != b;
    case Op::ULess: return a < b;
    case Op::ULessEqual: return a <= b;
    case Op::SLess: return signed_a < signed_b;
    case Op::SLessEqual: return signed_a <= signed_b;
    case Op::Ballot: return a != 0 ? lanes : 0;
    case Op::LaneBit: return fold_lane_bit(a | (b << 32), lanes);
    default: return std::nullopt;
  }
}

}  // namespace

Folded fold(const Value& value, std::array<std::uint64_t, 2> bits, std::uint32_t wave_size) {
  if (value.operands().empty() || value.operand(0)->type == Type::Quad) return std::nullopt;
  const std::uint64_t lanes = ~std::uint64_t{0} >> (64 - wave_size);
  const Folded result = compute(value.op, bit_width(value.operand(0)->type), bits[0], bits[1], lanes);
  return result ? Folded(*result & all_ones(value.type)) : std::nullopt;
}

}  // namespace lockstep::passes
