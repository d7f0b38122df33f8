#include "recompiler/translate/wave.hpp"

#include <algorithm>

#include "recompiler/shader.hpp"
#include "recompiler/support/result.hpp"

namespace lockstep::translate {
namespace {

namespace operand = rdna::operand;
using rdna::OperandType;

constexpr Operand last_positive_integer = 192;
constexpr Operand last_negative_integer = 208;
constexpr Operand first_aperture = 235;  // the base and the limit of the shared one, then of the private one
constexpr Operand first_inline_float = 240;

struct InlineFloat {
  std::uint16_t f16;
  std::uint32_t f32;
  std::uint64_t f64;
};

// 0.5, 1, 2 and 4 with both signs, then 1/(2 pi).
constexpr std::array<InlineFloat, 9> inline_floats{{
    {0x3800, 0x3f000000, 0x3fe0000000000000},
    {0xb800, 0xbf000000, 0xbfe0000000000000},
    {0x3c00, 0x3f800000, 0x3ff0000000000000},
    {0xbc00, 0xbf800000, 0xbff0000000000000},
    {0x4000, 0x40000000, 0x4000000000000000},
    {0xc000, 0xc0000000, 0xc000000000000000},
    {0x4400, 0x40800000, 0x4010000000000000},
    {0xc400, 0xc0800000, 0xc010000000000000},
    {0x3118, 0x3e22f983, 0x3fc45f306dc9c882},
}};

// Inline floats have half precision only for half-precision operands: a 16-bit integer sees the f32 pattern.
std::optional<std::uint64_t> constant_bits(Operand source, OperandType type, bool wide, std::uint32_t literal) {
  if (source >= operand::zero && source <= last_positive_integer) return source - operand::zero;
  if (source > last_positive_integer && source <= last_negative_integer) {
    return static_cast<std::uint64_t>(std::int64_t{last_positive_integer} - source);
  }
  if (source >= first_inline_float && source < first_inline_float + inline_floats.size()) {
    const InlineFloat& number = inline_floats[source - first_inline_float];
    if (wide) return number.f64;
    return type == OperandType::F16 || type == OperandType::PackedF16 ? number.f16 : number.f32;
  }
  if (const unsigned which = source - first_aperture; which < 4) {
    return (which < 2 ? shared_aperture : private_aperture) + (which % 2) * (aperture_bytes - 1);
  }
  if (source != operand::literal) return std::nullopt;
  if (type == OperandType::F64) return std::uint64_t{literal} << 32;
  if (type == OperandType::I64) return static_cast<std::uint64_t>(std::int64_t{static_cast<std::int32_t>(literal)});
  return literal;
}

bool is_all_ones(Expr dword) { return dword.value->is_constant() && dword.value->immediate == 0xffffffff; }

}  // namespace

// A run of registers stays within its file, and a scalar run starts at an even register.
bool Wave::check_register(Operand first, unsigned index) {
  const unsigned number = first + index;
  bool valid = false;
  if (first >= operand::first_vgpr) {
    valid = number < operand_count;
  } else if (index == 0 || first % 2 == 0) {
    valid =
        number <= operand::vcc_hi || number == operand::m0 || (first >= operand::exec_lo && number <= operand::exec_hi);
  }
  if (!valid)
    refuse(index == 0 ? fmt::format("operand {}", first) : fmt::format("a register run at operand {}", first));
  return valid;
}

Expr Wave::variable(unsigned number) {
  Slot& slot = slots_[number];
  if (!slot.value.exists()) {
    touched_.push_back(number);
    slot.value =
        builder_.emit(ir::Op::GetVariable, number == operand::scc ? ir::Type::Bool : ir::Type::U32, {}, number);
  }
  return slot.value;
}

void Wave::assign(unsigned number, Expr value) {
  if (corrupts_) value = number == operand::scc ? !value : value + 1;
  if (!slots_[number].value.exists()) touched_.push_back(number);
  slots_[number] = {value, true};
  if (number == operand::exec_lo || number == operand::exec_hi) active_ = {};
}

Expr Wave::read(Operand first, unsigned index) {
  return first != operand::null && check_register(first, index) ? variable(first + index) : builder_.u32(0);
}

void Wave::write(Operand first, unsigned index, Expr dword) {
  if (first != operand::null && check_register(first, index)) assign(first + index, dword);
}

Expr Wave::read_pair(Operand first) {
  const Expr low = read(first, 0);
  return pack(low, read(first, 1));
}

void Wave::write(Operand first, Expr value) {
  if (bit_width(value) == 32) return write(first, 0, value);
  const Halves halves = split(value);
  write(first, 0, halves.low);
  write(first, 1, halves.high);
}

void Wave::write_lanes(Operand first, unsigned index, Expr dword, Expr enabled) {
  const bool everywhere = enabled.value->is_constant() && enabled.value->immediate != 0;
  write(first, index, everywhere ? dword : select(enabled, dword, read(first, index)));
}

void Wave::write_lanes(Operand first, Expr value, Expr enabled) {
  if (bit_width(value) == 32) return write_lanes(first, 0, value, enabled);
  const Halves halves = split(value);
  write_lanes(first, 0, halves.low, enabled);
  write_lanes(first, 1, halves.high, enabled);
}

Expr Wave::status_bit(Operand source) {
  if (source == operand::scc) return scc();
  return !is_nonzero(mask(source == operand::vccz ? operand::vcc_lo : operand::exec_lo));
}

Expr Wave::source(Operand source, OperandType type, std::uint32_t literal) {
  const bool wide = rdna::register_count(type, size_) == 2;
  if (const auto bits = constant_bits(source, type, wide, literal)) {
    return builder_.constant(wide ? ir::Type::U64 : ir::Type::U32, *bits);
  }
  if (source >= operand::vccz && source <= operand::scc) {
    const Expr bit = to_u32(status_bit(source));
    return wide ? zero_extend(bit) : bit;
  }
  return wide ? read_pair(source) : read(source);
}

Expr Wave::lane_bit(Expr mask) {
  const Halves halves = size_ == 64 ? split(mask) : Halves{mask, builder_.u32(0)};
  if (is_all_ones(halves.low) && (size_ == 32 || is_all_ones(halves.high))) return builder_.boolean(true);
  return builder_.emit(ir::Op::LaneBit, {halves.low, halves.high});
}

Expr Wave::ballot(Expr flag) {
  const Expr bits = builder_.emit(ir::Op::Ballot, {flag});
  return size_ == 64 ? bits : low(bits);
}

Expr Wave::active() {
  if (!active_.exists()) active_ = lane_bit(mask(operand::exec_lo));
  return active_;
}

void Wave::end_block() {
  std::sort(touched_.begin(), touched_.end());
  for (const unsigned number : touched_) {
    if (slots_[number].written) builder_.emit(ir::Op::SetVariable, {slots_[number].value}, number);
    slots_[number] = {};
  }
  touched_.clear();
  active_ = {};
}

void Wave::refuse(std::string reason) {
  if (!refusal_) refusal_ = std::move(reason);
}

}  // namespace lockstep::translate
