// Loads, stores and atomics. An instruction is what it transfers, which is alike in every address space, and where
// each dword of that goes.
#include <algorithm>
#include <string_view>

#include "recompiler/faults.hpp"
#include "recompiler/translate/memory/addresses.hpp"
#include "recompiler/translate/memory/atomics.hpp"
#include "recompiler/translate/memory/formats.hpp"

namespace lockstep::translate {
namespace {

using ir::Op;
using rdna::Format;
using rdna::Opcode;
using rdna::OperandType;

enum class Kind : std::uint8_t { Load, SignedLoad, Store };
enum class Part : std::uint8_t { Whole, LowHalf, HighHalf };  // of the register

struct Transfer {
  std::string_view name;      // after "global_", "flat_", "scratch_" or "buffer_"
  std::string_view lds_name;  // after "ds_"
  Kind kind;
  unsigned bytes;
  Part part = Part::Whole;
  unsigned pair_step = 0;

  [[nodiscard]] Extent extent() const { return {bytes, pair_step}; }
  [[nodiscard]] unsigned piece_bytes() const { return std::min(bytes, 4U); }
};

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
    {"", "read_addtid_b32", Kind::Load, 4},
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
    {"", "write_addtid_b32", Kind::Store, 4},
    {"", "write2_b32", Kind::Store, 4, Part::Whole, 4},
    {"", "write2_b64", Kind::Store, 8, Part::Whole, 8},
    {"", "write2st64_b32", Kind::Store, 4, Part::Whole, 256},
    {"", "write2st64_b64", Kind::Store, 8, Part::Whole, 512},
};

const Transfer* find_transfer(const rdna::OpcodeInfo& info) {
  const std::string_view name = info.mnemonic.substr(info.mnemonic.find('_') + 1);
  for (const Transfer& transfer : transfers) {
    if (name == (info.format == Format::Ds ? transfer.lds_name : transfer.name)) return &transfer;
  }
  return nullptr;
}

bool has_part(const rdna::OpcodeInfo& info, std::string_view part) {
  return info.mnemonic.find(part) != std::string_view::npos;
}

// Where a lane is not enabled an access gives zero, so the results from several address spaces can be or-ed.
Expr merged(Expr so_far, Expr value) { return so_far.exists() ? so_far | value : value; }

void lower_load(Wave& wave, const rdna::Instruction& instruction, const Transfer& transfer, const Launch& launch) {
  const Operand dst = instruction.dst;
  std::vector<Locations> spaces = locate(wave, instruction, transfer.extent(), launch);
  for (unsigned index = 0; index < spaces[0].size(); ++index) {
    if (wave.has(Fault::LoadOverwritesOwnAddress)) spaces = locate(wave, instruction, transfer.extent(), launch);
    Expr value;
    for (const Locations& space : spaces) value = merged(value, load_bytes(space[index], transfer.piece_bytes()));
    if (transfer.kind == Kind::SignedLoad) value = field(value, 0, transfer.bytes * 8, true);
    if (transfer.part != Part::Whole) {
      value = insert_field(wave.read(dst), value, transfer.part == Part::HighHalf ? 16 : 0, 16);
    }
    wave.write_lanes(dst, index, value, wave.active());
  }
}

void lower_store(Wave& wave, const rdna::MemoryFields& memory, const Transfer& transfer, const Locations& locations) {
  const bool one_place = transfer.pair_step != 0 && pair_coincides(memory);
  const unsigned dwords = transfer.extent().dwords();
  const std::size_t pieces = one_place ? dwords : locations.size();
  for (unsigned index = 0; index < pieces; ++index) {
    const Expr data = wave.read(index < dwords ? memory.data : memory.data1, index % dwords);
    store_bytes(locations[index], transfer.piece_bytes(), transfer.part == Part::HighHalf ? data >> 16 : data,
                pieces > 1);
  }
}

void lower_transfer(Wave& wave, const rdna::Instruction& instruction, const Transfer& transfer, const Launch& launch) {
  if (transfer.kind != Kind::Store) return lower_load(wave, instruction, transfer, launch);
  for (const Locations& space : locate(wave, instruction, transfer.extent(), launch)) {
    lower_store(wave, instruction.memory, transfer, space);
  }
}

void lower_memory_atomic(Wave& wave, const rdna::Instruction& instruction, const Atomic& atomic,
                         const MemoryContext& context) {
  const rdna::MemoryFields& memory = instruction.memory;
  const Expr a = atomic.read(wave, memory.data);
  const Expr b = atomic.compares() ? atomic.read(wave, memory.data, atomic.dwords()) : Expr{};
  Expr old;
  for (const Locations& space : locate(wave, instruction, {}, context.launch)) {
    old = merged(old, atomic.apply(wave, space[0], a, b, context));
  }
  const bool returns =
      memory.glc || (wave.has(Fault::AtomicReturnsWithoutGlc) && instruction.encoding == Format::Mubuf);
  if (returns) wave.write_lanes(instruction.dst, old, wave.active());
}

void lower_lds_atomic(Wave& wave, const rdna::Instruction& instruction, const Atomic& atomic,
                      const MemoryContext& context) {
  const rdna::OpcodeInfo& info = rdna::info(instruction.opcode);
  const rdna::MemoryFields& memory = instruction.memory;
  Expr a = atomic.read(wave, memory.data);
  Expr b = info.sources[1] != OperandType::None ? atomic.read(wave, memory.data1) : Expr{};
  if (atomic.compares()) std::swap(a, b);
  Location at = locate(wave, instruction, {}, context.launch)[0][0];
  if (instruction.opcode == Opcode::ds_condxchg32_rtn_b64) at.address = at.address & 0xfff8;
  const Expr old = atomic.apply(wave, at, a, b, context);
  if (info.result != OperandType::None) wave.write_lanes(instruction.dst, old, wave.active());
}

void lower_paired_exchange(Wave& wave, const rdna::Instruction& instruction, const Atomic& exchange,
                           const MemoryContext& context) {
  const rdna::MemoryFields& memory = instruction.memory;
  const unsigned step = 4 * exchange.dwords() * (has_part(rdna::info(instruction.opcode), "st64") ? 64 : 1);
  const Locations places = locate(wave, instruction, {.pair_step = step}, context.launch)[0];
  const Expr first = exchange.apply(wave, places[0], exchange.read(wave, memory.data), {}, context);
  const Expr second =
      pair_coincides(memory) ? first : exchange.apply(wave, places[1], exchange.read(wave, memory.data1), {}, context);
  wave.write_lanes(instruction.dst, first, wave.active());
  wave.write_lanes(static_cast<Operand>(instruction.dst + exchange.dwords()), second, wave.active());
}

// The operand comes from LDS too, some dwords away. Bit 15 of the offset moves that distance to the address register.
void lower_src2(Wave& wave, const rdna::MemoryFields& memory, const Atomic& atomic, const MemoryContext& context) {
  const Expr address = wave.read(memory.address);
  const bool packed = (memory.offset & 0x8000) != 0;
  const Location at{packed ? field(address, 0, 17) : address, wave.active()};
  const Expr source = at.address + (packed ? ashr(address, 17) : like(address, signed_offset(memory.offset, 15))) * 4;
  Expr operand = load_bytes({source, at.enabled}, 4);
  if (atomic.dwords() == 2) operand = pack(operand, load_bytes({source + 4, at.enabled}, 4));
  wave.builder().emit(Op::WaveFence);
  atomic.apply(wave, at, operand, {}, context);
}

// Lane 0 moves the counter for the whole wave.
void lower_counter(Wave& wave, const rdna::Instruction& instruction) {
  ir::Builder& builder = wave.builder();
  const Expr count = count_ones(wave.mask(rdna::operand::exec_lo));
  const auto op = instruction.opcode == Opcode::ds_append ? ir::AtomicOp::Add : ir::AtomicOp::Sub;
  const Expr address = lds_address_from_m0(wave, instruction.memory);
  const Expr enabled = eq(wave.lane(), 0) & ne(count, 0);
  const Expr old =
      builder.emit(Op::AtomicShared, {address, count, builder.u32(0), enabled}, static_cast<std::uint64_t>(op));
  wave.write_lanes(instruction.dst, builder.emit(Op::Shuffle, {old, builder.u32(0)}), wave.active());
}

}  // namespace

