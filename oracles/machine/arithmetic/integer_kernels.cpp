#include <bit>
#include <type_traits>

#include "oracles/machine/arithmetic/kernels.hpp"
#include "oracles/machine/arithmetic/lanes.hpp"

namespace lockstep::machine {
namespace {

template <unsigned width>
struct Integer {
  using U = std::conditional_t<width == 64, std::uint64_t, std::uint32_t>;
  using S = std::make_signed_t<U>;
  using Truth = std::uint32_t;
  static constexpr unsigned spare = sizeof(U) * 8 - width;
  static constexpr U ones = ~U{0} >> spare;
  static constexpr U sign = U{1} << (width - 1);

  static S value(U a) { return static_cast<S>(a << spare) >> spare; }
  static U bits(S a) { return static_cast<U>(a) & ones; }
  static U low_bits(U count) { return count >= width ? ones : (U{1} << count % width) - 1; }

  static U add(U a, U b) { return (a + b) & ones; }
  static U subtract(U a, U b) { return (a - b) & ones; }
  static U multiply(U a, U b) { return a * b & ones; }
  static U unsigned_high(U a, U b) {
    if constexpr (width == 64) {
      const U low = 0xffffffff;
      const U middle = (a >> 32) * (b & low) + ((a & low) * (b & low) >> 32);
      return (a >> 32) * (b >> 32) + (middle >> 32) + (((a & low) * (b >> 32) + (middle & low)) >> 32);
    } else {
      return static_cast<U>(std::uint64_t{a} * b >> width) & ones;
    }
  }
  static U signed_high(U a, U b) { return (unsigned_high(a, b) - (a & sign ? b : 0) - (b & sign ? a : 0)) & ones; }

  static bool zero_divisor(U, U b) { return b == 0; }
  static bool bad_quotient(U a, U b) { return value(b) == 0 || (value(a) == value(sign) && value(b) == -1); }
  // Vulkan narrows OpSRem and OpSMod to operands that are not negative, where they are OpUMod.
  static bool bad_remainder(U a, U b) { return b == 0 || ((a | b) & sign) != 0; }
  static U unsigned_divide(U a, U b) { return b == 0 ? 0 : a / b; }
  static U signed_divide(U a, U b) { return bad_quotient(a, b) ? 0 : bits(value(a) / value(b)); }
  static U modulo(U a, U b) { return b == 0 ? 0 : a % b; }

  static U unsigned_min(U a, U b) { return b < a ? b : a; }
  static U unsigned_max(U a, U b) { return a < b ? b : a; }
  static U signed_min(U a, U b) { return value(b) < value(a) ? b : a; }
  static U signed_max(U a, U b) { return value(a) < value(b) ? b : a; }
  static U signed_abs(U a) { return a & sign ? subtract(0, a) : a; }

  static U bit_and(U a, U b) { return a & b; }
  static U bit_or(U a, U b) { return a | b; }
  static U bit_xor(U a, U b) { return a ^ b; }
  static U blend(U a, U b, U mask) { return (a & ~mask) | (b & mask); }

  static bool bad_shift(U, U count) { return count >= width; }
  static U shift_left(U a, U count) { return a << count % width & ones; }
  static U shift_right(U a, U count) { return a >> count % width; }
  static U shift_right_signed(U a, U count) { return bits(value(a) >> count % width); }

  static bool bad_field(U, U offset, U count) { return (offset > width) | (count > width) | (offset + count > width); }
  static U field_mask(U, U offset, U count) { return shift_left(low_bits(count), offset); }
  static U extract_unsigned(U a, U offset, U count) { return shift_right(a, offset) & low_bits(count); }
  static U extract_signed(U a, U offset, U count) {
    const U top = low_bits(count) ^ low_bits(count) >> 1;
    return subtract(extract_unsigned(a, offset, count) ^ top, top);
  }

  static U swap_groups(U a, unsigned size) {
    const U mask = ~U{0} / ((U{1} << size) + 1);
    return (a & mask) << size | (a >> size & mask);
  }
  static U reverse(U a) {
    a = swap_groups(swap_groups(swap_groups(swap_groups(swap_groups(a, 1), 2), 4), 8), 16);
    if constexpr (width == 64) a = swap_groups(a, 32);
    return a >> spare;
  }
  static U count_bits(U a) { return static_cast<U>(std::popcount(a)); }
  static U lowest_bit(U a) { return a == 0 ? ones : static_cast<U>(std::countr_zero(a)); }
  static U highest_bit(U a) { return subtract(static_cast<U>(std::bit_width(a)), 1); }

  static Truth equal(U a, U b) { return a == b; }
  static Truth not_equal(U a, U b) { return a != b; }
  static Truth unsigned_less(U a, U b) { return a < b; }
  static Truth unsigned_at_most(U a, U b) { return a <= b; }
  static Truth signed_less(U a, U b) { return value(a) < value(b); }
  static Truth signed_at_most(U a, U b) { return value(a) <= value(b); }

