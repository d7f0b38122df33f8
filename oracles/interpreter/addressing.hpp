#pragma once

#include <array>

#include "oracles/interpreter/dispatch.hpp"
#include "oracles/interpreter/semantics.hpp"

// Where the accesses of a memory instruction land. docs/memory.md has the rules.
namespace lockstep::interp {

inline constexpr u64 work_per_access = 3;
inline constexpr const char* address_role = "the address";

u64 descriptor_word(const Wave& wave, Operand first, unsigned index);

struct BufferDescriptor {
  u64 base = 0;
  u64 stride = 0;
  u64 records = 0;
  bool swizzled = false;
};

// The first three words, which are all that a scalar access reads.
BufferDescriptor read_buffer_descriptor(const Wave& wave, Operand first);

// Outside its bounds an access reads zero and writes nothing. Across them, descriptions of the hardware disagree.
enum class Fit : u8 { Inside, Straddling, Outside };

constexpr Fit fit_below(u64 limit, u64 offset, unsigned bytes) {
  return offset >= limit ? Fit::Outside : offset + bytes > limit ? Fit::Straddling : Fit::Inside;
}

// A byte of memory. Past the end of LDS there is none.
struct Target {
  TrackedMemory* memory = nullptr;
  std::size_t offset = 0;
  u64 address = 0;
};

// Stops the run at an address that is not mapped.
Target global_target(Dispatch& dispatch, u64 address);
// Writes aligned bytes, and does the bookkeeping for Outcome.
void write(Dispatch& dispatch, const Target& target, unsigned bytes, Marked x, WriteKind kind, const Writer& writer);

// The one or two words that an atomic works on.
struct Cell {
  Fit fit = Fit::Outside;
  std::array<Target, 2> words;
};

// A lane's address in a DS instruction.
using LdsRule = u64 (*)(const Wave& wave, const Step& step, unsigned lane);
u64 lds_address_in_m0(const Wave& wave, const Step& step, unsigned lane);
// What read2, write2 and wrxchg2 add for the first or the second half of their data.
inline u64 pair_displacement(const Step& step, unsigned which, unsigned stride) {
  return field(step.memory.offset, which * 8, 8) * stride;
}

// The addresses of a vector memory instruction. All are read at once, before any register is written. The methods
// work on the bytes that lie `displacement` after a lane's address.
class Addresses {
 public:
  // Without a rule, DS addresses are those in the VGPR. The offset field of DS is left to the caller.
  Addresses(Dispatch& dispatch, const Wave& wave, const Step& step, LdsRule rule = nullptr);

  [[nodiscard]] u64 lanes() const { return lanes_; }
  [[nodiscard]] Fit fit(unsigned lane, u64 displacement, unsigned bytes) const;
  [[nodiscard]] bool is_aligned(unsigned lane, u64 displacement, unsigned bytes) const;
  [[nodiscard]] Cell cell(unsigned lane, u64 displacement, unsigned bytes) const;

  // One piece of 1, 2 or 4 bytes, with any alignment.
  [[nodiscard]] Marked load(unsigned lane, u64 displacement, unsigned bytes) const;
  void store(unsigned lane, u64 displacement, unsigned bytes, Marked x) const;
  // For an access that the caller has checked as a whole.
  void store_unchecked(unsigned lane, u64 displacement, unsigned bytes, Marked x) const;

 private:
  enum class BoundsMode : u8 { IndexAndOffset, IndexOnly, EmptyOnly, Raw };

  void read_global(const Wave& wave, const Step& step);
  void read_scratch(const Wave& wave, const Step& step);
  void read_buffer(const Wave& wave, const Step& step);
  void choose_apertures(const Wave& wave, const Step& step);
  void use_scratch(const Wave& wave, u64 lanes);
  [[nodiscard]] u64 offset(unsigned lane, u64 displacement) const;
  [[nodiscard]] u64 position(unsigned lane, u64 at) const;
  [[nodiscard]] u64 address(unsigned lane, u64 displacement) const;
  [[nodiscard]] Target target(unsigned lane, u64 where) const;
  [[nodiscard]] Fit buffer_fit(unsigned lane, u64 at, unsigned bytes) const;

  [[nodiscard]] u64 open_if_aligned_down(unsigned lane, u64 displacement, unsigned bytes, Marked loaded) const;
  void open_bytes_before(unsigned lane, u64 displacement, unsigned bytes) const;

  Dispatch& dispatch_;
  Writer writer_;
  u64 lanes_;
  bool may_align_down_;  // as hardware does in one of the modes of SH_MEM_CONFIG, which a case does not give
  // The other lanes go straight to global memory, and their offsets are whole addresses.
  u64 lds_lanes_ = 0;
  u64 buffer_lanes_ = 0;  // scratch counts as a swizzled buffer with no bounds, indexed by lane
  std::array<u64, max_lanes> offsets_{};
  std::array<u32, max_lanes> indices_{};
  BufferDescriptor buffer_;
  BoundsMode bounds_mode_ = BoundsMode::EmptyOnly;
  unsigned index_stride_ = 0;
  bool is_scratch_ = false;
};

}  // namespace lockstep::interp