void lower_vector_memory(Wave& wave, const rdna::Instruction& instruction, const MemoryContext& context) {
  const rdna::OpcodeInfo& info = rdna::info(instruction.opcode);
  const rdna::MemoryFields& memory = instruction.memory;
  if (memory.gds) return wave.refuse("gds");
  if (memory.lds) return wave.refuse("lds");
  if (memory.tfe) return wave.refuse("tfe");

  wave.builder().emit(Op::WaveFence);
  if (const Transfer* transfer = find_transfer(info))
    return lower_transfer(wave, instruction, *transfer, context.launch);
  if (has_part(info, "_format_")) return lower_formatted(wave, instruction, context.options);
  if (info.opcode == Opcode::ds_append || info.opcode == Opcode::ds_consume) return lower_counter(wave, instruction);

  const std::optional<Atomic> atomic = Atomic::of(info);
  if (!atomic) return wave.refuse();
  if (info.format != Format::Ds) return lower_memory_atomic(wave, instruction, *atomic, context);
  if (has_part(info, "_src2_")) return lower_src2(wave, memory, *atomic, context);
  if (has_part(info, "_wrxchg2")) return lower_paired_exchange(wave, instruction, *atomic, context);
  lower_lds_atomic(wave, instruction, *atomic, context);
}

}  // namespace lockstep::translate
