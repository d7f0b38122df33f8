#include "oracles/machine/load/texel_formats.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "oracles/machine/load/refusal.hpp"

namespace lockstep::machine {
namespace {

using enum TexelNumber;
using Word = std::uint32_t;

// In the order of the Image Format enumerants, from Rgba32f.
constexpr TexelFormat formats[] = {
    {Float, {32, 32, 32, 32}},
    {Float, {16, 16, 16, 16}},
    {Float, {32}},
    {Unorm, {8, 8, 8, 8}},
    {Snorm, {8, 8, 8, 8}},
    {Float, {32, 32}},
    {Float, {16, 16}},
    {Float, {11, 11, 10}},
    {Float, {16}},
    {Unorm, {16, 16, 16, 16}},
    {Unorm, {10, 10, 10, 2}},
    {Unorm, {16, 16}},
    {Unorm, {8, 8}},
    {Unorm, {16}},
    {Unorm, {8}},
    {Snorm, {16, 16, 16, 16}},
    {Snorm, {16, 16}},
    {Snorm, {8, 8}},
    {Snorm, {16}},
    {Snorm, {8}},
    {Sint, {32, 32, 32, 32}},
    {Sint, {16, 16, 16, 16}},
    {Sint, {8, 8, 8, 8}},
    {Sint, {32}},
    {Sint, {32, 32}},
    {Sint, {16, 16}},
    {Sint, {8, 8}},
    {Sint, {16}},
    {Sint, {8}},
    {Uint, {32, 32, 32, 32}},
    {Uint, {16, 16, 16, 16}},
    {Uint, {8, 8, 8, 8}},
    {Uint, {32}},
    {Uint, {10, 10, 10, 2}},
    {Uint, {32, 32}},
    {Uint, {16, 16}},
    {Uint, {8, 8}},
    {Uint, {16}},
    {Uint, {8}},
    {Uint, {64}},
    {Sint, {64}},
};

Word ones(Word width) { return (1U << width) - 1; }
std::int32_t as_signed(Word bits, Word width) {
  return static_cast<std::int32_t>(bits << (32 - width)) >> (32 - width);
}

// Floats of 16, 11 and 10 bits all have five bits of exponent. Only the first has a sign.
int fraction_bits(Word width) { return width == 16 ? 10 : static_cast<int>(width) - 5; }

Word decode_float(Word bits, Word width) {
  const int places = fraction_bits(width);
  const Word sign = width == 16 ? (bits >> 15 & 1) << 31 : 0;
  const Word fraction = bits & ones(places);
  const int exponent = static_cast<int>(bits >> places & 31);
  if (exponent == 31) return sign | 0x7f800000 | fraction << (23 - places);
  const auto significand = static_cast<float>(exponent == 0 ? fraction : fraction | 1U << places);
  return sign | std::bit_cast<Word>(std::ldexp(significand, std::max(exponent, 1) - 15 - places));
}

Word encode_float(Word bits, Word width) {
  const int places = fraction_bits(width);
  const Word infinity = 31U << places;
  const float magnitude = std::fabs(std::bit_cast<float>(bits));
  if (std::isnan(magnitude)) return infinity | 1U << (places - 1);
  if (width != 16 && bits >> 31 != 0) return 0;
  const Word sign = bits >> 31 << 15;
  if (magnitude >= 65536) return sign | infinity;
  const int exponent = magnitude == 0 ? -14 : std::max(std::ilogb(magnitude), -14);
  const auto significand = static_cast<Word>(std::nearbyint(std::ldexp(magnitude, places - exponent)));
  return sign | ((static_cast<Word>(exponent + 14) << places) + significand);
}

Word decode_unorm(Word bits, Word width) {
  return std::bit_cast<Word>(static_cast<float>(bits & ones(width)) / static_cast<float>(ones(width)));
}
Word decode_snorm(Word bits, Word width) {
  const float ratio = static_cast<float>(as_signed(bits, width)) / static_cast<float>(ones(width - 1));
  return std::bit_cast<Word>(std::max(ratio, -1.0F));
}
Word decode_sint(Word bits, Word width) { return static_cast<Word>(as_signed(bits, width)); }
Word low_bits(Word bits, Word width) { return bits & ones(width); }

Word scaled(Word bits, double lowest, Word scale) {
  const double value = std::bit_cast<float>(bits);
  if (std::isnan(value)) return 0;
  return static_cast<Word>(static_cast<std::int32_t>(std::nearbyint(std::clamp(value, lowest, 1.0) * scale)));
}
Word encode_unorm(Word bits, Word width) { return scaled(bits, 0, ones(width)); }
Word encode_snorm(Word bits, Word width) { return scaled(bits, -1, ones(width - 1)) & ones(width); }

template <Word (*convert)(Word, Word)>
void each_lane(void* result, const void* bits, const void* width, const void*, std::size_t lanes) {
  const Word channel_width = *static_cast<const Word*>(width);
  for (std::size_t i = 0; i < lanes; ++i) {
    static_cast<Word*>(result)[i] = convert(static_cast<const Word*>(bits)[i], channel_width);
  }
}

}  // namespace

const TexelFormat& find_texel_format(std::uint32_t format) {
  if (format == 0 || format > std::size(formats)) decline("image format {}", format);
  return formats[format - 1];
}

Kernel channel_decoder(TexelNumber number) {
  constexpr LaneFunction decoders[] = {each_lane<decode_float>, each_lane<decode_unorm>, each_lane<decode_snorm>,
                                       each_lane<decode_sint>, each_lane<low_bits>};
  return {decoders[static_cast<std::size_t>(number)]};
}

Kernel channel_encoder(TexelNumber number) {
  constexpr LaneFunction encoders[] = {each_lane<encode_float>, each_lane<encode_unorm>, each_lane<encode_snorm>,
                                       each_lane<low_bits>, each_lane<low_bits>};
  return {encoders[static_cast<std::size_t>(number)]};
}

}  // namespace lockstep::machine
