#include "recompiler/translate/memory/addresses.hpp"

#include <algorithm>

#include "recompiler/faults.hpp"

namespace lockstep::translate {
namespace {

namespace operand = rdna::operand;
using ir::Op;
using rdna::Format;
using rdna::Opcode;

constexpr unsigned memory_bases_register = 15;
constexpr unsigned flat_scratch_register = 20;  // HW_REG_FLAT_SCR_LO; _HI follows
// Its halves are the IR variables with these two operand numbers, which name nothing in the hardware.
constexpr unsigned flat_scratch_variable = 209;

Expr flat_scratch_half(ir::Builder& builder, unsigned half) {
  return builder.emit(Op::GetVariable, ir::Type::U32, {}, flat_scratch_variable + half);
}

void append_run(Locations& locations, Extent extent, Expr base, std::int64_t offset, Expr enabled) {
  for (std::int64_t index = 0; index < extent.dwords(); ++index) {
    locations.push_back({displaced(base, offset + index * 4), enabled});
  }
}

Locations locate_in_lds(Wave& wave, const rdna::Instruction& instruction, Extent extent) {
  const rdna::MemoryFields& memory = instruction.memory;
  if (instruction.opcode == Opcode::ds_read_addtid_b32 || instruction.opcode == Opcode::ds_write_addtid_b32) {
    return {{lds_address_from_m0(wave, memory) + wave.lane() * 4, wave.active()}};
  }
  const Expr base = wave.read(memory.address);
  const std::int64_t step = extent.pair_step;
  Locations locations;
  append_run(locations, extent, base, step == 0 ? memory.offset : (memory.offset & 0xff) * step, wave.active());
  if (step != 0) append_run(locations, extent, base, (memory.offset >> 8) * step, wave.active());
  return locations;
}

Locations locate_global(Wave& wave, const rdna::MemoryFields& memory, Extent extent) {
  Expr base;
  if (memory.base == operand::null) {
    base = wave.read_pair(memory.address);
  } else {
    base = wave.read_pair(memory.base);
    base = base + zero_extend(wave.read(memory.address));
  }
  Locations locations;
  append_run(locations, extent, base, signed_offset(memory.offset, 12), wave.active());
  return locations;
}

// The lanes of a wave are interleaved, a dword at a time.
Locations locate_in_scratch(Wave& wave, Expr offset, Extent extent) {
  ir::Builder& builder = wave.builder();
  const Expr low_half = flat_scratch_half(builder, 0);
  const Expr base = pack(low_half, flat_scratch_half(builder, 1)) + zero_extend(wave.lane() * 4 + (offset & 3));
  Locations locations;
  for (std::int64_t index = 0; index < extent.dwords(); ++index) {
    const Expr row = zero_extend(displaced(offset, index * 4) & ~3U) * wave.size();
    locations.push_back({base + row, wave.active(), builder.u32(4 * wave.size())});
  }
  return locations;
}

// The high register alone, before the offset is added, chooses the aperture.
std::vector<Locations> locate_flat(Wave& wave, const rdna::MemoryFields& memory, Extent extent, const Launch& launch) {
  if (memory.base != operand::null) wave.refuse("a scalar address");
  const std::int64_t offset = memory.offset & 0x7ff;
  const Expr address = wave.read_pair(memory.address);
  const Halves halves = split(address);
  const Expr is_shared = eq(halves.high, shared_aperture >> 32);
  const Expr is_private = eq(halves.high, private_aperture >> 32);

  // No region lies in the shared aperture, so its lanes need not be kept from global memory.
  std::vector<Locations> spaces(1);
  append_run(spaces[0], extent, address, offset, wave.active());
  const Locations in_scratch = locate_in_scratch(wave, displaced(halves.low, offset), extent);
  for (std::size_t index = 0; index < in_scratch.size(); ++index) {
    Location& piece = spaces[0][index];
    piece.address = select(is_private, in_scratch[index].address, piece.address);
    piece.step = select(is_private, in_scratch[index].step, 4);
  }
  if (launch.lds_bytes != 0) append_run(spaces.emplace_back(), extent, halves.low, offset, wave.active() & is_shared);
  return spaces;
}

}  // namespace

std::vector<Locations> locate(Wave& wave, const rdna::Instruction& instruction, Extent extent, const Launch& launch) {
  const rdna::MemoryFields& memory = instruction.memory;
  switch (rdna::info(instruction.opcode).format) {
    case Format::Ds: return {locate_in_lds(wave, instruction, extent)};
    case Format::Flat: return locate_flat(wave, memory, extent, launch);
    case Format::Global: return {locate_global(wave, memory, extent)};
    case Format::Scratch: {
      const Expr start = wave.read(memory.base == operand::null ? memory.address : memory.base);
      return {locate_in_scratch(wave, displaced(start, signed_offset(memory.offset, 12)), extent)};
    }
    default: break;
  }
  return {locate_in_buffer(wave, Buffer(wave, memory.base), memory, extent.bytes)};
}

Locations locate_in_buffer(Wave& wave, const Buffer& buffer, const rdna::MemoryFields& memory, unsigned bytes) {
  const Expr zero = wave.builder().u32(0);
  const Expr index = memory.idxen ? wave.read(memory.address) : zero;
  const bool offen = memory.offen && !(wave.has(Fault::IdxenDropsOffen) && memory.idxen);
  const Expr offset = offen ? wave.read(memory.address, memory.idxen ? 1 : 0) : zero;
  if (memory.soffset == operand::literal) wave.refuse("a literal offset");
  const Buffer::Record record(buffer, index, wave.source(memory.soffset, rdna::OperandType::B32));
  Locations locations;
  for (unsigned at = 0; at < bytes; at += 4) {
    const Location piece = record.locate(displaced(offset, memory.offset + at), std::min(bytes, 4U));
    locations.push_back(piece.only_if(wave.active()));
  }
  return locations;
}

Expr lds_address_from_m0(Wave& wave, const rdna::MemoryFields& memory) {
  return displaced(wave.read(operand::m0) & 0xffff, memory.offset);
}

bool lower_memory_register(Wave& wave, const rdna::Instruction& instruction) {
  const Opcode opcode = instruction.opcode;
  if (opcode != Opcode::s_getreg_b32 && opcode != Opcode::s_setreg_b32 && opcode != Opcode::s_setreg_imm32_b32) {
    return false;
  }
  const unsigned number = instruction.simm16 & 63U;
  const unsigned offset = (instruction.simm16 >> 6) & 31;
  const unsigned width = std::min((instruction.simm16 >> 11) + 1U, 32 - offset);

  ir::Builder& builder = wave.builder();
  if (number == memory_bases_register && opcode == Opcode::s_getreg_b32) {
    wave.write(instruction.dst, field(builder.u32((shared_aperture >> 32) | (private_aperture >> 48)), offset, width));
    return true;
  }
  const unsigned half = number - flat_scratch_register;
  if (half > 1) return false;
  const Expr old = flat_scratch_half(builder, half);
  if (opcode == Opcode::s_getreg_b32) {
    wave.write(instruction.dst, field(old, offset, width));
  } else {
    const Expr bits = opcode == Opcode::s_setreg_b32 ? wave.read(instruction.dst) : builder.u32(instruction.literal);
    builder.emit(Op::SetVariable, {insert_field(old, bits, offset, width)}, flat_scratch_variable + half);
  }
  return true;
}

Expr wave_scratch_offset(Wave& wave, const Launch& launch) {
  ir::Builder& builder = wave.builder();
  Expr group = builder.u32(0);
  for (unsigned axis = 3; axis-- > 0;) {
    if (launch.groups[axis] != 1) group = group * launch.groups[axis] + builder.emit(Op::GroupId, {}, axis);
  }
  return (group * launch.waves_per_group() + builder.emit(Op::WaveId)) * (launch.scratch_bytes * wave.size());
}

}  // namespace lockstep::translate
