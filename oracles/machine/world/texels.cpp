#include "oracles/machine/world/texels.hpp"

#include <bit>
#include <cmath>

#include "recompiler/support/random.hpp"

namespace lockstep::machine {

std::uint32_t synthetic_texel(TexelStyle style, std::uint64_t seed, double phase, bool is_float) {
  if (is_float && style != TexelStyle::Edges) {
    const double frequency = 1 + static_cast<double>(seed >> 48) / (1 << 15);
    const double wave = std::sin(frequency * phase + static_cast<double>(seed & 0xffffff) / 1024);
    const double value = style == TexelStyle::Unit ? (1 + wave) / 2 : style == TexelStyle::Wide ? 16 * wave : wave;
    return std::bit_cast<std::uint32_t>(static_cast<float>(value));
  }
  // These are constant in patches.
  const std::uint64_t patch = mix(seed + std::bit_cast<std::uint64_t>(std::floor(64 * phase + 0.3)));
  constexpr std::uint32_t float_edges[] = {0,          0,          0x3f800000, 0x3f800000, 0x3f800000, 0x3f000000,
                                           0x80000000, 0xbf800000, 0x7f800000, 0x7fc00000, 0x00000001, 0x7f7fffff};
  constexpr std::uint32_t integer_edges[] = {0, 1, 0xff, 0xffff, 0x7fffffff, 0x80000000, 0xffffffff};
  if (is_float) return float_edges[patch % std::size(float_edges)];
  switch (style) {
    case TexelStyle::Unit: return static_cast<std::uint32_t>(patch % 16);
    case TexelStyle::Signed: return static_cast<std::uint32_t>(patch % 256 - 128);
    case TexelStyle::Edges: return integer_edges[patch % std::size(integer_edges)];
    default: return static_cast<std::uint32_t>(patch);
  }
}

}  // namespace lockstep::machine
