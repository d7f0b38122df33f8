#include "lab/equiv/values.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <limits>
#include <optional>

namespace lockstep::equiv {
namespace {

using machine::Place;
using machine::Space;
using spv::Op;
using Constants = std::array<std::vector<std::uint64_t>, 8>;

enum class Style : std::uint8_t {
  Plausible,
  Unit,      // floats in [0, 1): colours, weights, texture coordinates
  Signed,    // floats in (-1, 1): directions
  Scaled,    // one magnitude for each variable, from tiny to huge
  Sizes,     // counts that fill whole workgroups, so that every invocation reaches a barrier
  Zeros,     // of both signs
  Few,       // so that values are often equal
  Literals,  // the constants of the modules
  Edges,
  Bits,
};

// A style, for this share of the values; the rest are plausible. One NaN among tame values gets further than many.
struct Blend {
  Style style;
  std::uint32_t sixteenths;
};
constexpr std::array<Blend, Values::styles> blends{{
    {Style::Plausible, 16},
    {Style::Unit, 16},
    {Style::Signed, 16},
    {Style::Scaled, 16},
    {Style::Sizes, 16},
    {Style::Few, 16},
    {Style::Literals, 16},
    {Style::Scaled, 4},
    {Style::Unit, 16},
    {Style::Literals, 3},
    {Style::Zeros, 16},
    {Style::Zeros, 6},
    {Style::Edges, 1},
    {Style::Edges, 16},
    {Style::Bits, 3},
    {Style::Bits, 16},
}};

template <class List>
auto pick(Random& random, const List& list) {
  return list[random.next() % list.size()];
}

double unit(Random& random) { return static_cast<double>(random.next() >> 11) * 0x1p-53; }
std::uint64_t any_sign(Random& random, ScalarType type) { return random.next() & sign_bit(type); }

std::optional<ScalarType> scalar_type(const spirv::Instruction& type) {
  if (type.opcode != Op::OpTypeInt && type.opcode != Op::OpTypeFloat) return std::nullopt;
  const bool floating = type.opcode == Op::OpTypeFloat;
  switch (type.operands[0]) {
    case 8: return ScalarType::Int8;
    case 16: return floating ? ScalarType::Float16 : ScalarType::Int16;
    case 32: return floating ? ScalarType::Float32 : ScalarType::Int32;
    case 64: return floating ? ScalarType::Float64 : ScalarType::Int64;
    default: return std::nullopt;
  }
}

Constants constants_of(const spirv::Module& module) {
  Constants found;
  const auto add = [&](spirv::Id type_id, std::span<const std::uint32_t> words) {
    const std::optional<ScalarType> type = scalar_type(module.definition(type_id));
    if (!type || words.empty()) return;
    const std::uint64_t high = machine::is_wide(*type) && words.size() > 1 ? words[1] : 0;
    found[static_cast<std::size_t>(*type)].push_back((words[0] | high << 32) & all_bits(*type));
  };
  for (const spirv::Instruction instruction : module) {
    if (instruction.opcode == Op::OpConstant || instruction.opcode == Op::OpSpecConstant) {
      add(instruction.type, instruction.operands);
    } else if (instruction.opcode == Op::OpSwitch) {
      for (std::size_t i = 2; i < instruction.operands.size(); ++i) {
        if (!module.is_id_operand(instruction, i - 1)) continue;
        add(module.definition(instruction.operands[0]).type, instruction.operands.subspan(i));
      }
    }
  }
  for (std::vector<std::uint64_t>& list : found) {
    std::ranges::sort(list);
    list.erase(std::unique(list.begin(), list.end()), list.end());
  }
  return found;
}

std::uint64_t float_edge(Random& random, ScalarType type) {
  const std::uint64_t infinity = bits_of(std::numeric_limits<double>::infinity(), type);
  const std::uint64_t least_normal = infinity & -infinity;
  const std::uint64_t payload = random.next() % (least_normal / 2 - 1) + 1;
  const std::uint64_t one = bits_of(1, type);
  const std::array<std::uint64_t, 16> magnitudes{
      0,
      0,
      1,
      least_normal - 1,
      least_normal,
      infinity - 1,
      infinity,
      infinity | least_normal / 2,
      infinity | least_normal / 2 | payload,
      infinity | payload,
      one,
      one - 1,
      one + 1,
      bits_of(static_cast<double>(random.next() % 4) + 0.5, type),
      bits_of(std::ldexp(1, pick(random, std::array{8, 16, 23, 24, 31, 32})), type) - random.next() % 2,
      payload};
  return pick(random, magnitudes) | any_sign(random, type);
}

// Integers are often floats in disguise, so they get those edges too.
std::uint64_t edge(Random& random, ScalarType type) {
  if (is_float(type)) return float_edge(random, type);
  const std::uint64_t kind = random.next() % 4;
  if (kind == 0 && type == ScalarType::Int32) return float_edge(random, ScalarType::Float32);
  const std::uint64_t power = 1ULL << random.next() % bit_width(type);
  return (kind == 1 ? power : any_sign(random, type)) + random.next() % 3 - 1;
}

std::uint64_t few(Random& random, ScalarType type) {
  return is_float(type) ? bits_of(pick(random, std::array{0.0, 1.0, 1.0, -1.0, 0.5, 2.0}), type) : random.next() % 3;
}

// The same for all components and invocations of an input, and for each 64 bytes of memory.
std::uint64_t variable_key(std::uint64_t seed, Place place) {
  place.element = 0;
  place.offset /= 64;
  return mix(seed ^ mix(mix(place.offset + (std::uint64_t{place.set} << 40)) + place.binding) ^
             static_cast<std::uint64_t>(place.space));
}

std::uint64_t scaled(Random& random, std::uint64_t key, ScalarType type) {
  if (!is_float(type)) return random.next() % (2ULL << key % 10);
  constexpr std::array exponents{-10, -6, -4, -3, -2, -1, 0, 1, 2, 3, 5, 8};
  const int exponent = exponents[key % exponents.size()];
  return bits_of(std::ldexp(unit(random), exponent), type) | (key >> 63 != 0 ? any_sign(random, type) : 0);
}

}  // namespace

bool holds_data(Space space) {
  return machine::is_memory(space) || space == Space::Input || space == Space::ImageColour;
}

Values::Values(const spirv::Module& a, const spirv::Module& b) {
  const Constants of_a = constants_of(a);
  const Constants of_b = constants_of(b);
  for (std::size_t type = 0; type < pools_.size(); ++type) {
    std::ranges::set_union(of_a[type], of_b[type], std::back_inserter(pools_[type].all));
    std::ranges::set_symmetric_difference(of_a[type], of_b[type], std::back_inserter(pools_[type].one_sided));
  }
}

std::uint64_t Values::constant(Random& random, ScalarType type) const {
  // A word may be cast before it meets a constant.
  const bool is_word = bit_width(type) == 32;
  const ScalarType twin = is_float(type) ? ScalarType::Int32 : ScalarType::Float32;
  const ScalarType source = is_word && random.next() % 8 == 0 ? twin : type;
  const Pool& pool = pools_[static_cast<std::size_t>(source)];
  if (pool.all.empty()) return few(random, type) & all_bits(type);
  const std::uint64_t bits =
      pick(random, !pool.one_sided.empty() && random.next() % 2 == 0 ? pool.one_sided : pool.all);
  const std::uint64_t negated = is_float(type) ? bits ^ sign_bit(type) : -bits;
  return pick(random, std::array{bits, bits, bits, bits, bits, bits + 1, bits - 1, negated}) & all_bits(type);
}

std::uint64_t Values::draw(std::uint64_t seed, const Place& place, ScalarType type) const {
  // The first workgroup is the one that passes most bounds checks.
  const bool is_workgroup = place.space == Space::BuiltIn && spv::BuiltIn{place.binding} == spv::BuiltIn::WorkgroupId;
  if (is_workgroup && mix(~seed) % 2 == 0) return 0;
  const Blend blend = blends[seed % styles];
  const std::uint64_t key = variable_key(seed, place);
  // A sample is defined only where its whole quad takes the same branches.
  const bool is_shared_by_quad = place.space == Space::Input && mix(seed) % 3 == 0;
  Random random{key ^ mix(place.offset % 64 << 32 | (is_shared_by_quad ? place.element / 4 : place.element))};
  const bool styled = holds_data(place.space) && type != ScalarType::Bool && random.next() % 16 < blend.sixteenths;
  switch (styled ? blend.style : Style::Plausible) {
    case Style::Unit:
      if (is_float(type)) return bits_of(unit(random), type);
      return random.next() % 4;
    case Style::Signed:
      if (is_float(type)) return bits_of(unit(random), type) | any_sign(random, type);
      // Recompiled code loads its floats as integers.
      if (type == ScalarType::Int32 && key % 2 == 0) return bits_of(4 * unit(random) - 2, ScalarType::Float32);
      return (random.next() % 12 - 3) & all_bits(type);
    case Style::Scaled: return scaled(random, key, type) & all_bits(type);
    case Style::Sizes:
      if (is_float(type)) return bits_of(unit(random), type);
      return (32ULL << mix(seed) % 6) & all_bits(type);
    case Style::Zeros: return any_sign(random, type);
    case Style::Few: return few(random, type);
    case Style::Literals: return constant(random, type);
    case Style::Edges: return edge(random, type) & all_bits(type);
    case Style::Bits: return random.next() & all_bits(type);
    case Style::Plausible: break;
  }
  return machine::plausible_value(seed, place, type);
}

}  // namespace lockstep::equiv
