// The formatted loads and stores of MUBUF and MTBUF.
#include <algorithm>

#include "oracles/interpreter/addressing.hpp"
#include "oracles/interpreter/buffer_format.hpp"

namespace lockstep::interp {
namespace {

constexpr u64 work_per_element = 16 * work_per_access;

// How the components lie in the registers. A variant is an index into this table.
struct Packing {
  std::string_view name;
  unsigned components;
  unsigned width = 32;
  unsigned first_bit = 0;

  [[nodiscard]] unsigned word(unsigned component) const { return component * width / 32; }
  [[nodiscard]] unsigned shift(unsigned component) const { return first_bit + component * width % 32; }
};

constexpr std::array<Packing, 9> packings{{
    {"x", 1},
    {"xy", 2},
    {"xyz", 3},
    {"xyzw", 4},
    {"d16_x", 1, 16},
    {"d16_xy", 2, 16},
    {"d16_xyz", 3, 16},
    {"d16_xyzw", 4, 16},
    {"d16_hi_x", 1, 16, 16},
}};

constexpr unsigned select_zero = 0;
constexpr unsigned select_one = 1;
constexpr unsigned select_x = 4;

using Element = std::array<Marked, 4>;  // its dwords; no channel lies in two

// One instruction's view of its buffer.
class TypedBuffer {
 public:
  TypedBuffer(const Addresses& addresses, const Wave& wave, const Step& step, Leeway* leeway)
      : addresses_(addresses),
        leeway_(leeway),
        kinds_(leeway != nullptr ? leeway->kinds(step.opcode) : 0),
        packing_(packings[step.semantics->variant]) {
    const bool typed = step.info->format == rdna::Format::Mtbuf;
    const u64 last_word = descriptor_word(wave, step.memory.base, 3);
    const auto number = static_cast<unsigned>(typed ? step.memory.format : field(last_word, 12, 7));
    if (number > last_buffer_format) refuse("this buffer format");
    format_ = buffer_format(number);
    if (number == 0) return;
    for (unsigned i = 0; i < packing_.components; ++i) {
      const unsigned identity = format_.bits[i] != 0 ? select_x + i : select_zero;
      selectors_[i] = typed ? identity : static_cast<unsigned>(field(last_word, i * 3, 3));
      if (selectors_[i] > select_one && selectors_[i] < select_x) refuse("a reserved dst_sel");
    }
  }

  void load(Wave& wave, Operand destination, unsigned lane) const {
    const Fit fit = checked_fit(lane);
    Element element;
    for (unsigned at = 0; fit == Fit::Inside && at < format_.bytes(); at += 4) {
      element[at / 4] = addresses_.load(lane, at, piece_bytes());
    }
    for (unsigned i = 0; i < packing_.components; ++i) {
      const unsigned shift = packing_.shift(i);
      wave.writable_vgpr(destination, packing_.word(i))
          .set(lane, with_field({}, shift, component(element, fit, selectors_[i])),
               static_cast<u32>(low_mask(packing_.width) << shift));
    }
  }

  void store(const Wave& wave, Operand data, unsigned lane) const {
    const Fit fit = checked_fit(lane);
    if (fit == Fit::Outside) return;
    Element element;
    u64 open_sources = 0;
    for (unsigned index = 0; index < 4 && format_.bits[index] != 0; ++index) {
      const auto i = static_cast<unsigned>(std::ranges::find(selectors_, select_x + index) - selectors_.begin());
      if (i == selectors_.size()) continue;
      const Channel channel = format_.channel(index);
      const Marked x = field(wave.vgpr(data, packing_.word(i))[lane], packing_.shift(i), packing_.width);
      const unsigned first = format_.first_bit(index);
      element[first / 32] = with_field(element[first / 32], first % 32, encoded(channel, x));
      open_sources |= x.open;
    }
    for (unsigned at = 0; at < format_.bytes(); at += 4) {
      if (leeway_ != nullptr) note(element[at / 4], open_sources != 0);
      if (fit == Fit::Straddling) element[at / 4].open = all_ones;
      addresses_.store_unchecked(lane, at, piece_bytes(), element[at / 4]);
    }
  }

