#pragma once

#include <array>

#include "oracles/interpreter/leeway.hpp"

// The buffer formats, and the conversion of one channel between its bits in memory and a register.
namespace lockstep::interp {

enum class NumberType : u8 { Unorm, Snorm, Uscaled, Sscaled, Uint, Sint, Float };

struct Channel {
  unsigned bits = 0;  // zero where the format lacks the channel
  NumberType type = NumberType::Uint;

  [[nodiscard]] bool is_integer() const { return type == NumberType::Uint || type == NumberType::Sint; }
};

struct BufferFormat {
  std::array<u8, 4> bits{};  // from x, which lies lowest
  NumberType type = NumberType::Uint;

  [[nodiscard]] Channel channel(unsigned index) const { return {bits[index], type}; }
  [[nodiscard]] unsigned first_bit(unsigned index) const;
  [[nodiscard]] unsigned bytes() const { return first_bit(4) / 8; }
};

inline constexpr unsigned last_buffer_format = 77;

// Format 0 has no channels. `number` is at most last_buffer_format.
BufferFormat buffer_format(unsigned number);

// `width` is that of the component in the register: 32, or 16 for d16.
u64 decode_channel(Channel channel, u64 stored, unsigned width);
u64 encode_channel(Channel channel, u64 component, unsigned width);

// The bits in which a subject's conversions may differ from those, given its Deviation bits.
u64 leeway_in_decoding(Leeway& leeway, unsigned kinds, Channel channel, u64 stored, unsigned width);
u64 leeway_in_encoding(unsigned kinds, Channel channel, u64 component, unsigned width);

}  // namespace lockstep::interp
