// A format is first turned into a layout, in line, so that a constant one leaves only the accesses that it needs. The
// conversions are helpers that take the layout as data, and so are the same for every format.
#include "recompiler/translate/memory/formats.hpp"

#include <array>
#include <string_view>

#include "recompiler/faults.hpp"
#include "recompiler/translate/memory/addresses.hpp"
#include "recompiler/translate/memory/channels.hpp"

namespace lockstep::translate {
namespace {

using Dwords = std::array<Expr, 4>;

constexpr unsigned first_channel_selector = 4;
constexpr unsigned selector_one = 1;

// Formats with the same channels, whose numbers count on through the types.
struct Family {
  std::uint32_t first;
  std::array<std::uint32_t, 4> widths;
  NumberType first_type = NumberType::Unorm;
};

constexpr Family families[] = {
    {1, {8}},
    {7, {16}},
    {14, {8, 8}},
    {20, {32}, NumberType::Uint},
    {23, {16, 16}},
    {30, {11, 11, 10}},
    {37, {10, 11, 11}},
    {44, {2, 10, 10, 10}},
    {50, {10, 10, 10, 2}},
    {56, {8, 8, 8, 8}},
    {62, {32, 32}, NumberType::Uint},
    {65, {16, 16, 16, 16}},
    {72, {32, 32, 32}, NumberType::Uint},
    {75, {32, 32, 32, 32}, NumberType::Uint},
    {78, {}},
};

struct Layout {
  Expr widths;  // a byte for each channel
  Expr type;

  static Layout of(Expr format) {
    Layout layout{like(format, 0), like(format, 0)};
    Expr first = like(format, 0);  // the number that Unorm has or would have
    for (const Family& family : families) {
      const auto& w = family.widths;
      const Expr reached = uge(format, family.first);
      layout.widths = select(reached, w[0] | w[1] << 8 | w[2] << 16 | w[3] << 24, layout.widths);
      first = select(reached, family.first - static_cast<std::uint32_t>(family.first_type), first);
    }
    layout.type = format - first;
    return layout;
  }

