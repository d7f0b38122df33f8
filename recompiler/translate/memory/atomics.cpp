// Integer operations that SPIR-V has become its atomics. The rest, and all on floats, become a helper that gives the
// new value, which the emitter applies by compare and exchange.
#include "recompiler/translate/memory/atomics.hpp"

#include <string>
#include <string_view>

#include "recompiler/translate/float/arithmetic.hpp"
#include "recompiler/translate/float/ordering.hpp"

namespace lockstep::translate {

using floats::FloatType;
using ir::AtomicOp;

struct AtomicRule {
  struct Operands {
    Expr old;
    Expr a;
    Expr b;
    const FloatType& type;
  };

  std::string_view name;      // between "atomic_" and any "_x2"
  std::string_view lds_name;  // after "ds_"
  std::string_view lds_type;  // the letter that the last part of the mnemonic starts with
  AtomicOp host = AtomicOp::Exchange;
  Expr (*update)(const Operands&) = nullptr;  // if the host has no such atomic
};

namespace {

using Operands = AtomicRule::Operands;

Expr reverse_subtract(const Operands& x) { return x.a - x.old; }
Expr increment(const Operands& x) { return select(uge(x.old, x.a), 0, x.old + 1); }
Expr decrement(const Operands& x) { return select(eq(x.old, 0) | ugt(x.old, x.a), x.a, x.old - 1); }
Expr mask_and_or(const Operands& x) { return (x.old & ~x.a) | x.b; }
Expr wrap(const Operands& x) { return select(uge(x.old, x.a), x.old - x.a, x.old + x.b); }

Expr exchange_marked_dwords(const Operands& x) {
  return per_dword(x.old, x.a, [](Expr old, Expr a) { return select(slt(a, 0), a & 0x7fff'ffff, old); });
}

Expr float_add(const Operands& x) {
  const FloatType& type = x.type;
  const Expr sum = select(type.is_nan(x.a), type.passed_nan(x.a), floats::add(type, x.old, x.a));
  return select(type.is_nan(x.old), type.passed_nan(x.old), sum);
}

// The vector unit's minimum or maximum finds the winner, which is then stored unflushed.
template <Expr (*Extreme)(const FloatType&, Expr, Expr)>
Expr float_extreme(const Operands& x) {
  const FloatType& type = x.type;
  const Expr winner = Extreme(type, x.old, x.a);
  const Expr number = select(eq(winner, type.flushed_input(x.old)), x.old, x.a);
  return select(type.is_nan(winner), winner, number);
}

Expr float_compare_and_swap(const Operands& x) {
  return x.type.flushed_input(select(floats::compare(x.type, "eq", x.old, x.b).value_or(Expr{}), x.a, x.old));
}

constexpr AtomicRule rules[] = {
    {"swap", "wrxchg", "b", AtomicOp::Exchange},
    {"", "wrxchg2", "b", AtomicOp::Exchange},
    {"", "wrxchg2st64", "b", AtomicOp::Exchange},
    {"cmpswap", "cmpst", "b", AtomicOp::CompareExchange},
    {"add", "add", "u", AtomicOp::Add},
    {"sub", "sub", "u", AtomicOp::Sub},
    {"smin", "min", "i", AtomicOp::SMin},
    {"umin", "min", "u", AtomicOp::UMin},
    {"smax", "max", "i", AtomicOp::SMax},
    {"umax", "max", "u", AtomicOp::UMax},
    {"and", "and", "b", AtomicOp::And},
    {"or", "or", "b", AtomicOp::Or},
    {"xor", "xor", "b", AtomicOp::Xor},
    {"", "rsub", "u", {}, reverse_subtract},
    {"inc", "inc", "u", {}, increment},
    {"dec", "dec", "u", {}, decrement},
    {"", "mskor", "b", {}, mask_and_or},
    {"", "wrap", "b", {}, wrap},
    {"", "condxchg32", "b", {}, exchange_marked_dwords},
    {"", "add", "f", {}, float_add},
    {"fmin", "min", "f", {}, float_extreme<floats::minimum>},
    {"fmax", "max", "f", {}, float_extreme<floats::maximum>},
    {"fcmpswap", "cmpst", "f", {}, float_compare_and_swap},
};

std::string_view first_part(std::string_view name) { return name.substr(0, name.find('_')); }

}  // namespace

std::optional<Atomic> Atomic::of(const rdna::OpcodeInfo& info) {
  const std::string_view mnemonic = info.mnemonic;
  const bool wide = mnemonic.ends_with("64") || mnemonic.ends_with("_x2");
  if (info.format == rdna::Format::Ds) {
    const std::string_view name = mnemonic.starts_with("ds_write_src2") ? "wrxchg" : first_part(mnemonic.substr(3));
    const std::string_view type = mnemonic.substr(mnemonic.rfind('_') + 1, 1);
    for (const AtomicRule& rule : rules) {
      if (name == rule.lds_name && type == rule.lds_type) return Atomic(rule, wide);
    }
    return std::nullopt;
  }
  constexpr std::string_view marker = "_atomic_";
  const std::size_t at = mnemonic.find(marker);
  if (at == std::string_view::npos) return std::nullopt;
  for (const AtomicRule& rule : rules) {
    if (first_part(mnemonic.substr(at + marker.size())) == rule.name) return Atomic(rule, wide);
  }
  return std::nullopt;
}

bool Atomic::compares() const { return rule_->lds_name == "cmpst"; }

Expr Atomic::read(Wave& wave, Operand first, unsigned index) const {
  const Expr low = wave.read(first, index);
  return wide_ ? pack(low, wave.read(first, index + 1)) : low;
}

Expr Atomic::apply(Wave& wave, const Location& at, Expr a, Expr b, const MemoryContext& context) const {
  if (!b.exists()) b = like(a, 0);
  if (rule_->update != nullptr) return update(wave, at, a, b, context.mode, context.options.fault);
  return wave.builder().emit(at.in_lds() ? ir::Op::AtomicShared : ir::Op::AtomicGlobal, {at.address, a, b, at.enabled},
                             static_cast<std::uint64_t>(rule_->host));
}

Expr Atomic::update(Wave& wave, const Location& at, Expr a, Expr b, const ModeState& mode, Fault fault) const {
  const bool on_floats = rule_->lds_type == "f";
  // Where a denormal bit of MODE is not static, there is an update for each value, of which one is enabled.
  for (const std::uint32_t bit : {wide_ ? 0x40U : 0x10U, wide_ ? 0x80U : 0x20U}) {
    if (!on_floats || mode.is_static(bit)) continue;
    const Expr is_set = ne(wave.mode() & bit, 0);
    const Expr if_clear = update(wave, at.only_if(!is_set), a, b, mode.with(bit, 0), fault);
    return if_clear | update(wave, at.only_if(is_set), a, b, mode.with(bit, bit), fault);
  }
  const FloatType type =
      FloatType::of(bit_width(a), mode.assumed(), fault).rounded(floats::Rounding::NearestEven).quieting(true);
  const std::string suffix = on_floats ? type.name() : std::to_string(type.width);
  ir::Builder& builder = wave.builder();
  const std::size_t helper =
      builder.helper("atomic_" + std::string(rule_->lds_name) + "_" + suffix, {a, a, b},
                     [&](ir::Builder&, std::span<const Expr> p) { return rule_->update({p[0], p[1], p[2], type}); });
  return builder.emit(at.in_lds() ? ir::Op::UpdateShared : ir::Op::UpdateGlobal, {at.address, a, b, at.enabled},
                      helper);
}

}  // namespace lockstep::translate
