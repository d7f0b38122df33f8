// Loads, stores and atomics. An instruction is what it transfers, which is alike in every address space, and where
// each dword of that goes.
#include <algorithm>
#include <string_view>

#include "recompiler/translate/buffer.hpp"
#include "recompiler/translate/families.hpp"

namespace lockstep::translate {
namespace {

namespace operand = rdna::operand;
using ir::AtomicOp;
using ir::Op;
using rdna::Format;
using rdna::OperandType;

enum class Kind : std::uint8_t { Load, SignedLoad, Store, Atomic };
enum class Part : std::uint8_t { Whole, LowHalf, HighHalf };  // of the register

struct Transfer {
  std::string_view name;      // after "global_", "flat_" or "buffer_"
  std::string_view lds_name;  // after "ds_"
  Kind kind;
  unsigned bytes;
  Part part = Part::Whole;
  unsigned pair_step = 0;  // for LDS accesses to two places: the unit of their offsets
  AtomicOp atomic = AtomicOp::Exchange;

  [[nodiscard]] unsigned dwords() const { return (bytes + 3) / 4; }
};

constexpr Transfer atomic(std::string_view name, std::string_view lds_name, AtomicOp op) {
  return {name, lds_name, Kind::Atomic, 4, Part::Whole, 0, op};
}

constexpr Transfer transfers[] = {
    {"load_ubyte", "read_u8", Kind::Load, 1},
    {"load_sbyte", "read_i8", Kind::SignedLoad, 1},
    {"load_ushort", "read_u16", Kind::Load, 2},
    {"load_sshort", "read_i16", Kind::SignedLoad, 2},
    {"load_dword", "read_b32", Kind::Load, 4},
    {"load_dwordx2", "read_b64", Kind::Load, 8},
    {"load_dwordx3", "read_b96", Kind::Load, 12},
    {"load_dwordx4", "read_b128", Kind::Load, 16},
    {"load_ubyte_d16", "read_u8_d16", Kind::Load, 1, Part::LowHalf},
    {"load_sbyte_d16", "read_i8_d16", Kind::SignedLoad, 1, Part::LowHalf},
    {"load_short_d16", "read_u16_d16", Kind::Load, 2, Part::LowHalf},
    {"load_ubyte_d16_hi", "read_u8_d16_hi", Kind::Load, 1, Part::HighHalf},
    {"load_sbyte_d16_hi", "read_i8_d16_hi", Kind::SignedLoad, 1, Part::HighHalf},
    {"load_short_d16_hi", "read_u16_d16_hi", Kind::Load, 2, Part::HighHalf},
    {"", "read2_b32", Kind::Load, 4, Part::Whole, 4},
    {"", "read2_b64", Kind::Load, 8, Part::Whole, 8},
    {"", "read2st64_b32", Kind::Load, 4, Part::Whole, 256},
    {"", "read2st64_b64", Kind::Load, 8, Part::Whole, 512},
    {"store_byte", "write_b8", Kind::Store, 1},
    {"store_short", "write_b16", Kind::Store, 2},
    {"store_dword", "write_b32", Kind::Store, 4},
    {"store_dwordx2", "write_b64", Kind::Store, 8},
    {"store_dwordx3", "write_b96", Kind::Store, 12},
    {"store_dwordx4", "write_b128", Kind::Store, 16},
    {"store_byte_d16_hi", "write_b8_d16_hi", Kind::Store, 1, Part::HighHalf},
    {"store_short_d16_hi", "write_b16_d16_hi", Kind::Store, 2, Part::HighHalf},
    {"", "write2_b32", Kind::Store, 4, Part::Whole, 4},
    {"", "write2_b64", Kind::Store, 8, Part::Whole, 8},
    {"", "write2st64_b32", Kind::Store, 4, Part::Whole, 256},
    {"", "write2st64_b64", Kind::Store, 8, Part::Whole, 512},
    atomic("atomic_swap", "wrxchg_rtn_b32", AtomicOp::Exchange),
    atomic("atomic_cmpswap", "cmpst_b32", AtomicOp::CompareExchange),
    atomic("atomic_add", "add_u32", AtomicOp::Add),
    atomic("atomic_sub", "sub_u32", AtomicOp::Sub),
    atomic("atomic_smin", "min_i32", AtomicOp::SMin),
    atomic("atomic_umin", "min_u32", AtomicOp::UMin),
    atomic("atomic_smax", "max_i32", AtomicOp::SMax),
    atomic("atomic_umax", "max_u32", AtomicOp::UMax),
    atomic("atomic_and", "and_b32", AtomicOp::And),
    atomic("atomic_or", "or_b32", AtomicOp::Or),
    atomic("atomic_xor", "xor_b32", AtomicOp::Xor),
    atomic("", "cmpst_rtn_b32", AtomicOp::CompareExchange),
    atomic("", "add_rtn_u32", AtomicOp::Add),
    atomic("", "sub_rtn_u32", AtomicOp::Sub),
    atomic("", "min_rtn_i32", AtomicOp::SMin),
    atomic("", "min_rtn_u32", AtomicOp::UMin),
    atomic("", "max_rtn_i32", AtomicOp::SMax),
    atomic("", "max_rtn_u32", AtomicOp::UMax),
    atomic("", "and_rtn_b32", AtomicOp::And),
    atomic("", "or_rtn_b32", AtomicOp::Or),
    atomic("", "xor_rtn_b32", AtomicOp::Xor),
};

const Transfer* find_transfer(const rdna::OpcodeInfo& info) {
  const std::string_view name = info.mnemonic.substr(info.mnemonic.find('_') + 1);
  for (const Transfer& transfer : transfers) {
    if (name == (info.format == Format::Ds ? transfer.lds_name : transfer.name)) return &transfer;
  }
  return nullptr;
}

std::int64_t signed_offset(std::uint32_t raw, unsigned width) {
  return static_cast<std::int32_t>(raw << (32 - width)) >> (32 - width);
}

Expr displaced(Expr address, std::int64_t bytes) { return bytes == 0 ? address : address + bytes; }

using Locations = std::vector<Location>;

void append_run(Locations& locations, Wave& wave, const Transfer& transfer, Expr base, std::int64_t offset) {
  for (std::int64_t index = 0; index < transfer.dwords(); ++index) {
    locations.push_back({displaced(base, offset + index * 4), wave.active()});
  }
}

Locations locate_in_lds(Wave& wave, const rdna::MemoryFields& memory, const Transfer& transfer) {
  const Expr base = wave.read(memory.address);
  const std::int64_t step = transfer.pair_step;
  Locations locations;
  append_run(locations, wave, transfer, base, step == 0 ? memory.offset : (memory.offset & 0xff) * step);
  if (step != 0) append_run(locations, wave, transfer, base, (memory.offset >> 8) * step);
  return locations;
}

Locations locate_by_address(Wave& wave, const rdna::MemoryFields& memory, const Transfer& transfer) {
  Expr base;
  if (memory.base == operand::null) {
    base = wave.read_pair(memory.address);
  } else {
    base = wave.read_pair(memory.base);
    base = base + zero_extend(wave.read(memory.address));
  }
  Locations locations;
  append_run(locations, wave, transfer, base, signed_offset(memory.offset, 12));
  return locations;
}

Locations locate_in_buffer(Wave& wave, const rdna::MemoryFields& memory, const Transfer& transfer) {
  const Buffer buffer(wave, memory.base);
  const Expr zero = wave.builder().u32(0);
  const Expr index = memory.idxen ? wave.read(memory.address) : zero;
  const Expr offset = memory.offen ? wave.read(memory.address, memory.idxen ? 1 : 0) : zero;
  if (memory.soffset == operand::literal) wave.refuse("a literal offset");
  const Expr scalar_offset = wave.source(memory.soffset, OperandType::B32);
  Locations locations;
  for (unsigned at = 0; at < transfer.bytes; at += 4) {
    const Location location =
        buffer.locate(index, displaced(offset, memory.offset + at), scalar_offset, std::min(transfer.bytes, 4U));
    locations.push_back({location.address, location.enabled & wave.active()});
  }
  return locations;
}

Locations locate(Wave& wave, const rdna::Instruction& instruction, const Transfer& transfer) {
  const rdna::MemoryFields& memory = instruction.memory;
  const Format format = rdna::info(instruction.opcode).format;
  if (format == Format::Ds) return locate_in_lds(wave, memory, transfer);
  if (format == Format::Mubuf) return locate_in_buffer(wave, memory, transfer);
  // LLVM lists a gfx10.1 hardware bug that drops the offset of a flat access to global memory, and never emits one.
  if (format == Format::Flat && (memory.offset != 0 || memory.base != operand::null)) wave.refuse("a flat offset");
  return locate_by_address(wave, memory, transfer);
}

bool in_lds(const Location& location) { return bit_width(location.address) == 32; }

Expr load_dword(const Location& from) {
  return from.address.builder->emit(in_lds(from) ? Op::LoadShared : Op::LoadGlobal, {from.address, from.enabled});
}

Expr apply_atomic(AtomicOp op, const Location& at, Expr data, Expr comparand = {}) {
  return data.builder->emit(in_lds(at) ? Op::AtomicShared : Op::AtomicGlobal,
                            {at.address, data, comparand.exists() ? comparand : like(data, 0), at.enabled},
                            static_cast<std::uint64_t>(op));
}

Location enclosing_dword(const Location& location) { return {location.address & ~3ULL, location.enabled}; }

Expr bit_in_dword(const Location& location) {
  return ((in_lds(location) ? location.address : low(location.address)) & 3) * 8;
}

Expr load_piece(const Location& from, const Transfer& transfer) {
  if (transfer.bytes >= 4) return load_dword(from);
  const Expr dword = load_dword(enclosing_dword(from));
  return field(dword >> bit_in_dword(from), 0, transfer.bytes * 8, transfer.kind == Kind::SignedLoad);
}

// Other lanes may be storing the neighbouring bytes, so a narrow store clears its zeros and sets its ones atomically.
void store_piece(const Location& to, const Transfer& transfer, Expr data) {
  if (transfer.bytes >= 4) {
    data.builder->emit(in_lds(to) ? Op::StoreShared : Op::StoreGlobal, {to.address, data, to.enabled});
    return;
  }
  const unsigned width = transfer.bytes * 8;
  const Expr piece = field(data, transfer.part == Part::HighHalf ? 16 : 0, width);
  const Expr position = bit_in_dword(to);
  const Location dword = enclosing_dword(to);
  apply_atomic(AtomicOp::And, dword, ~((piece ^ ((1U << width) - 1)) << position));
  apply_atomic(AtomicOp::Or, dword, piece << position);
}

void lower_load(Wave& wave, Operand dst, const Transfer& transfer, const Locations& locations) {
  for (unsigned index = 0; index < locations.size(); ++index) {
    Expr value = load_piece(locations[index], transfer);
    if (transfer.part != Part::Whole) {
      value = insert_field(wave.read(dst), value, transfer.part == Part::HighHalf ? 16 : 0, 16);
    }
    wave.write_lanes(dst, index, value, wave.active());
  }
}

void lower_store(Wave& wave, const rdna::MemoryFields& memory, const Transfer& transfer, const Locations& locations) {
  // With equal offsets a paired write makes one access, of its first datum.
  const bool one_place = transfer.pair_step != 0 && (memory.offset & 0xff) == memory.offset >> 8;
  const unsigned dwords = transfer.dwords();
  for (unsigned index = 0; index < (one_place ? dwords : locations.size()); ++index) {
    store_piece(locations[index], transfer, wave.read(index < dwords ? memory.data : memory.data1, index % dwords));
  }
}

void lower_atomic(Wave& wave, const rdna::Instruction& instruction, const Transfer& transfer, const Location& at) {
  const rdna::MemoryFields& memory = instruction.memory;
  Expr data = wave.read(memory.data);
  Expr comparand;
  if (transfer.atomic == AtomicOp::CompareExchange) {
    // LDS takes the comparand first, memory takes it second.
    comparand = in_lds(at) ? data : wave.read(memory.data, 1);
    if (in_lds(at)) data = wave.read(memory.data1);
  }
  const Expr old = apply_atomic(transfer.atomic, at, data, comparand);
  const bool returns = in_lds(at) ? rdna::info(instruction.opcode).result != OperandType::None : memory.glc;
  if (returns) wave.write_lanes(instruction.dst, old, wave.active());
}

}  // namespace

// The two low bits of every part of a scalar address are ignored.
void lower_scalar_memory(Wave& wave, const rdna::Instruction& instruction) {
  const rdna::OpcodeInfo& info = rdna::info(instruction.opcode);
  const rdna::MemoryFields& memory = instruction.memory;
  const bool from_buffer = info.mnemonic.starts_with("s_buffer_load_dword");
  if (!from_buffer && !info.mnemonic.starts_with("s_load_dword")) return wave.refuse();
  const std::int64_t immediate = signed_offset(memory.offset & ~3U, 21);
  if (from_buffer && immediate < 0) return wave.refuse("a negative offset");

  ir::Builder& builder = wave.builder();
  const Expr offset = zero_extend(wave.read(memory.soffset) & ~3U);
  const auto buffer = from_buffer ? std::optional(Buffer(wave, memory.base)) : std::nullopt;
  const Expr start = buffer ? offset : (wave.read_pair(memory.base) & ~3ULL) + offset;
  builder.emit(Op::WaveFence);
  for (unsigned index = 0; index < rdna::register_count(info.result, wave.size()); ++index) {
    const Expr place = displaced(start, immediate + std::int64_t{index} * 4);
    const Location from = buffer ? buffer->locate_scalar(place) : Location{place, builder.boolean(true)};
    wave.write(instruction.dst, index, builder.emit(Op::LoadScalar, {from.address, from.enabled}));
  }
}

void lower_vector_memory(Wave& wave, const rdna::Instruction& instruction) {
  const rdna::MemoryFields& memory = instruction.memory;
  const Transfer* transfer = find_transfer(rdna::info(instruction.opcode));
  if (transfer == nullptr) return wave.refuse();
  if (memory.gds) return wave.refuse("gds");
  if (memory.lds) return wave.refuse("lds");
  if (memory.tfe) return wave.refuse("tfe");

  const Locations locations = locate(wave, instruction, *transfer);
  wave.builder().emit(Op::WaveFence);
  switch (transfer->kind) {
    case Kind::Load:
    case Kind::SignedLoad: return lower_load(wave, instruction.dst, *transfer, locations);
    case Kind::Store: return lower_store(wave, memory, *transfer, locations);
    case Kind::Atomic: return lower_atomic(wave, instruction, *transfer, locations[0]);
  }
}

}  // namespace lockstep::translate
