#pragma once

#include <array>
#include <memory>
#include <set>
#include <span>
#include <vector>

#include "oracles/interpreter/bits.hpp"

namespace lockstep::interp {

// Groups run one after another, and between two barriers (a phase) each wave of a group gets one turn. Turns are
// numbered from 1, so hardware leaves an earlier turn unordered with this one exactly when it lies in an earlier group
// or in this phase.
struct Clock {
  u32 turn = 0;
  u32 phase_start = 0;
  u32 group_start = 0;
  u32 instruction = 0;  // counts the instructions that write memory

  [[nodiscard]] bool in_earlier_group(u32 then) const { return then != 0 && then < group_start; }
  [[nodiscard]] bool earlier_in_phase(u32 then) const { return then >= phase_start && then != turn; }
  [[nodiscard]] bool unordered(u32 then) const { return in_earlier_group(then) || earlier_in_phase(then); }
};

// Unordered atomics of one kind leave the same word in any order, except for Ordered ones.
// clang-format off
enum class Update : u8 {
  Store, Ordered, Sum, And, Or, Xor, SignedMin, SignedMax, UnsignedMin, UnsignedMax, FloatMin, FloatMax,
};
// clang-format on

struct WriteKind {
  Update update = Update::Store;
  bool wide = false;  // half of a 64-bit atomic, whose other half depends on this word
  bool scalar_store = false;

  [[nodiscard]] bool matches(WriteKind other) const { return update == other.update && wide == other.wide; }
};

// A region or the LDS, with open bits and race detection. Accesses have 1, 2 or 4 bytes, and are aligned and in range.
//
// A read that races with a later write has already been answered when the race shows. Such bytes are remembered, and
// the caller runs the dispatch again; now every read of them is open. Marks never change values, so the second run
// makes the same accesses and finds no more. A 64-bit atomic that races in one word only is opened in the same way.
class TrackedMemory {
 public:
  // Bytes past `initial` start open. `initial` and `clock` outlive this object.
  TrackedMemory(std::span<const u8> initial, std::size_t size, const Clock& clock);

  Marked read(std::size_t offset, unsigned bytes);
  // The scalar cache reliably sees only the stores that pass through it.
  Marked read_through_scalar_cache(std::size_t offset);
  // The word that an atomic works on. It is not a read: only an atomic that returns the word can tell the order.
  Marked current_word(std::size_t offset);
  void write(std::size_t offset, unsigned bytes, Marked x, WriteKind kind);

  [[nodiscard]] bool answered_a_racing_read() const { return !racing_bytes_.empty() || !torn_words_.empty(); }
  // Whether accesses were unordered that are not all atomic, even if no result depends on their order.
  [[nodiscard]] bool raced() const { return raced_; }
  [[nodiscard]] bool read_open_bits() const { return read_open_bits_; }
  // Back to the initial contents, keeping only the bytes known to race.
  void reset();
  void copy_out(std::span<u8> bytes, std::span<u32> open) const;

 private:
  static constexpr std::size_t page_words = 64;
  static constexpr std::size_t page_bytes = page_words * 4;

  // Writes that may be unordered with a later one: the turn of the first, and their kind (Ordered if they differ).
  struct Writes {
    u32 first = 0;
    WriteKind kind;
    bool any_store = false;  // one of them was not atomic

    void note(u32 turn, WriteKind next);
  };
  struct History {
    Writes in_dispatch;
    Writes in_phase;
    u32 last_instruction = 0;
    u32 reader = 0;  // of all readers, one that stays unordered longest

    [[nodiscard]] bool is_blank() const { return in_dispatch.first == 0 && reader == 0; }
  };
  struct Page {
    std::array<u32, page_words> value{};
    std::array<u32, page_words> open{};
    unsigned unit_shift = 2;  // one history for each word, until a narrower access makes it one for each byte
    std::vector<History> histories = std::vector<History>(page_words);

    History& history(std::size_t offset) { return histories[offset % page_bytes >> unit_shift]; }
  };

  Page& page_for(std::size_t offset, unsigned bytes);
  [[gnu::noinline]] Page& prepare_page(std::size_t offset, unsigned bytes);
  bool read_races(History& history);
  [[nodiscard]] std::unique_ptr<Page> load_page(std::size_t start) const;
  void write_unit(Page& page, std::size_t offset, Marked word, WriteKind kind);

  std::span<const u8> initial_;
  std::size_t size_;
  const Clock* clock_;
  std::vector<std::unique_ptr<Page>> pages_;  // made on first touch
  std::vector<bool> racing_bytes_;            // empty until there is one
  std::set<std::size_t> torn_words_;          // where a 64-bit atomic races with another kind of write
  bool raced_ = false;
  bool read_open_bits_ = false;
};

}  // namespace lockstep::interp
