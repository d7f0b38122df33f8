#include "oracles/interpreter/leeway.hpp"

#include <algorithm>

namespace lockstep::interp {
namespace {

constexpr std::size_t most_listed = 64;
constexpr int most_bits_to_try = 4;
// Past this, a run goes on with marks alone.
constexpr std::size_t most_kept_bytes = std::size_t{64} << 20;

u64 magnitude(u64 x, unsigned width) { return x & low_mask(width - 1); }

// Loads and SDWA cut out bytes and extend signs without a note, and so few bits could match another result's by chance.
bool may_be_cut_out(Marked x, unsigned width) {
  const auto extends = [&](unsigned bits) {
    const auto is_extended = [&](u64 y) { return field(static_cast<u64>(sign_extend(y, bits)), 0, width) == y; };
    return bits < width && is_extended(x.value) && is_extended(x.open);
  };
  const bool beside_zero =
      (x.value | x.open) <= 0xff || (width == 16 && ((x.value | x.open) & 0xff) == 0 && x.open != 0x8000);
  return beside_zero || extends(8) || (bit(x.open, 15) && extends(16));
}

Leeway::Values patterns_of(Marked x) {
  Leeway::Values values{{x.value}};
  for (u64 change = x.open; change != 0; change = (change - 1) & x.open) values.listed.push_back(x.value ^ change);
  return values;
}

}  // namespace

void Allowed::add(u64 value) {
  const u64 change = (value ^ due_) & low_mask(width_);
  open_ |= change;
  if (detail_ != Detail::Listed) return;
  const auto place = std::ranges::lower_bound(changes_, change);
  if (place == changes_.end() || *place != change) changes_.insert(place, change);
  if (changes_.size() > most_listed) lose_track(0);
}

void Allowed::add_span(u64 nearer_zero, u64 further) {
  add(further);
  open_ |= low_mask(static_cast<unsigned>(std::bit_width(nearer_zero ^ further)));
  const Span span{magnitude(nearer_zero, width_), magnitude(further, width_)};
  if (std::ranges::find(spans_, span) == spans_.end()) spans_.push_back(span);
}

void Allowed::add_float(const soft::Env& env, u64 value, unsigned kinds) {
  add(value);
  if ((kinds & Denormals) != 0 && env.exponent_field(value) == 0) add(value &= env.sign);
  if ((kinds & ZeroSign) != 0 && env.is_zero(value)) add(value ^ env.sign);
  if ((kinds & NanPayload) != 0 && env.is_nan(value)) {
    for (const u64 sign : {u64{0}, env.sign}) add_span(sign | (env.infinity + 1), sign | (env.sign - 1));
  }
}

void Allowed::add_patterns(u64 bits) {
  open_ |= bits & low_mask(width_);
  detail_ = std::max(detail_, Detail::AnyPattern);
  changes_ = std::vector<u64>{};
}

void Allowed::lose_track(u64 bits) {
  add_patterns(bits);
  detail_ = Detail::Lost;
}

void Allowed::merge(const Allowed& other) {
  if (other.detail_ == Detail::AnyPattern) add_patterns(0);
  if (other.detail_ == Detail::Lost) lose_track(0);
  for (const u64 change : other.changes_) add(due_ ^ change);
  for (const Span& span : other.spans_) {
    if (std::ranges::find(spans_, span) == spans_.end()) spans_.push_back(span);
  }
}

Allowed Allowed::part(unsigned first, unsigned width, u64 kept) const {
  Allowed result(field(due_, first, width), width);
  const u64 open = field(open_ & kept, first, width);
  if (detail_ == Detail::Lost) result.lose_track(open);
  if (detail_ == Detail::AnyPattern || (!spans_.empty() && width != width_)) result.add_patterns(open);
  for (const u64 change : changes_) result.add(result.due_ ^ field(change & kept, first, width));
  if (width == width_) result.spans_ = spans_;
  result.open_ = open;
  return result;
}

u64 Leeway::note(const Allowed& allowed) {
  const unsigned width = allowed.width_;
  if (allowed.open_ == 0) return 0;
  if (allowed.open_ == low_mask(width) || allowed.detail_ == Allowed::Detail::Lost)
    note_wholly_open(allowed.marked(), width);
  keep_with_parts(allowed);
  return allowed.open_;
}

// Operands take a result whole, without its sign, or by halves. What is wholly open looks like any uninitialised value.
void Leeway::keep_with_parts(const Allowed& allowed) {
  const unsigned width = allowed.width_;
  if (allowed.open_ == 0 || allowed.open_ == low_mask(width)) return;
  keep(allowed);
  if (bit(allowed.open_, width - 1)) keep_with_parts(allowed.part(0, width, low_mask(width - 1)));
  if (width == 16) return;
  for (const unsigned first : {0U, width / 2}) keep_with_parts(allowed.part(first, width / 2));
}

void Leeway::note_wholly_open(Marked x, unsigned width) {
  for (const unsigned size : {16U, 32U}) {
    for (unsigned first = 0; first + size <= width && kept_bytes_ <= most_kept_bytes; first += size) {
      const Marked part = field(x, first, size);
      if (part.open == low_mask(size) && wholly_open_.insert(part.value | u64{1} << size).second) {
        kept_bytes_ += 4 * sizeof(u64);
      }
    }
  }
}

// Whether it could be the upper half of a known result, with something else in place of the lower one.
bool Leeway::may_be_lookalike(Marked x, unsigned width) const {
  const Marked low = field(x, 0, width / 2);
  return low.open == low_mask(width / 2) && wholly_open_.contains(low.value | u64{1} << width / 2);
}

void Leeway::note_patterns(Marked x, unsigned width) {
  Allowed allowed(x.value, width);
  allowed.add_patterns(x.open);
  note(allowed);
}

void Leeway::note_lost(Marked x, unsigned width) {
  Allowed allowed(x.value, width);
  allowed.lose_track(x.open);
  note(allowed);
}

void Leeway::note_joined(Marked word) {
  Allowed allowed(word.value, 32);
  allowed.lose_track(word.open);
  keep(allowed);
}

void Leeway::note_moved(Marked result, unsigned width, Marked word, const std::function<u64(u64)>& move) {
  if (result.open == 0) return;
  const Allowed* const known = may_be_cut_out(result, width) ? nullptr : find(result, width);
  if (known == nullptr) return note_lost(word, 32);
  Allowed allowed(word.value, 32);
  if (known->detail_ == Allowed::Detail::AnyPattern || !known->spans_.empty()) allowed.add_patterns(move(result.open));
  for (const u64 change : known->changes_) allowed.add(word.value ^ move(change));
  note(allowed);
}

void Leeway::keep(const Allowed& allowed) {
  if (kept_bytes_ > most_kept_bytes) return;
  const Key key{magnitude(allowed.due_, allowed.width_), allowed.open_, allowed.width_};
  const auto [entry, is_new] = results_.try_emplace(key, allowed);
  if (is_new) {
    kept_bytes_ += sizeof(*entry) + sizeof(u64) * allowed.changes_.size();
  } else {
    entry->second.merge(allowed);
  }
}

const Allowed* Leeway::find(Marked x, unsigned width) const {
  const auto entry = results_.find({magnitude(x.value, width), x.open, width});
  const bool usable = entry != results_.end() && entry->second.detail_ != Allowed::Detail::Lost;
  return usable && kept_bytes_ <= most_kept_bytes ? &entry->second : nullptr;
}

// Its first bit. Beside a defined half, a narrow result looks like a wide one, and only the narrow entry covers both.
std::optional<unsigned> Leeway::only_marked_half(Marked x, unsigned width) const {
  const unsigned half = width / 2;
  const unsigned first = field(x.open, 0, half) != 0 ? 0 : half;
  if (width <= 16 || field(x.open, half - first, half) != 0) return {};
  const Allowed* const whole = find(x, width);
  return whole == nullptr || whole->spans_.empty() ? std::optional{first} : std::nullopt;
}

std::optional<Leeway::Values> Leeway::values_of(Marked x, unsigned width) const {
  if (const auto first = only_marked_half(x, width)) {
    const Marked half = field(x, *first, width / 2);
    std::optional<Values> values = values_of(half, width / 2);
    if (!values || values->any_nan) return std::nullopt;
    for (u64& value : values->listed) value = x.value ^ (value ^ half.value) << *first;
    return values;
  }
  const Allowed* const allowed = may_be_cut_out(x, width) ? nullptr : find(x, width);
  if (allowed == nullptr || allowed->detail_ != Allowed::Detail::Listed) {
    return std::popcount(x.open) <= most_bits_to_try ? std::optional{patterns_of(x)} : std::nullopt;
  }
  const soft::Env env(width, {});
  const auto of_nans = [&](const Allowed::Span& span) { return env.is_nan(span.least); };
  if (!std::ranges::all_of(allowed->spans_, of_nans)) return std::nullopt;
  Values values{.any_nan = !allowed->spans_.empty()};
  for (const u64 change : allowed->changes_) values.listed.push_back(x.value ^ change);
  return values;
}

Standing Leeway::standing(Marked due, unsigned width, u64 actual) const {
  const u64 change = due.value ^ actual;
  if (change == 0) return Standing::Allowed;
  if ((change & ~due.open) != 0) return Standing::Wrong;
  if (const auto first = only_marked_half(due, width)) {
    return standing(field(due, *first, width / 2), width / 2, field(actual, *first, width / 2));
  }
  const Allowed* const allowed = find(due, width);
  if (allowed == nullptr) return Standing::Unknown;
  const auto holds = [size = magnitude(actual, width)](const Allowed::Span& span) {
    return size >= span.least && size <= span.most;
  };
  if (allowed->detail_ == Allowed::Detail::AnyPattern || std::ranges::binary_search(allowed->changes_, change) ||
      std::ranges::any_of(allowed->spans_, holds)) {
    return Standing::Allowed;
  }
  return may_be_cut_out(due, width) || may_be_lookalike(due, width) ? Standing::Unknown : Standing::Wrong;
}

}  // namespace lockstep::interp