 private:
  [[nodiscard]] unsigned piece_bytes() const { return std::min(format_.bytes(), 4U); }

  [[nodiscard]] Fit checked_fit(unsigned lane) const {
    const Fit fit = format_.bytes() == 0 ? Fit::Outside : addresses_.fit(lane, 0, format_.bytes());
    if (fit != Fit::Outside && !addresses_.is_aligned(lane, 0, piece_bytes())) refuse("a misaligned element");
    return fit;
  }

  [[nodiscard]] Marked component(const Element& element, Fit fit, unsigned selector) const {
    const u64 one = format_.channel(0).is_integer() ? 1 : packing_.width == 32 ? 0x3f800000 : 0x3c00;
    if (selector == select_one) return {one};
    if (selector == select_zero || fit == Fit::Outside) return {};
    if (fit == Fit::Straddling) return {0, all_ones};
    const unsigned index = selector - select_x;
    const Channel channel = format_.channel(index);
    if (channel.bits == 0) return {index == 3 ? one : 0};
    const unsigned first = format_.first_bit(index);
    const Marked stored = field(element[first / 32], first % 32, channel.bits);
    const u64 value = decode_channel(channel, stored.value, packing_.width);
    if (stored.open != 0) return {value, all_ones};
    return {value, kinds_ != 0 ? leeway_in_decoding(*leeway_, kinds_, channel, stored.value, packing_.width) : 0};
  }

  void note(Marked piece, bool from_open_bits) const {
    const unsigned width = piece_bytes() == 4 ? 32 : 16;
    from_open_bits ? leeway_->note_lost(piece, width) : leeway_->note_patterns(piece, width);
  }

  [[nodiscard]] Marked encoded(Channel channel, Marked x) const {
    const u64 value = encode_channel(channel, x.value, packing_.width);
    if (x.open != 0) return {value, low_mask(channel.bits)};
    return {value, kinds_ != 0 ? leeway_in_encoding(kinds_, channel, x.value, packing_.width) : 0};
  }

  const Addresses& addresses_;
  Leeway* leeway_;
  unsigned kinds_;  // of deviation
  const Packing& packing_;
  BufferFormat format_;
  std::array<unsigned, 4> selectors_{};  // select_zero past the instruction's components
};

void load_elements(Dispatch& dispatch, Wave& wave, const Step& step) {
  const Addresses addresses(dispatch, wave, step);
  if (addresses.lanes() == 0) return;
  dispatch.progress.work += work_per_element * wave.size;
  const TypedBuffer buffer(addresses, wave, step, dispatch.leeway);
  for (const unsigned lane : SetBits{addresses.lanes()}) buffer.load(wave, step.dst, lane);
}

void store_elements(Dispatch& dispatch, Wave& wave, const Step& step) {
  const Addresses addresses(dispatch, wave, step);
  if (addresses.lanes() == 0) return;
  dispatch.progress.work += work_per_element * wave.size;
  ++dispatch.clock.instruction;
  const TypedBuffer buffer(addresses, wave, step, dispatch.leeway);
  for (const unsigned lane : SetBits{addresses.lanes()}) buffer.store(wave, step.memory.data, lane);
}

}  // namespace

void add_format_opcodes(SemanticsTable& table) {
  for (unsigned i = 0; i < packings.size(); ++i) {
    for (const std::string_view kind : {"buffer", "tbuffer"}) {
      table.add_if_listed(fmt::format("{}_load_format_{}", kind, packings[i].name), load_elements, i);
      table.add_if_listed(fmt::format("{}_store_format_{}", kind, packings[i].name), store_elements, i);
    }
  }
}

}  // namespace lockstep::interp
