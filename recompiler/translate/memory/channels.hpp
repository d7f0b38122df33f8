#pragma once

#include "recompiler/options.hpp"
#include "recompiler/translate/bits.hpp"

// The conversions between one channel of a buffer format and a register's component. The format is run-time data.
namespace lockstep::translate {

// In the order in which format numbers count through them.
enum class NumberType : std::uint8_t { Unorm, Snorm, Uscaled, Sscaled, Uint, Sint, Float };

struct Channel {
  Expr width;  // in bits; 0 if the format lacks it
  Expr type;   // a NumberType

  [[nodiscard]] Expr is(NumberType which) const { return eq(type, static_cast<unsigned>(which)); }
  [[nodiscard]] Expr is_integer() const { return is(NumberType::Uint) | is(NumberType::Sint); }
};

// Components are 32 bits wide, or 16 under d16, zero-extended.
struct ComponentForm {
  bool d16 = false;
  Fault fault{};
};

// `bits` may have anything above the channel. The result is meaningless for a width of 0.
Expr decode_channel(const Channel& channel, Expr bits, ComponentForm form);
// Has nothing above the channel.
Expr encode_channel(const Channel& channel, Expr component, ComponentForm form);
Expr component_one(const Channel& channel, ComponentForm form);

}  // namespace lockstep::translate
