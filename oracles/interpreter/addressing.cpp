#include "oracles/interpreter/addressing.hpp"

namespace lockstep::interp {
namespace {

using rdna::Format;

constexpr const char* address_role = "the address";

u64 descriptor_word(const Wave& wave, Operand first, unsigned index) {
  return known(wave.scalar(static_cast<Operand>(first + index), OperandType::B32), "the buffer descriptor");
}

void check_aligned(u64 address, unsigned bytes) {
  if ((address & (bytes - 1)) != 0) refuse("a misaligned access");
}

// OOB_SELECT
enum BoundsMode : u8 { IndexAndOffset, IndexOnly, EmptyOnly, Raw };

}  // namespace

BufferDescriptor read_buffer_descriptor(const Wave& wave, Operand first) {
  const u64 second = descriptor_word(wave, first, 1);
  return {.base = descriptor_word(wave, first, 0) | field(second, 0, 16) << 32,
          .stride = field(second, 16, 14),
          .records = descriptor_word(wave, first, 2),
          .swizzled = bit(second, 31)};
}

Target global_target(Dispatch& dispatch, u64 address, unsigned bytes) {
  check_aligned(address, bytes);
  const Dispatch::Place place = dispatch.locate(address);
  return {place.memory, place.offset, address};
}

Addresses::Addresses(Dispatch& dispatch, const Wave& wave, const Step& step)
    : dispatch_(dispatch), format_(step.info->format), lanes_(wave.active_lanes()) {
  if (step.memory.gds) refuse("GDS");
  if (step.memory.lds) refuse("a transfer between memory and LDS");
  if (step.memory.tfe) refuse("TFE");
  if (lanes_ == 0) return;
  if (format_ == Format::Mubuf) {
    read_buffer(wave, step);
  } else if (format_ == Format::Ds) {
    const Vgpr& addresses = wave.vgpr(step.memory.address);
    for (const unsigned lane : SetBits{lanes_}) offsets_[lane] = known(addresses[lane], address_role);
  } else {
    read_global(wave, step);
  }
}

void Addresses::read_global(const Wave& wave, const Step& step) {
  const rdna::MemoryFields& fields = step.memory;
  const bool has_base = fields.base != rdna::operand::null;
  if (format_ == Format::Flat && (has_base || bit(fields.offset, 11))) refuse("a base or negative offset on FLAT");
  const u64 base = known(wave.scalar(fields.base, OperandType::B64), address_role) +
                   static_cast<u64>(sign_extend(fields.offset, 12));
  const Vgpr& low = wave.vgpr(fields.address);
  for (const unsigned lane : SetBits{lanes_}) offsets_[lane] = base + known(low[lane], address_role);
  if (has_base) return;
  const Vgpr& high = wave.vgpr(fields.address, 1);
  for (const unsigned lane : SetBits{lanes_}) offsets_[lane] += known(high[lane], address_role) << 32;
}

void Addresses::read_buffer(const Wave& wave, const Step& step) {
  const rdna::MemoryFields& fields = step.memory;
  buffer_ = read_buffer_descriptor(wave, fields.base);
  const u64 last_word = descriptor_word(wave, fields.base, 3);
  if (buffer_.swizzled) refuse("a swizzled buffer");
  if (bit(last_word, 23)) refuse("a buffer with ADD_TID_ENABLE");
  if (field(last_word, 30, 2) != 0) refuse("a descriptor that is not a buffer's");
  bounds_mode_ = field(last_word, 28, 2);
  // The scalar offset moves the buffer. In raw mode alone it also shortens it (manual, buffer resource descriptor).
  const u64 scalar_offset = known(wave.scalar(fields.soffset, OperandType::B32), address_role);
  buffer_.base += scalar_offset;
  if (bounds_mode_ == Raw) buffer_.records = buffer_.records > scalar_offset ? buffer_.records - scalar_offset : 0;
  for (const unsigned lane : SetBits{lanes_}) {
    offsets_[lane] = fields.offset;
    if (fields.idxen) indices_[lane] = static_cast<u32>(known(wave.vgpr(fields.address)[lane], address_role));
    if (fields.offen) offsets_[lane] += known(wave.vgpr(fields.address, fields.idxen ? 1 : 0)[lane], address_role);
  }
}

Target Addresses::target(unsigned lane, u64 displacement, unsigned bytes) const {
  const u64 offset = offsets_[lane] + displacement;
  if (format_ == Format::Ds) return lds_target(offset & low_mask(32), bytes);
  if (format_ == Format::Mubuf) return buffer_target(lane, offset & low_mask(32), bytes);
  return global_target(dispatch_, offset, bytes);
}

Target Addresses::buffer_target(unsigned lane, u64 offset, unsigned bytes) const {
  const u64 index = indices_[lane];
  const u64 limit = bounds_mode_ == Raw ? buffer_.records : bounds_mode_ == IndexAndOffset ? buffer_.stride : all_ones;
  if (buffer_.records == 0 || offset >= limit) return {};
  if (bounds_mode_ <= IndexOnly && index >= buffer_.records) return {};
  Target target = global_target(dispatch_, buffer_.base + index * buffer_.stride + offset, bytes);
  target.doubtful = offset + bytes > limit;
  return target;
}

Target Addresses::lds_target(u64 offset, unsigned bytes) const {
  check_aligned(offset, bytes);
  const u32 size = dispatch_.shader.launch.lds_bytes;
  if (offset >= size) return {};
  return {&dispatch_.lds, offset, offset, offset + bytes > size};
}

}  // namespace lockstep::interp
