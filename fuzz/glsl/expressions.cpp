// Each pattern guards its own operands: shift counts and bit fields are masked, divisors are odd and positive, and
// the operands of a signed % are not negative, which Vulkan leaves undefined.
#include "fuzz/glsl/expressions.hpp"

#include <fmt/format.h>

namespace lockstep::fuzz::glsl {
namespace {

constexpr std::string_view for_any_integer[] = {
    "($x + $x)",
    "($x - $x)",
    "($x * $x)",
    "($x ^ $x)",
    "($x & $x)",
    "($x | $k)",
    "($x + $k)",
    "($x * $s)",
    "(~$x)",
    "(-$x)",
    "($x << ($x & $T($M)))",
    "($x >> ($x & $T($M)))",
    "($x >> ($u & $Mu))",
    "($x / (($x & $T(127)) | $T(1)))",
    "min($x, $x)",
    "max($x, $x)",
    "clamp($x, $T(9), $T(100))",
    "($b ? $x : $x)",
    "$T($o)",
    "$T($o)",
    "$T($b)",
};
constexpr std::string_view for_unsigned[] = {"($x / ($x | $T(1)))", "($x % ($x | $T(1)))", "($x % $T(7))"};
constexpr std::string_view for_signed[] = {"abs($x)", "sign($x)", "(($x & $T(127)) % (($x & $T(15)) | $T(1)))"};
constexpr std::string_view for_32_bits[] = {
    "$T(bitCount($x))",
    "$T(findLSB($x))",
    "$T(findMSB($x))",
    "bitfieldReverse($x)",
    "bitfieldExtract($x, int($i & 15u), int($i % 17u))",
    "bitfieldInsert($x, $x, int($i & 15u), int($i % 17u))",
};
constexpr std::string_view for_vectors[] = {
    "mix($x, $x, lessThan($x, $x))",
    "mix($x, $k, not(equal($x & $T(1), $T(0))))",
    "$T(greaterThanEqual($x, $x))",
};
constexpr std::string_view for_uint[] = {
    "pack32(u8vec4(uvec4($u, $u, 3u, $i)))",
    "pack32(u16vec2(uvec2($u, $u)))",
    "uint(unpack8($u)[$i & 3u])",
    "unpackUint2x32(packUint2x32(uvec2($u, $u)) * 0x100000003ul).y",
    "uvec3($u, $u, $k)[$i % 3u]",
    "table[$i % 5u]",
};
constexpr std::string_view scalar_conditions[] = {"($x < $x)", "($x >= $x)", "(($x & $T(1)) == $T(0))",
                                                  "(($x & $T(3)) != ($x & $T(3)))", "($x > $k)"};
constexpr std::string_view vector_conditions[] = {"any(lessThan($x, $x))", "all(greaterThanEqual($x, $x))",
                                                  "(($x & $T(1)) != $T(0))"};
constexpr std::string_view connectives[] = {"($b && $b)", "($b || $b)", "($b ^^ $b)", "(!$b)"};

}  // namespace

std::string Type::name() const {
  if (lanes == 1) return fmt::format("{}int{}_t", is_signed ? "" : "u", bits);
  return fmt::format("{}{}vec{}", is_signed ? 'i' : 'u', bits, lanes);
}

Type Expressions::any_type() {
  Type type;
  type.bits = choices_.pick({32U, 32U, 32U, 8U, 16U, 64U});
  type.is_signed = choices_.one_in(3);
  type.lanes = choices_.pick({1U, 1U, 1U, 1U, 1U, 2U, 2U, 3U, 4U});
  return type;
}

std::string Expressions::fill(std::string_view pattern, Type type, std::uint32_t depth) {
  std::string text;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    if (pattern[at] == '$') {
      text += hole(pattern[++at], type, depth);
    } else {
      text += pattern[at];
    }
  }
  return text;
}

