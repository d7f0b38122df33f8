#include "fuzz/glsl/effects.hpp"

#include <fmt/format.h>

namespace lockstep::fuzz::glsl {
namespace {

// Float patterns have holes of their own: @F is the scalar type, @V and @M start the names of its vectors and
// matrices, and @n is a whole number from -4 to 3. Every intermediate is a multiple of 1/4 below 512, so even f16
// holds it exactly, and the result is the same under any contraction or order of summing. It is observed as an
// integer, which hides the sign of zero.
constexpr std::string_view exact_floats[] = {
    "@n * @n + @n",
    "fma(@n, @n, @n) - @n * @F(0.25)",
    "floor(@n * @n * @F(0.25)) + ceil(@n * @F(0.25)) * @F(8)",
    "trunc(@n * @n * @F(0.25)) + roundEven(@n * @F(0.5)) * @F(8)",
    "fract(@n * @F(0.25)) + abs(@n) * sign(@n)",
    "min(@n, @n) * max(@n, @n) + clamp(@n, @F(-2), @F(1.5))",
    "step(@n, @n) - @n",
    "(@n < @n ? @n : -@n) + @F(@n != @n)",
    "@F(float16_t(@n) * 0.5hf) + @F(double(@n) * 0.25lf) + @F(float(@n))",
    "dot(@V3(@n, @n, 2), @V3(@n, -3, @n))",
    "cross(@V3(@n, @n, 1), @V3(@n, 2, @n))[$i % 3u]",
    "(@M2(@n, 1, @n, -2) * @V2(@n, 3))[$i & 1u]",
    "(@V2(@n, @n) * @M3x2(@n, 1, 2, @n, -1, 3))[$i % 3u]",
    "(@M2x3(@n, 1, 2, @n, -1, 3) * @M2(@n, 2, -3, @n))[$i & 1u][$i % 3u]",
    "transpose(outerProduct(@V2(@n, @n), @V3(@n, 2, 3)) * @F(0.5))[$i & 1u][$i % 3u]",
    "(matrixCompMult(@M2(@n, 1, 2, @n), @M2(@n, 0, -1, 2)) - @M2(1, @n, 3, 4))[$i & 1u].y",
    "determinant(@M3(@n, 1, 2, -1, @n, 3, 2, 1, @n))",
};

// One correctly rounded operation on numbers from 1 to 2, whose result is a normal number.
constexpr std::string_view rounded_floats[] = {
    "{ precise float f = between_1_and_2($u) * between_1_and_2($u); note(floatBitsToUint(f)); }",
    "{ precise float f = between_1_and_2($u) + between_1_and_2($u); note(floatBitsToUint(f)); }",
    ("{ precise double f = double(between_1_and_2($u)) * packDouble2x32(uvec2($u, 0x3ff12345u)); "
     "note(unpackDouble2x32(f).x); note(unpackDouble2x32(f).y); }"),
    "{ precise f16vec2 f = unpackFloat2x16(($u & 0x03ff03ffu) | 0x3c003c00u); f = f * f.yx; note(packFloat2x16(f)); }",
    // Never of a constant, which lavapipe 22 gets wrong: corpora/driver-bugs/unpack-half-of-constant.toml.
    "note(packHalf2x16(unpackHalf2x16((($u + id) & 0x9fff9fffu) | 0x20002000u).yx));",
    "{ int e; note(floatBitsToUint(frexp(ldexp(between_1_and_2($u), int($i & 31u) - 16), e))); note(uint(e)); }",
    "{ float whole; note(uint(modf(float($u & 0xffffu) * 0.125, whole) * 8.0)); note(uint(whole)); }",
};

// Each cell meets one operation only, so the order of arrival cannot show. Only a cell that belongs to one
// invocation has its old value observed.
constexpr std::string_view atomics[] = {
    "atomicAdd(totals.add[$i & 3u], $u);",
    "atomicXor(totals.flip, $u);",
    "atomicOr(totals.set[$i & 3u], uint($b) << ($i & 31u));",
    "atomicAnd(totals.clear[$i & 3u], ~(uint($b) << ($i & 31u)));",
    "atomicMin(totals.least, $u);",
    "atomicMax(totals.most, $u);",
    "atomicMin(totals.least_signed, int($u));",
    "atomicMax(totals.most_signed, int($u));",
    "atomicAdd(sums[$i & 1u], $u);",
    "atomicXor(sums[2], $u);",
    "atomicMax(sums[3], $u);",
    "note(atomicExchange(results[id].cell, $u));",
    "note(atomicAdd(results[id].cell, $u));",
    "{ uint old = atomicAnd(results[id].cell, 1u); note(old + atomicCompSwap(results[id].cell, $i & 1u, $u)); }",
};

constexpr std::string_view over_active_lanes[] = {
    "subgroupAdd($x)",
    "subgroupMul($x | $T(1))",
    "subgroupMin($x)",
    "subgroupMax($x)",
    "subgroupAnd($x)",
    "subgroupOr($x)",
    "subgroupXor($x)",
    "subgroupInclusiveAdd($x)",
    "subgroupInclusiveMul($x)",
    "subgroupInclusiveMax($x)",
    "subgroupInclusiveXor($x)",
    "subgroupExclusiveAdd($x)",
    "subgroupExclusiveMul($x)",
    "subgroupExclusiveMin($x)",
    "subgroupExclusiveMax($x)",
    "subgroupExclusiveAnd($x)",
    "subgroupExclusiveOr($x)",
    "subgroupBroadcastFirst($x)",
    "subgroupShuffle($x, subgroupBallotFindMSB(subgroupBallot(true)))",
    "$T(subgroupAllEqual($x >> $M))",
    "$T(subgroupAny($b))",
    "$T(subgroupAll($b))",
    "$T(subgroupElect())",
    "$T(subgroupXor($b))",
    "$T(subgroupBallot($b).x)",
    "$T(subgroupBallotBitCount(subgroupBallot($b)))",
    "$T(subgroupBallotInclusiveBitCount(subgroupBallot($b)))",
    "$T(subgroupBallotExclusiveBitCount(subgroupBallot($b)))",
    "$T(subgroupBallotFindLSB(subgroupBallot(true)))",
    "$T(subgroupBallotBitExtract(subgroupBallot($b), $i % gl_SubgroupSize))",
    "$T(subgroupInverseBallot(subgroupBallot($b)))",
    "$T(subgroupBallotBitCount(subgroupBallot($b) & gl_SubgroupGtMask) + gl_SubgroupLeMask.x)",
    "$T(gl_SubgroupID * gl_NumSubgroups + gl_SubgroupInvocationID)",
    "$T(int(subgroupInclusiveAdd(float($u & 255u)) + subgroupMax(float($u & 255u))))",
};
constexpr std::string_view over_all_lanes[] = {
    "subgroupShuffle($x, $u % gl_SubgroupSize)",
    "subgroupShuffleXor($x, 3u)",
    "subgroupBroadcast($x, 2u)",
    "subgroupQuadBroadcast($x, 1u)",
    "subgroupQuadSwapHorizontal($x)",
    "subgroupQuadSwapVertical($x)",
    "subgroupQuadSwapDiagonal($x)",
};
// The lane at the edge gets an undefined value, which it must not use.
constexpr std::string_view relative_shuffles[] = {
    "{ uint v = subgroupShuffleUp($u, 1u); if (gl_SubgroupInvocationID >= 1u) note(v); }",
    "{ uint v = subgroupShuffleDown($u, 2u); note(gl_SubgroupInvocationID + 2u < gl_SubgroupSize ? v : 7u); }",
};

std::string with_float_type(std::string_view pattern, std::uint32_t bits) {
  std::string text;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    if (pattern[at] != '@') {
      text += pattern[at];
    } else if (const char letter = pattern[++at]; letter == 'V' || letter == 'M') {
      text += fmt::format("f{}{}", bits, letter == 'V' ? "vec" : "mat");
    } else {
      text += fmt::format("float{}_t{}", bits, letter == 'n' ? "(int($i & 7u) - 4)" : "");
    }
  }
  return text;
}

}  // namespace

std::string float_statement(Choices& choices, Expressions& expressions) {
  if (choices.one_in(3)) return expressions.fill(choices.pick(rounded_floats), {}, 0);
  const std::uint32_t bits = choices.pick({32U, 16U, 64U});
  const std::string pattern = fmt::format("note(uint(int(({}) * @F(4))));", choices.pick(exact_floats));
  return expressions.fill(with_float_type(pattern, bits));
}

std::string atomic_statement(Choices& choices, Expressions& expressions) {
  return expressions.fill(choices.pick(atomics));
}

std::string subgroup_statement(Choices& choices, Expressions& expressions, bool all_active) {
  if (all_active && choices.one_in(10)) return expressions.fill(choices.pick(relative_shuffles), {}, 0);
  Type type = expressions.any_type();
  type.lanes = type.lanes > 2 ? 1 : type.lanes;
  const std::string_view pattern =
      all_active && choices.one_in(3) ? choices.pick(over_all_lanes) : choices.pick(over_active_lanes);
  const std::string value = expressions.fill(pattern, type, 0);
  return fmt::format("{{ {} v = {}; note{}; }}", type.name(), value, Expressions::digest("v", type));
}

}  // namespace lockstep::fuzz::glsl
