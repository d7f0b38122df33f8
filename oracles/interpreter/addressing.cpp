#include "oracles/interpreter/addressing.hpp"

#include <algorithm>

#include "oracles/interpreter/leeway.hpp"

namespace lockstep::interp {
namespace {

using rdna::Format;

u64 scalar_word(const Wave& wave, Operand source) { return known(wave.scalar(source, OperandType::B32), address_role); }

}  // namespace

u64 descriptor_word(const Wave& wave, Operand first, unsigned index) {
  return known(wave.scalar(static_cast<Operand>(first + index), OperandType::B32), "the descriptor");
}

BufferDescriptor read_buffer_descriptor(const Wave& wave, Operand first) {
  const u64 second = descriptor_word(wave, first, 1);
  return {.base = descriptor_word(wave, first, 0) | field(second, 0, 16) << 32,
          .stride = field(second, 16, 14),
          .records = descriptor_word(wave, first, 2),
          .swizzled = bit(second, 31)};
}

Target global_target(Dispatch& dispatch, u64 address) {
  const Dispatch::Place place = dispatch.locate(address);
  return {place.memory, place.offset, address};
}

void write(Dispatch& dispatch, const Target& target, unsigned bytes, Marked x, WriteKind kind, const Writer& writer) {
  if (target.memory == nullptr) return;
  target.memory->write(target.offset, bytes, x, kind);
  if (target.memory == &dispatch.lds) return;
  ++dispatch.progress.stored_words;
  if (dispatch.options.watch == (target.address & ~u64{3})) dispatch.progress.watched_writer = writer;
}

u64 lds_address_in_m0(const Wave& wave, const Step&, unsigned) {
  return known(field(wave.scalar(rdna::operand::m0, OperandType::B32), 0, 16), address_role);
}

Addresses::Addresses(Dispatch& dispatch, const Wave& wave, const Step& step, LdsRule rule)
    : dispatch_(dispatch),
      writer_{dispatch.progress.group, wave.index, 0, step.index},
      lanes_(wave.active_lanes()),
      may_align_down_(dispatch.leeway != nullptr && (dispatch.leeway->kinds(step.opcode) & Unpinned) != 0) {
  if (step.memory.gds) refuse("GDS");
  if (step.memory.lds) refuse("a transfer between memory and LDS");
  if (step.memory.tfe) refuse("TFE");
  if (lanes_ == 0) return;
  const Format format = step.info->format;
  if (format == Format::Mubuf || format == Format::Mtbuf) {
    read_buffer(wave, step);
  } else if (format == Format::Scratch) {
    read_scratch(wave, step);
  } else if (format == Format::Ds) {
    lds_lanes_ = lanes_;
    const Vgpr& addresses = wave.vgpr(step.memory.address);
    for (const unsigned lane : SetBits{lanes_}) {
      offsets_[lane] = rule != nullptr ? rule(wave, step, lane) : known(addresses[lane], address_role);
    }
  } else {
    read_global(wave, step);
    if (format == Format::Flat) choose_apertures(wave, step);
  }
}

void Addresses::read_global(const Wave& wave, const Step& step) {
  const rdna::MemoryFields& fields = step.memory;
  const bool has_base = fields.base != rdna::operand::null;
  if (step.info->format == Format::Flat && (has_base || bit(fields.offset, 11))) {
    refuse("a base or negative offset on FLAT");
  }
  const u64 base = known(wave.scalar(fields.base, OperandType::B64), address_role) +
                   static_cast<u64>(sign_extend(fields.offset, 12));
  const Vgpr& low = wave.vgpr(fields.address);
  for (const unsigned lane : SetBits{lanes_}) offsets_[lane] = base + known(low[lane], address_role);
  if (has_base) return;
  const Vgpr& high = wave.vgpr(fields.address, 1);
  for (const unsigned lane : SetBits{lanes_}) offsets_[lane] += known(high[lane], address_role) << 32;
}

void Addresses::read_scratch(const Wave& wave, const Step& step) {
  const rdna::MemoryFields& fields = step.memory;
  if (fields.base == rdna::operand::exec_hi) refuse("a scratch access with no address register");
  for (const unsigned lane : SetBits{lanes_}) {
    const u64 base = fields.base != rdna::operand::null ? scalar_word(wave, fields.base)
                                                        : known(wave.vgpr(fields.address)[lane], address_role);
    offsets_[lane] = base + static_cast<u64>(sign_extend(fields.offset, 12));
  }
  use_scratch(wave, lanes_);
}

void Addresses::choose_apertures(const Wave& wave, const Step& step) {
  const Vgpr& high = wave.vgpr(step.memory.address, 1);
  u64 scratch_lanes = 0;
  for (const unsigned lane : SetBits{lanes_}) {
    lds_lanes_ |= u64{high.value[lane] == shared_aperture >> 32} << lane;
    scratch_lanes |= u64{high.value[lane] == private_aperture >> 32} << lane;
  }
  if (scratch_lanes != 0) use_scratch(wave, scratch_lanes);
}

void Addresses::use_scratch(const Wave& wave, u64 lanes) {
  is_scratch_ = true;
  buffer_lanes_ = lanes;
  buffer_ = {.base = known(wave.flat_scratch, "FLAT_SCRATCH"), .records = 1, .swizzled = true};
  index_stride_ = wave.size;
  for (const unsigned lane : SetBits{lanes}) indices_[lane] = lane;
}

void Addresses::read_buffer(const Wave& wave, const Step& step) {
  const rdna::MemoryFields& fields = step.memory;
  buffer_lanes_ = lanes_;
  buffer_ = read_buffer_descriptor(wave, fields.base);
  const u64 last_word = descriptor_word(wave, fields.base, 3);
  if (field(last_word, 30, 2) != 0) refuse("a descriptor that is not a buffer's");
  bounds_mode_ = static_cast<BoundsMode>(field(last_word, 28, 2));
  index_stride_ = 8U << field(last_word, 21, 2);
  const bool adds_lane = bit(last_word, 23);
  // The scalar offset moves the buffer. In raw mode alone it also shortens it (manual, buffer resource descriptor).
  const u64 scalar_offset = scalar_word(wave, fields.soffset);
  buffer_.base += scalar_offset;
  if (bounds_mode_ == BoundsMode::Raw) buffer_.records -= std::min(scalar_offset, buffer_.records);
  for (const unsigned lane : SetBits{lanes_}) {
    offsets_[lane] = fields.offset;
    if (adds_lane) indices_[lane] = lane;
    if (fields.idxen) indices_[lane] += static_cast<u32>(known(wave.vgpr(fields.address)[lane], address_role));
    if (fields.offen) offsets_[lane] += known(wave.vgpr(fields.address, fields.idxen ? 1 : 0)[lane], address_role);
  }
}

u64 Addresses::offset(unsigned lane, u64 displacement) const { return (offsets_[lane] + displacement) & low_mask(32); }

u64 Addresses::position(unsigned lane, u64 at) const {
  const u64 index = indices_[lane];
  if (!buffer_.swizzled) return index * buffer_.stride + at;
  const u64 in_row = index & (index_stride_ - 1);
  return (index - in_row) * buffer_.stride + at / 4 * 4 * index_stride_ + in_row * 4 + at % 4;
}

u64 Addresses::address(unsigned lane, u64 displacement) const {
  if (bit(buffer_lanes_, lane)) return buffer_.base + position(lane, offset(lane, displacement));
  return bit(lds_lanes_, lane) ? offset(lane, displacement) : offsets_[lane] + displacement;
}

Target Addresses::target(unsigned lane, u64 where) const {
  if (!bit(lds_lanes_, lane)) return global_target(dispatch_, where);
  return where < dispatch_.shader.launch.lds_bytes ? Target{&dispatch_.lds, where, where} : Target{};
}

Fit Addresses::fit(unsigned lane, u64 displacement, unsigned bytes) const {
  if (bit(buffer_lanes_, lane)) {
    const u64 at = offset(lane, displacement);
    const Fit fits = buffer_fit(lane, at, bytes);
    // No source says whether its last bytes lie at offset 0 or past 4 GiB.
    if (fits != Fit::Outside && at + bytes > u64{1} << 32) refuse("an access within which the offset wraps");
    return fits;
  }
  if (!bit(lds_lanes_, lane)) return Fit::Inside;
  const u64 size = dispatch_.shader.launch.lds_bytes;
  const u64 first = offset(lane, displacement);
  // Addresses wrap, so a piece can also straddle the start of LDS.
  return first >= size && offset(lane, displacement + bytes - 1) < size ? Fit::Straddling
                                                                        : fit_below(size, first, bytes);
}

Fit Addresses::buffer_fit(unsigned lane, u64 at, unsigned bytes) const {
  if (bounds_mode_ == BoundsMode::Raw) {
    if (!buffer_.swizzled) return fit_below(buffer_.records, at, bytes);
    if (position(lane, at) >= buffer_.records) return Fit::Outside;
    return position(lane, at + bytes - 1) >= buffer_.records ? Fit::Straddling : Fit::Inside;
  }
  if ((bounds_mode_ == BoundsMode::EmptyOnly ? 0 : indices_[lane]) >= buffer_.records) return Fit::Outside;
  return bounds_mode_ == BoundsMode::IndexAndOffset ? fit_below(buffer_.stride, at, bytes) : Fit::Inside;
}

// A swizzle tears a piece whose offset is misaligned, even where a misaligned base makes up for it.
bool Addresses::is_aligned(unsigned lane, u64 displacement, unsigned bytes) const {
  const u64 swizzled_offset = buffer_.swizzled ? offsets_[lane] + displacement : 0;
  return ((address(lane, displacement) | swizzled_offset) & (bytes - 1)) == 0;
}

Cell Addresses::cell(unsigned lane, u64 displacement, unsigned bytes) const {
  if (bit(buffer_lanes_, lane) && buffer_.swizzled) {
    if (is_scratch_) refuse("an atomic on scratch memory");
    if (bytes == 8) refuse("a 64-bit atomic on a swizzled buffer");
  }
  Cell found{fit(lane, displacement, bytes)};
  if (found.fit == Fit::Outside) return found;
  if (!is_aligned(lane, displacement, bytes)) refuse("a misaligned atomic");
  for (u64 i = 0; i < bytes / 4; ++i) found.words[i] = target(lane, address(lane, displacement) + i * 4);
  return found;
}

[[gnu::noinline]] u64 Addresses::open_if_aligned_down(unsigned lane, u64 displacement, unsigned bytes,
                                                      Marked loaded) const {
  const Target source = target(lane, address(lane, displacement) / bytes * bytes);
  const Marked other = source.memory->read(source.offset, bytes);
  loaded.open |= other.open | (other.value ^ loaded.value);
  dispatch_.leeway->note_lost(loaded, 32);
  return loaded.open;
}

[[gnu::noinline]] void Addresses::open_bytes_before(unsigned lane, u64 displacement, unsigned bytes) const {
  const u64 start = address(lane, displacement);
  for (u64 at = start / bytes * bytes; at < start; ++at) {
    const Target place = target(lane, at);
    if (place.memory == nullptr) continue;
    write(dispatch_, place, 1, {place.memory->read(place.offset, 1).value, 0xff}, {},
          {writer_.group, writer_.wave, lane, writer_.instruction});
  }
}

[[gnu::flatten]] Marked Addresses::load(unsigned lane, u64 displacement, unsigned bytes) const {
  const Fit fits = fit(lane, displacement, bytes);
  if (fits != Fit::Inside) return {0, fits == Fit::Straddling ? low_mask(bytes * 8) : 0};
  const auto read = [&](u64 after, unsigned count) {
    const Target source = target(lane, address(lane, displacement + after));
    return source.memory->read(source.offset, count);
  };
  if (is_aligned(lane, displacement, bytes)) return read(0, bytes);
  Marked whole;
  for (unsigned i = 0; i < bytes; ++i) whole = with_field(whole, i * 8, read(i, 1));
  if (may_align_down_) whole.open = open_if_aligned_down(lane, displacement, bytes, whole);
  return whole;
}

[[gnu::flatten]] void Addresses::store(unsigned lane, u64 displacement, unsigned bytes, Marked x) const {
  const Fit fits = fit(lane, displacement, bytes);
  if (fits == Fit::Straddling) x.open = all_ones;
  if (fits != Fit::Outside) store_unchecked(lane, displacement, bytes, x);
}

[[gnu::flatten]] void Addresses::store_unchecked(unsigned lane, u64 displacement, unsigned bytes, Marked x) const {
  const auto put = [&](u64 after, unsigned count, Marked part) {
    write(dispatch_, target(lane, address(lane, displacement + after)), count, part, {},
          {writer_.group, writer_.wave, lane, writer_.instruction});
  };
  if (is_aligned(lane, displacement, bytes)) return put(0, bytes, x);
  if (may_align_down_) {
    open_bytes_before(lane, displacement, bytes);
    x.open = all_ones;
  }
  for (unsigned i = 0; i < bytes; ++i) put(i, 1, field(x, i * 8, 8));
}

}  // namespace lockstep::interp
