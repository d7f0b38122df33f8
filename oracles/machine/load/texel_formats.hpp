#pragma once

#include <array>
#include <cstdint>

#include "oracles/machine/scalar.hpp"

namespace lockstep::machine {

enum class TexelNumber : std::uint8_t { Float, Unorm, Snorm, Sint, Uint };

struct TexelFormat {
  TexelNumber number = TexelNumber::Float;
  std::array<std::uint8_t, 4> bits{};  // of each channel, from the lowest bits up; 0 where there is none

  [[nodiscard]] std::uint32_t bytes() const { return (bits[0] + bits[1] + bits[2] + bits[3]) / 8; }
  // The channels share one word.
  [[nodiscard]] bool is_packed() const { return bits[0] % 8 != 0; }
  [[nodiscard]] bool is_integer() const { return number == TexelNumber::Sint || number == TexelNumber::Uint; }
};

// By SPIR-V Image Format. Throws a Refusal for Unknown.
const TexelFormat& find_texel_format(std::uint32_t format);

// Between a channel's bits and the 32-bit value that a shader sees. The second operand is the channel's width.
Kernel channel_decoder(TexelNumber number);
Kernel channel_encoder(TexelNumber number);

}  // namespace lockstep::machine
