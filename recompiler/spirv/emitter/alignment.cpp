// An optimistic data flow, so that a pointer that steps by dwords round a loop stays aligned. A fact covers either a
// whole value or a few low bits and only ever gets shorter, so each value changes a few times at most.
#include "recompiler/spirv/emitter/alignment.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "recompiler/faults.hpp"
#include "recompiler/ir/op_info.hpp"
#include "recompiler/passes/fold.hpp"

namespace lockstep::spirv::emitter {
namespace {

using ir::Op;
using LowBits = Alignment::LowBits;
using Fact = Alignment::Fact;

constexpr std::uint32_t whole = 64;
constexpr std::uint32_t most_partial_bits = 4;
constexpr unsigned values_searched = 48;

LowBits partial(std::uint32_t count, std::uint64_t bits) {
  count = std::min(count, most_partial_bits);
  return {count, bits & ((1U << count) - 1)};
}

std::uint32_t zeros(LowBits x) { return std::min<std::uint32_t>(x.count, std::countr_zero(x.bits)); }

Fact meet(Fact a, Fact b) {
  if (!a || !b || a == b) return a ? a : b;
  return partial(std::min<std::uint32_t>({a->count, b->count, zeros({whole, a->bits ^ b->bits})}), a->bits);
}

LowBits combine(Op op, LowBits a, LowBits b) {
  const std::uint32_t both = std::min(a.count, b.count);
  const bool by_constant = b.count == whole && b.bits < 32;
  const auto amount = static_cast<std::uint32_t>(b.bits);
  switch (op) {
    case Op::Pack:
    case Op::Low: return partial(a.count, a.bits);
    case Op::Add: return partial(both, a.bits + b.bits);
    case Op::Sub: return partial(both, a.bits - b.bits);
    case Op::Or: return partial(both, a.bits | b.bits);
    case Op::Xor: return partial(both, a.bits ^ b.bits);
    case Op::And: return partial(std::max({both, zeros(a), zeros(b)}), a.bits & b.bits);
    case Op::Mul: return partial(std::max(both, zeros(a) + zeros(b)), a.bits * b.bits);
    case Op::Shl: return by_constant ? partial(a.count + amount, a.bits << amount) : partial(zeros(a), 0);
    case Op::LShr:
    case Op::AShr: return by_constant && amount < a.count ? partial(a.count - amount, a.bits >> amount) : LowBits{};
    case Op::UMin:
    case Op::UMax:
    case Op::SMin:
    case Op::SMax: return meet(a, b).value_or(LowBits{});
    default: return {};
  }
}

bool implies(const ir::Value& predicate, const ir::Value* condition) {
  return &predicate == condition ||
         (predicate.op == Op::LogicalAnd && (predicate.operand(0) == condition || predicate.operand(1) == condition));
}

bool is_derived(const ir::Value& value) {
  return value.op != Op::Phi && (value.operands().size() <= 2 || value.op == Op::Select);
}

}  // namespace

Alignment::Alignment(const ir::Function& main, std::span<const ir::Value* const> addresses, const Launch& launch,
                     Fault fault)
    : launch_(launch), fault_(fault), places_(main.value_bound()) {
  std::vector<std::uint32_t> unvisited = find_sources(main, addresses);
  std::vector<const ir::Value*> changed;
  const auto weaken = [&](const ir::Value& value, Fact evidence) {
    Fact& fact = facts_[places_[value.id]];
    const Fact weaker = meet(fact, evidence);
    if (std::exchange(fact, weaker) != weaker) changed.push_back(&value);
  };
  const auto visit = [&](const ir::Value& value) {
    if (!is_derived(value)) return weaken(value, LowBits{});
    std::array<Fact, 3> operands;
    std::ranges::transform(value.operands(), operands.begin(), [&](const ir::Value* each) { return fact_of(*each); });
    weaken(value, derive(value, std::span{operands}.first(value.operands().size())));
  };
  for (const ir::Block* block : main.blocks()) {
    for (const ir::Value* value : block->values) {
      if (unvisited[block->id] == 0) break;
      if (places_[value->id] == 0) continue;
      --unvisited[block->id];
      if (value->op != Op::Phi) {
        visit(*value);
        continue;
      }
      for (const ir::Value* input : value->operands()) weaken(*value, fact_of(*input));
    }
  }
  for (std::size_t next = 0; next < changed.size(); ++next) {
    const ir::Value& value = *changed[next];
    for (const ir::Use& use : value.uses()) {
      if (places_[use.user->id] == 0) continue;
      if (use.user->op == Op::Phi) {
        weaken(*use.user, fact_of(value));
      } else if (fact_of(*use.user) != LowBits{}) {
        visit(*use.user);
      }
    }
  }
}

// Gives a place to each value that an address depends on, and counts them by block.
std::vector<std::uint32_t> Alignment::find_sources(const ir::Function& main,
                                                   std::span<const ir::Value* const> addresses) {
  std::vector<std::uint32_t> counts(main.blocks().size());
  std::uint32_t found = 0;
  for (std::vector<const ir::Value*> work(addresses.begin(), addresses.end()); !work.empty();) {
    const ir::Value& value = *work.back();
    work.pop_back();
    if (value.is_constant() || places_[value.id] != 0) continue;
    places_[value.id] = ++found;
    ++counts[value.block->id];
    if (value.op == Op::Phi || is_derived(value))
      work.insert(work.end(), value.operands().begin(), value.operands().end());
  }
  facts_.resize(found + 1);
  return counts;
}

std::optional<std::uint32_t> Alignment::byte_in_dword(const ir::Value& access, unsigned operand) const {
  unsigned budget = values_searched;
  const Fact fact = fact_under(*access.operands().back(), *access.operand(operand), budget);
  if (!fact || fact->count < 2) return std::nullopt;
  return static_cast<std::uint32_t>(fact->bits & 3);
}

Fact Alignment::fact_of(const ir::Value& value) const {
  return value.is_constant() ? LowBits{whole, value.immediate} : facts_[places_[value.id]];
}

Fact Alignment::derive(const ir::Value& value, std::span<const Fact> operands) const {
  if (value.op == Op::UserData) return LowBits{whole, launch_.user_sgprs.at(value.immediate)};
  if (operands.empty()) return LowBits{};
  const Fact& a = operands.front();
  const Fact& b = operands.back();
  if (!a) return std::nullopt;
  if (value.op == Op::Select) return a->count == whole ? operands[a->bits != 0 ? 1 : 2] : meet(operands[1], b);
  if (!b) return std::nullopt;
  if (a->count != whole || b->count != whole) return combine(value.op, *a, *b);
  const auto folded = passes::fold(value, {a->bits, b->bits}, launch_.wave_size);
  return folded ? LowBits{whole, *folded} : LowBits{};
}

// Under a partial EXEC an address is Select(exec, new, old), and the lanes that keep the old one make no access.
Fact Alignment::fact_under(const ir::Value& predicate, const ir::Value& value, unsigned& budget) const {
  const Fact known = fact_of(value);
  if (!known || known->count >= 2 || budget == 0 || value.type == ir::Type::Bool || !is_derived(value)) return known;
  if (fault_ != Fault::ExponentialExpressionWalk) --budget;
  if (value.op == Op::Select && implies(predicate, value.operand(0))) {
    return fact_under(predicate, *value.operand(1), budget);
  }
  std::array<Fact, 3> operands;
  for (std::size_t index = 0; index < value.operands().size(); ++index) {
    operands[index] = fact_under(predicate, *value.operand(index), budget);
  }
  return derive(value, std::span{operands}.first(value.operands().size()));
}

}  // namespace lockstep::spirv::emitter