  static U copy(U a) { return a; }
  static bool is_true(U, Truth condition) { return condition != 0; }
};

template <unsigned width>
Kernel kernel_of_width(IntegerOp op, VectorUnit unit) {
  using I = Integer<width>;
  using Lane = Integer<width == 64 ? 64 : 32>;  // for what needs no mask
  using namespace lanes;
  constexpr bool common = width >= 32;
  const auto shift = [unit](LaneFunction compute) {
    return Kernel{compute, best_test<&I::bad_shift, common>(unit), "a shift by the width or more"};
  };
  const auto field = [unit](LaneFunction compute) {
    return Kernel{compute, best_test < &I::bad_field, width == 32 > (unit), "a bit field that ends beyond the width"};
  };
  switch (op) {
    using enum IntegerOp;
    case Add: return {best_loop<&I::add, common>(unit)};
    case Subtract: return {best_loop<&I::subtract, common>(unit)};
    case Multiply: return {best_loop<&I::multiply, common>(unit)};
    case UnsignedMultiplyHigh: return {best_loop < &I::unsigned_high, width == 32 > (unit)};
    case SignedMultiplyHigh: return {best_loop < &I::signed_high, width == 32 > (unit)};
    case UnsignedDivide: return {loop<&I::unsigned_divide>, test<&Lane::zero_divisor>, "a division by zero"};
    case UnsignedModulo: return {loop<&Lane::modulo>, test<&Lane::zero_divisor>, "a division by zero"};
    case SignedDivide:
      return {loop<&I::signed_divide>, test<&I::bad_quotient>, "a division by zero, or of the least integer by -1"};
    case SignedRemainder:
      return {loop<&Lane::modulo>, test<&I::bad_remainder>, "a division by zero, or a remainder of negative operands"};
    case UnsignedMin: return {best_loop<&Lane::unsigned_min>(unit)};
    case UnsignedMax: return {best_loop<&Lane::unsigned_max>(unit)};
    case SignedMin: return {best_loop<&I::signed_min, common>(unit)};
    case SignedMax: return {best_loop<&I::signed_max, common>(unit)};
    case SignedAbs: return {best_loop < &I::signed_abs, width == 32 > (unit)};
    case And: return {best_loop<&Lane::bit_and>(unit)};
    case Or: return {best_loop<&Lane::bit_or>(unit)};
    case Xor: return {best_loop<&Lane::bit_xor>(unit)};
    case Blend: return {best_loop<&Lane::blend>(unit)};
    case ShiftLeft: return shift(best_loop<&I::shift_left, common>(unit));
    case ShiftRight: return shift(best_loop<&Lane::shift_right>(unit));
    case ShiftRightSigned: return shift(best_loop<&I::shift_right_signed, common>(unit));
    case ExtractUnsigned: return field(best_loop < &I::extract_unsigned, width == 32 > (unit));
    case ExtractSigned: return field(best_loop < &I::extract_signed, width == 32 > (unit));
    case FieldMask: return field(best_loop < &I::field_mask, width == 32 > (unit));
    case Reverse: return {best_loop < &I::reverse, width == 32 > (unit)};
    case CountBits: return {best_loop<&Lane::count_bits>(unit)};
    case LowestBit: return {best_loop < &I::lowest_bit, width == 32 > (unit)};
    case HighestBit: return {best_loop < &I::highest_bit, width == 32 > (unit)};
    case Equal: return {best_loop<&Lane::equal>(unit)};
    case NotEqual: return {best_loop<&Lane::not_equal>(unit)};
    case UnsignedLess: return {best_loop<&Lane::unsigned_less>(unit)};
    case UnsignedAtMost: return {best_loop<&Lane::unsigned_at_most>(unit)};
    case SignedLess: return {best_loop<&I::signed_less, common>(unit)};
    case SignedAtMost: return {best_loop<&I::signed_at_most, common>(unit)};
    case UndefinedIf: return {loop<&Lane::copy>, best_test<&Lane::is_true>(unit)};
  }
  return {};
}

}  // namespace

VectorUnit best_vector_unit() {
#if defined(__x86_64__)
  if (!(__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi") &&
        __builtin_cpu_supports("bmi2"))) {
    return VectorUnit::Baseline;
  }
  const bool avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
                      __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl") &&
                      __builtin_cpu_supports("avx512cd");
  return avx512 ? VectorUnit::Avx512 : VectorUnit::Avx2;
#else
  return VectorUnit::Baseline;
#endif
}

Kernel integer_kernel(IntegerOp op, ScalarType type, VectorUnit unit) {
  switch (bit_width(type)) {
    case 8: return kernel_of_width<8>(op, unit);
    case 16: return kernel_of_width<16>(op, unit);
    case 64: return kernel_of_width<64>(op, unit);
    default: return kernel_of_width<32>(op, unit);
  }
}

}  // namespace lockstep::machine