  [[nodiscard]] Channel channel(Expr index) const { return {(widths >> (index * 8)) & 0xff, type}; }
  // The product adds up the widths, each byte holding those below it.
  [[nodiscard]] Expr first_bit(Expr index) const { return ((widths * 0x0101'0100) >> (index * 8)) & 0xff; }
  [[nodiscard]] Expr bits() const { return (widths * 0x0101'0101) >> 24; }

  // With channels like the first in place of missing ones, up to this many.
  [[nodiscard]] Layout padded(unsigned count) const {
    Expr all = widths;
    for (unsigned at = 8; at < 8 * count; at += 8)
      all = all | select(eq(field(widths, at, 8), 0), (widths & 0xff) << at, 0);
    return {all, type};
  }

  // For MTBUF: the channels in order, then zeros.
  [[nodiscard]] Expr own_selectors() const {
    Expr selectors = like(widths, 0);
    for (unsigned index = 0; index < 4; ++index) {
      const Expr selector = like(widths, (first_channel_selector + index) << (3 * index));
      selectors = selectors | select(ne(field(widths, 8 * index, 8), 0), selector, 0);
    }
    return selectors;
  }
};

// An element is a byte, a short or up to four dwords, and aligned. Calls `access(place, bytes, dword)` for each
// piece that it may have.
void for_each_piece(const Location& start, Expr dword_step, const Layout& layout, auto access) {
  const Expr bits = layout.bits();
  access(start.only_if(eq(bits, 8)), 1, 0);
  access(Location{start.address & ~1ULL, start.enabled & eq(bits, 16)}, 2, 0);
  for (unsigned index = 0; index < 4; ++index) {
    const Expr address = (start.address + zero_extend(dword_step * index)) & ~3ULL;
    access(Location{address, start.enabled & ugt(bits, 32 * index + 16)}, 4, index);
  }
}

Expr component_of(const Layout& layout, Expr selector, Expr in_range, std::span<const Expr> element,
                  ComponentForm form) {
  const Expr index = selector & 3;
  const Channel channel = layout.channel(index);
  const Expr first_bit = layout.first_bit(index);
  Expr dword = element[0];
  for (unsigned at = 1; at < element.size(); ++at) dword = select(uge(first_bit, 32 * at), element[at], dword);

  const Expr one = component_one(channel, form);
  const Expr value = select(eq(channel.width, 0), select(eq(index, 3), one, 0),
                            decode_channel(channel, dword >> (first_bit & 31), form));
  const Expr selected =
      select(eq(selector, selector_one), one, select(uge(selector, first_channel_selector) & in_range, value, 0));
  return select(eq(layout.widths, 0), 0, selected);
}

// Each channel takes the first component whose selector names it.
Expr element_of(const Layout& layout, Expr selectors, std::span<const Expr> components, ComponentForm form) {
  const Expr zero = like(selectors, 0);
  Dwords element{zero, zero, zero, zero};
  for (unsigned index = 0; index < 4; ++index) {
    Expr source = zero;
    for (auto from = static_cast<unsigned>(components.size()); from-- > 0;) {
      source = select(eq(field(selectors, 3 * from, 3), first_channel_selector + index), components[from], source);
    }
    const Expr first_bit = layout.first_bit(like(zero, index));
    const Expr bits = encode_channel(layout.channel(like(zero, index)), source, form) << (first_bit & 31);
    for (unsigned at = 0; at <= index; ++at) element[at] = element[at] | select(eq(first_bit >> 5, at), bits, 0);
  }
  return make_quad(element[0], element[1], element[2], element[3]);
}

class FormattedAccess {
 public:
  FormattedAccess(Wave& wave, const rdna::Instruction& instruction, Fault fault)
      : wave_(wave),
        instruction_(instruction),
        mnemonic_(rdna::info(instruction.opcode).mnemonic),
        form_{mnemonic_.find("_d16_") != std::string_view::npos, fault},
        count_(static_cast<unsigned>(mnemonic_.size() - mnemonic_.rfind('_') - 1)),
        buffer_(wave, instruction.memory.base),
        start_(locate_in_buffer(wave, buffer_, instruction.memory, 1).front()) {
    const bool typed = rdna::info(instruction.opcode).format == rdna::Format::Mtbuf;
    layout_ = Layout::of(typed ? wave.builder().u32(instruction.memory.format) : buffer_.format());
    if (fault == Fault::FormatMissingComponents && mnemonic_.find("_load_") != std::string_view::npos)
      layout_ = layout_.padded(count_);
    selectors_ = typed ? layout_.own_selectors() : buffer_.selectors();
  }

  void load() {
    Dwords element;
    for_each_piece(start_, buffer_.dword_step(), layout_, [&](const Location& from, unsigned bytes, unsigned dword) {
      const Expr piece = load_bytes(from, bytes);
      element[dword] = element[dword].exists() ? element[dword] | piece : piece;
    });
    for (unsigned index = 0; index < count_; ++index) {
      Expr value = wave_.builder().call(form_.d16 ? "load_component_d16" : "load_component",
                                        {layout_.widths, layout_.type, field(selectors_, 3 * index, 3), start_.enabled,
                                         element[0], element[1], element[2], element[3]},
                                        [&](ir::Builder&, std::span<const Expr> p) {
                                          return component_of({p[0], p[1]}, p[2], p[3], p.subspan(4), form_);
                                        });
      if (form_.d16) value = insert_field(wave_.read(instruction_.dst, index / 2), value, half_offset(index), 16);
      wave_.write_lanes(instruction_.dst, form_.d16 ? index / 2 : index, value, wave_.active());
    }
  }

  void store() {
    const Operand data = instruction_.memory.data;
    Dwords components;
    components.fill(wave_.builder().u32(0));
    for (unsigned index = 0; index < count_; ++index) {
      components[index] =
          form_.d16 ? field(wave_.read(data, index / 2), half_offset(index), 16) : wave_.read(data, index);
    }
    const Expr element = wave_.builder().call(
        form_.d16 ? "store_element_d16" : "store_element",
        {layout_.widths, layout_.type, selectors_, components[0], components[1], components[2], components[3]},
        [&](ir::Builder&, std::span<const Expr> p) { return element_of({p[0], p[1]}, p[2], p.subspan(3), form_); });
    for_each_piece(start_, buffer_.dword_step(), layout_, [&](const Location& to, unsigned bytes, unsigned dword) {
      store_bytes(to, bytes, quad_part(element, dword), true);
    });
  }

 private:
  [[nodiscard]] unsigned half_offset(unsigned component) const {
    return mnemonic_.ends_with("_hi_x") || component % 2 == 1 ? 16 : 0;
  }

  Wave& wave_;
  const rdna::Instruction& instruction_;
  std::string_view mnemonic_;
  ComponentForm form_;
  unsigned count_;  // of components: the mnemonic ends in x, xy, xyz or xyzw
  Buffer buffer_;
  Location start_;
  Layout layout_;
  Expr selectors_;
};

}  // namespace

void lower_formatted(Wave& wave, const rdna::Instruction& instruction, const CompileOptions& options) {
  FormattedAccess access(wave, instruction, options.fault);
  if (rdna::info(instruction.opcode).result == rdna::OperandType::None) return access.store();
  access.load();
}

}  // namespace lockstep::translate
