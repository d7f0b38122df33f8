#pragma once

#include <functional>
#include <map>
#include <optional>
#include <unordered_set>
#include <vector>

#include "oracles/interpreter/deviations.hpp"
#include "oracles/interpreter/soft_float.hpp"

// Where a subject may deviate, the bits that could then differ are marked open, and travel as all open bits do. Marks
// alone are too coarse: one step from 1.0 opens 24 bits, and a NaN's payload bits also spell infinity. So the values
// that a result may really have are kept as well, under its bits and marks. Every copy of the result has the same
// ones, whichever lanes, registers and memories it went through. Results that share them get the union of their values.
namespace lockstep::interp {

// The values that one result may have.
class Allowed {
 public:
  Allowed(u64 due, unsigned width) : due_(due), width_(width), changes_{0} {}

  void add(u64 value);
  // And all between these two, which have one sign.
  void add_span(u64 nearer_zero, u64 further);
  // With the others that these Deviation bits allow for a float result: flushed, the other zero, any NaN.
  void add_float(const soft::Env& env, u64 value, unsigned kinds);
  // Any pattern of these bits is right.
  void add_patterns(u64 bits);
  // These bits may differ too, and nobody knows how.
  void lose_track(u64 bits);

  [[nodiscard]] Marked marked() const { return {due_, open_}; }

 private:
  friend class Leeway;
  enum class Detail : u8 { Listed, AnyPattern, Lost };
  struct Span {
    u64 least;  // without the sign bit
    u64 most;
    bool operator==(const Span&) const = default;
  };

  void merge(const Allowed& other);
  [[nodiscard]] Allowed part(unsigned first, unsigned width, u64 kept = all_ones) const;

  u64 due_;
  unsigned width_;
  u64 open_ = 0;
  Detail detail_ = Detail::Listed;
  std::vector<u64> changes_;  // sorted; each value XOR the due one, so they hold for its negation too
  std::vector<Span> spans_;
};

// From better to worse.
enum class Standing : u8 { Allowed, Unknown, Wrong };

// The deviations of one run, and what they have allowed so far.
class Leeway {
 public:
  explicit Leeway(const Deviations& deviations) : deviations_(&deviations) {}

  [[nodiscard]] unsigned kinds(rdna::Opcode opcode) const { return deviations_->of(opcode); }

  // Gives the open bits of the result.
  u64 note(const Allowed& allowed);
  // For a result of which it is only known that any pattern of its open bits is right, or not even that.
  void note_patterns(Marked x, unsigned width);
  void note_lost(Marked x, unsigned width);
  void note_joined(Marked word);
  // For a word that `move` made of a result by dropping, shifting and repeating its bits.
  void note_moved(Marked result, unsigned width, Marked word, const std::function<u64(u64)>& move);

  struct Values {
    std::vector<u64> listed;
    bool any_nan = false;  // besides those
  };
  // Nothing if they are too many, or unknown.
  [[nodiscard]] std::optional<Values> values_of(Marked x, unsigned width) const;
  [[nodiscard]] Standing standing(Marked due, unsigned width, u64 actual) const;

 private:
  struct Key {
    u64 magnitude;
    u64 open;
    unsigned width;
    auto operator<=>(const Key&) const = default;
  };

  void keep_with_parts(const Allowed& allowed);
  void keep(const Allowed& allowed);
  void note_wholly_open(Marked x, unsigned width);
  [[nodiscard]] bool may_be_lookalike(Marked x, unsigned width) const;
  [[nodiscard]] std::optional<unsigned> only_marked_half(Marked x, unsigned width) const;
  [[nodiscard]] const Allowed* find(Marked x, unsigned width) const;

  const Deviations* deviations_;
  std::map<Key, Allowed> results_;
  std::unordered_set<u64> wholly_open_;  // halves and words of results, each with a bit set above it
  std::size_t kept_bytes_ = 0;
};

}  // namespace lockstep::interp
