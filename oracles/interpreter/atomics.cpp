#include "oracles/interpreter/atomics.hpp"

#include <algorithm>

#include "oracles/interpreter/leeway.hpp"

namespace lockstep::interp {
namespace {

using Operands = const AtomicOperands&;

bool signed_less(u64 a, u64 b, unsigned width) { return sign_extend(a, width) < sign_extend(b, width); }

// Flushing decides which operand wins, but the winner is stored as it is.
template <u64 (*Choose)(const soft::Env&, u64, u64)>
u64 float_extreme(Operands x) {
  const u64 winner = Choose(x.env, x.m, x.a);
  return winner == x.env.input(x.m) ? x.m : winner == x.env.input(x.a) ? x.a : winner;
}

u64 float_swap(Operands x, u64 expected, u64 replacement) {
  return x.env.input(soft::compare(x.env, x.m, expected) == soft::Equal ? replacement : x.m);
}

constexpr u64 exchange(Operands x) { return x.a; }

constexpr std::array<Atomic, 28> atomics{{
    {"add", "add", 'u', Update::Sum, [](Operands x) { return x.m + x.a; }},
    {"sub", "sub", 'u', Update::Sum, [](Operands x) { return x.m - x.a; }},
    {"", "append", ' ', Update::Sum, [](Operands x) { return x.m + x.a; }},
    {"", "consume", ' ', Update::Sum, [](Operands x) { return x.m - x.a; }},
    {"", "rsub", 'u', Update::Ordered, [](Operands x) { return x.a - x.m; }},
    {"and", "and", 'b', Update::And, [](Operands x) { return x.m & x.a; }},
    {"or", "or", 'b', Update::Or, [](Operands x) { return x.m | x.a; }},
    {"xor", "xor", 'b', Update::Xor, [](Operands x) { return x.m ^ x.a; }},
    {"smin", "min", 'i', Update::SignedMin, [](Operands x) { return signed_less(x.a, x.m, x.width) ? x.a : x.m; }},
    {"smax", "max", 'i', Update::SignedMax, [](Operands x) { return signed_less(x.m, x.a, x.width) ? x.a : x.m; }},
    {"umin", "min", 'u', Update::UnsignedMin, [](Operands x) { return std::min(x.m, x.a); }},
    {"umax", "max", 'u', Update::UnsignedMax, [](Operands x) { return std::max(x.m, x.a); }},
    {"fmin", "min", 'f', Update::FloatMin, float_extreme<soft::minimum>},
    {"fmax", "max", 'f', Update::FloatMax, float_extreme<soft::maximum>},
    {"", "add", 'f', Update::Ordered, [](Operands x) { return soft::add(x.env, x.m, x.a); }},
    {"inc", "inc", 'u', Update::Ordered, [](Operands x) { return x.m >= x.a ? 0 : x.m + 1; }},
    {"dec", "dec", 'u', Update::Ordered, [](Operands x) { return x.m == 0 || x.m > x.a ? x.a : x.m - 1; }},
    {"swap", "wrxchg", 'b', Update::Store, exchange},
    {"", "wrxchg2", 'b', Update::Store, exchange},
    {"", "wrxchg2st64", 'b', Update::Store, exchange},
    {"", "write", 'b', Update::Store, exchange},
    {"", "condxchg32", ' ', Update::Ordered, [](Operands x) { return bit(x.a, 31) ? field(x.a, 0, 31) : x.m; }},
    {"", "mskor", 'b', Update::Ordered, [](Operands x) { return (x.m & ~x.a) | x.b; }, true},
    {"", "wrap", 'b', Update::Ordered, [](Operands x) { return x.m >= x.a ? x.m - x.a : x.m + x.b; }, true},
    // DS takes the two operands of its compare-and-swap in the other order.
    {"cmpswap", "", 'b', Update::Ordered, [](Operands x) { return x.m == x.b ? x.a : x.m; }, true},
    {"", "cmpst", 'b', Update::Ordered, [](Operands x) { return x.m == x.a ? x.b : x.m; }, true},
    {"fcmpswap", "", 'f', Update::Ordered, [](Operands x) { return float_swap(x, x.b, x.a); }, true},
    {"", "cmpst", 'f', Update::Ordered, [](Operands x) { return float_swap(x, x.a, x.b); }, true},
}};

// With a NaN or a denormal, float min and max can tie between different bits, and then the order shows.
Update kind_of(const Atomic& atomic, Operands x) {
  if (atomic.kind != Update::FloatMin && atomic.kind != Update::FloatMax) return atomic.kind;
  const auto may_tie = [&](u64 y) { return x.env.is_nan(y) || (x.env.exponent_field(y) == 0 && !x.env.is_zero(y)); };
  return may_tie(x.m) || may_tie(x.a) ? Update::Ordered : atomic.kind;
}

// The bits in which a subject's float atomic may differ. Which of two NaNs survives is only assumed.
u64 deviating_bits(Leeway& leeway, unsigned kinds, const Atomic& atomic, AtomicOperands x) {
  const soft::Env own = x.env;
  if ((kinds & Unpinned) != 0 && own.is_nan(x.m) && own.is_nan(x.a) && !atomic.takes_second) kinds |= NanPayload;
  const u64 due = atomic.update(x);
  Allowed allowed(due, x.width);
  allowed.add_float(own, due, kinds);
  const bool rounds = atomic.lds_name == "add" && !own.is_zero(due) && own.magnitude(due) < own.infinity;
  if ((kinds & LastBit) != 0 && rounds) {
    for (const u64 neighbour : {due - 1, due + 1}) allowed.add_float(own, neighbour, kinds);
  }
  if ((kinds & Denormals) != 0) {
    for (const bool keeps : {false, true}) {
      x.env = own.with_denormals(keeps, keeps);
      allowed.add_float(own, atomic.update(x), kinds);
    }
  }
  return leeway.note(allowed);
}

template <class Read>
Marked join_words(const Cell& cell, Read read) {
  Marked whole{0, cell.fit == Fit::Straddling ? all_ones : 0};
  for (unsigned i = 0; i < cell.words.size(); ++i) {
    if (cell.words[i].memory != nullptr) whole = with_field(whole, i * 32, read(cell.words[i]));
  }
  return whole;
}

bool is_contended(std::span<const AtomicRequest> requests, const Target& word) {
  return std::ranges::count_if(requests, [&](const AtomicRequest& other) {
           return other.cell.words[0].memory == word.memory && other.cell.words[0].offset == word.offset;
         }) > 1;
}

}  // namespace

std::span<const AtomicVariant> atomic_variants() {
  static constexpr auto variants = [] {
    std::array<AtomicVariant, 2 * atomics.size()> all;
    for (std::size_t i = 0; i < all.size(); ++i) all[i] = {&atomics[i / 2], i % 2 == 0 ? 32U : 64U};
    return all;
  }();
  return variants;
}

void perform_atomics(Dispatch& dispatch, const Wave& wave, const Step& step, std::span<AtomicRequest> requests,
                     bool returns) {
  const auto [atomic, width] = atomic_variants()[step.semantics->variant];
  AtomicOperands x{.width = width, .env = soft::Env(width, wave.mode).with_rounding(soft::Rounding::NearestEven)};
  x.env.ieee = true;
  dispatch.progress.work += 4 * work_per_access * requests.size() * (width / 32);
  ++dispatch.clock.instruction;
  for (AtomicRequest& request : requests) {
    const Cell& cell = request.cell;
    if (cell.fit == Fit::Outside) continue;
    if (returns) {
      request.old = join_words(cell, [](const Target& word) { return word.memory->read(word.offset, 4); });
      if (is_contended(requests, cell.words[0])) request.old.open = all_ones;
    }
    const Marked before = join_words(cell, [](const Target& word) { return word.memory->current_word(word.offset); });
    x.m = before.value;
    x.a = request.a.value;
    x.b = request.b.value;
    Marked after{atomic->update(x), (before.open | request.a.open | request.b.open) != 0 ? all_ones : 0};
    if (dispatch.leeway != nullptr && atomic->lds_type == 'f' && after.open == 0) {
      after.open = deviating_bits(*dispatch.leeway, dispatch.leeway->kinds(step.opcode), *atomic, x);
    }
    const bool exchanges = atomic->kind == Update::Store;
    if (exchanges && cell.fit == Fit::Inside) after.open = request.a.open;
    const WriteKind kind{.update = kind_of(*atomic, x), .wide = width == 64 && !exchanges};
    for (unsigned i = 0; i < width / 32; ++i) {
      write(dispatch, cell.words[i], 4, field(after, i * 32, 32), kind,
            {dispatch.progress.group, wave.index, request.lane, step.index});
    }
  }
}

}  // namespace lockstep::interp