std::string Expressions::digest(const std::string& value, Type type) {
  std::string sum;
  for (std::uint32_t lane = 0; lane < type.lanes; ++lane) {
    const std::string part = type.lanes == 1 ? value : fmt::format("{}.{}", value, "xyzw"[lane]);
    sum += fmt::format("{}uint({}) * {}u", lane == 0 ? "" : " + ", part, 2 * lane + 1);
    if (type.bits == 64) sum += fmt::format(" + uint({} >> 32) * {}u", part, 2 * lane + 9);
  }
  return "(" + sum + ")";
}

std::string Expressions::hole(char letter, Type type, std::uint32_t depth) {
  switch (letter) {
    case 'x': return value(type, depth);
    case 'T': return type.name();
    case 'k': return literal(type);
    case 'M': return std::to_string(type.bits - 1);
    case 's': return value({type.bits, type.is_signed, 1}, depth);
    case 'u': return value({}, depth);
    case 'b': return condition(depth);
    case 'i': return leaf({});
    default: {
      Type other = any_type();
      other.lanes = type.lanes;
      return value(other, depth);
    }
  }
}

std::string_view Expressions::operation(Type type) {
  if (!choices_.one_in(3)) return choices_.pick(for_any_integer);
  if (type == Type{} && choices_.one_in(2)) {
    return !pure_calls.empty() && choices_.one_in(3) ? choices_.pick(pure_calls) : choices_.pick(for_uint);
  }
  if (type.lanes > 1 && choices_.one_in(2)) return choices_.pick(for_vectors);
  if (type.bits == 32 && !choices_.one_in(3)) return choices_.pick(for_32_bits);
  return type.is_signed ? choices_.pick(for_signed) : choices_.pick(for_unsigned);
}

std::string Expressions::value(Type type, std::uint32_t depth) {
  if (depth == 0 || choices_.below(4) == 0) return leaf(type);
  return fill(operation(type), type, depth - 1);
}

std::string Expressions::leaf(Type type) {
  const Place& place = choices_.pick(readable);
  const bool indexed = place.text.find('$') != std::string::npos;
  if (indexed && in_index_) return fmt::format("{}(trace)", type.name());
  const bool was_in_index = in_index_;
  in_index_ = true;
  std::string text = fill(place.text, place.type, 0);
  in_index_ = was_in_index;
  if (place.type == type) return text;
  if (place.type.lanes > 1) {
    text += '.';
    for (std::uint32_t lane = 0; lane < type.lanes; ++lane) text += "xyzw"[choices_.below(place.type.lanes)];
  } else if (type.lanes > 1) {
    return fmt::format("({}({}) * {})", type.name(), text, literal(type));
  }
  // Lavapipe 22 gets the order of such a value and a constant wrong: corpora/driver-bugs/widened-int-compare.toml.
  const bool widens_int = place.type.is_signed && place.type.bits == 32 && type.is_signed && type.bits == 64;
  if (widens_int) return fmt::format("({0}({1}) + {0}(id & 1u))", type.name(), text);
  return fmt::format("{}({})", type.name(), text);
}

std::string Expressions::literal(Type type) {
  const std::uint64_t all = ~0ULL >> (64 - type.bits);
  std::string parts;
  for (std::uint32_t lane = 0; lane < type.lanes; ++lane) {
    const std::uint64_t bits =
        choices_.one_in(3) ? choices_.pick<std::uint64_t>({1, 0, all, all / 2, all / 2 + 1}) : choices_.wide() & all;
    parts += fmt::format("{}{:#x}{}", lane == 0 ? "" : ", ", bits, type.bits == 64 ? "ul" : "u");
  }
  return fmt::format("{}({})", type.name(), parts);
}

std::string Expressions::condition(std::uint32_t depth) {
  if (depth > 0 && choices_.one_in(3)) return fill(choices_.pick(connectives), {}, depth - 1);
  const Type type = any_type();
  return fill(type.lanes == 1 ? choices_.pick(scalar_conditions) : choices_.pick(vector_conditions), type, 0);
}

}  // namespace lockstep::fuzz::glsl
