// Loads, stores and atomics. GLOBAL, FLAT, MUBUF and DS differ only in their addresses, so they share the handlers.
// Every access completes at once: waits are not modelled.
#include <algorithm>
#include <string>

#include "oracles/interpreter/addressing.hpp"

namespace lockstep::interp {
namespace {

using rdna::Format;

constexpr u64 work_per_access = 3;

// What an opcode moves. A variant is an index into this table.
struct Transfer {
  std::string_view load;  // the ends of the mnemonics; empty where there is none
  std::string_view store;
  std::string_view lds_read;
  std::string_view lds_write;
  unsigned bytes = 4;  // in each piece
  unsigned pieces = 1;
  bool is_signed = false;
  u32 part = ~u32{0};        // the bits of the register that take part
  unsigned pair_stride = 0;  // read2 and write2: bytes for each step of their two offsets
};

constexpr u32 low_half = 0xffff;
constexpr u32 high_half = 0xffff0000;

constexpr std::array<Transfer, 18> transfers{{
    {"ubyte", "byte", "_u8", "_b8", 1},
    {"sbyte", "", "_i8", "", 1, 1, true},
    {"ushort", "short", "_u16", "_b16", 2},
    {"sshort", "", "_i16", "", 2, 1, true},
    {"dword", "dword", "_b32", "_b32"},
    {"dwordx2", "dwordx2", "_b64", "_b64", 4, 2},
    {"dwordx3", "dwordx3", "_b96", "_b96", 4, 3},
    {"dwordx4", "dwordx4", "_b128", "_b128", 4, 4},
    {"ubyte_d16", "", "_u8_d16", "", 1, 1, false, low_half},
    {"ubyte_d16_hi", "byte_d16_hi", "_u8_d16_hi", "_b8_d16_hi", 1, 1, false, high_half},
    {"sbyte_d16", "", "_i8_d16", "", 1, 1, true, low_half},
    {"sbyte_d16_hi", "", "_i8_d16_hi", "", 1, 1, true, high_half},
    {"short_d16", "", "_u16_d16", "", 2, 1, false, low_half},
    {"short_d16_hi", "short_d16_hi", "_u16_d16_hi", "_b16_d16_hi", 2, 1, false, high_half},
    {"", "", "2_b32", "2_b32", 4, 2, false, ~u32{0}, 4},
    {"", "", "2st64_b32", "2st64_b32", 4, 2, false, ~u32{0}, 256},
    {"", "", "2_b64", "2_b64", 4, 4, false, ~u32{0}, 8},
    {"", "", "2st64_b64", "2st64_b64", 4, 4, false, ~u32{0}, 512},
}};

u64 displacement(const Step& step, const Transfer& transfer, unsigned piece) {
  if (transfer.pair_stride == 0) return (step.info->format == Format::Ds ? step.memory.offset : 0) + u64{piece} * 4;
  const unsigned each = transfer.pieces / 2;
  return field(step.memory.offset, piece / each * 8, 8) * transfer.pair_stride + u64{piece % each} * 4;
}

Marked read(const Target& target, unsigned bytes) {
  if (target.memory == nullptr) return {};
  Marked x = target.memory->read(target.offset, bytes);
  if (target.doubtful) x.open = low_mask(bytes * 8);
  return x;
}

void write(Dispatch& dispatch, const Target& target, unsigned bytes, Marked x, WriteKind kind, const Writer& writer) {
  if (target.memory == nullptr) return;
  if (target.doubtful) x.open = all_ones;
  target.memory->write(target.offset, bytes, x, kind);
  if (target.memory == &dispatch.lds) return;
  ++dispatch.progress.stored_words;
  if (dispatch.options.watch == (target.address & ~u64{3})) dispatch.progress.watched_writer = writer;
}

void load_lanes(Dispatch& dispatch, Wave& wave, const Step& step) {
  const Transfer& transfer = transfers[step.semantics->variant];
  const Addresses addresses(dispatch, wave, step);
  dispatch.progress.work += work_per_access * wave.size * transfer.pieces;
  const auto place = [&](u64 x) {
    return (transfer.is_signed ? static_cast<u64>(sign_extend(x, transfer.bytes * 8)) : x)
           << std::countr_zero(transfer.part);
  };
  for (unsigned piece = 0; piece < transfer.pieces; ++piece) {
    const u64 after = displacement(step, transfer, piece);
    Vgpr& destination = wave.writable_vgpr(step.dst, piece);
    for (const unsigned lane : SetBits{addresses.lanes()}) {
      const Marked x = read(addresses.target(lane, after, transfer.bytes), transfer.bytes);
      destination.set(lane, {place(x.value), place(x.open)}, transfer.part);
    }
  }
}

void store_lanes(Dispatch& dispatch, Wave& wave, const Step& step) {
  const Transfer& transfer = transfers[step.semantics->variant];
  const Addresses addresses(dispatch, wave, step);
  dispatch.progress.work += work_per_access * wave.size * transfer.pieces;
  ++dispatch.clock.instruction;
  const unsigned each = transfer.pair_stride == 0 ? transfer.pieces : transfer.pieces / 2;
  for (unsigned piece = 0; piece < transfer.pieces; ++piece) {
    const u64 after = displacement(step, transfer, piece);
    const Vgpr& data = wave.vgpr(piece < each ? step.memory.data : step.memory.data1, piece % each);
    for (const unsigned lane : SetBits{addresses.lanes()}) {
      write(dispatch, addresses.target(lane, after, transfer.bytes), transfer.bytes,
            field(data[lane], std::countr_zero(transfer.part), transfer.bytes * 8), WriteKind::Store,
            {dispatch.progress.group, wave.index, lane, step.index});
    }
  }
}

struct Atomic {
  std::string_view name;  // empty where there is none
  std::string_view lds_name;
  std::string_view lds_returning_name;
  WriteKind kind;
  u32 (*update)(u32 old, u32 data, u32 second);
  bool takes_second = false;
};

bool signed_less(u32 a, u32 b) { return sign_extend(a, 32) < sign_extend(b, 32); }

constexpr u32 exchange(u32, u32 data, u32) { return data; }

constexpr std::array<Atomic, 16> atomics{{
    {"add", "add_u32", "add_rtn_u32", WriteKind::Sum, [](u32 old, u32 x, u32) { return old + x; }},
    {"sub", "sub_u32", "sub_rtn_u32", WriteKind::Sum, [](u32 old, u32 x, u32) { return old - x; }},
    {"and", "and_b32", "and_rtn_b32", WriteKind::And, [](u32 old, u32 x, u32) { return old & x; }},
    {"or", "or_b32", "or_rtn_b32", WriteKind::Or, [](u32 old, u32 x, u32) { return old | x; }},
    {"xor", "xor_b32", "xor_rtn_b32", WriteKind::Xor, [](u32 old, u32 x, u32) { return old ^ x; }},
    {"smin", "min_i32", "min_rtn_i32", WriteKind::SignedMin,
     [](u32 old, u32 x, u32) { return signed_less(x, old) ? x : old; }},
    {"smax", "max_i32", "max_rtn_i32", WriteKind::SignedMax,
     [](u32 old, u32 x, u32) { return signed_less(old, x) ? x : old; }},
    {"umin", "min_u32", "min_rtn_u32", WriteKind::UnsignedMin, [](u32 old, u32 x, u32) { return std::min(old, x); }},
    {"umax", "max_u32", "max_rtn_u32", WriteKind::UnsignedMax, [](u32 old, u32 x, u32) { return std::max(old, x); }},
    {"inc", "inc_u32", "inc_rtn_u32", WriteKind::Ordered, [](u32 old, u32 x, u32) { return old >= x ? 0 : old + 1; }},
    {"dec", "dec_u32", "dec_rtn_u32", WriteKind::Ordered,
     [](u32 old, u32 x, u32) { return old == 0 || old > x ? x : old - 1; }},
    {"swap", "", "wrxchg_rtn_b32", WriteKind::Store, exchange},
    {"", "rsub_u32", "rsub_rtn_u32", WriteKind::Ordered, [](u32 old, u32 x, u32) { return x - old; }},
    {"", "mskor_b32", "mskor_rtn_b32", WriteKind::Ordered, [](u32 old, u32 mask, u32 x) { return (old & ~mask) | x; },
     true},
    // LDS takes the two operands of its compare-and-swap in the other order.
    {"cmpswap", "", "", WriteKind::Ordered, [](u32 old, u32 x, u32 expected) { return old == expected ? x : old; },
     true},
    {"", "cmpst_b32", "cmpst_rtn_b32", WriteKind::Ordered,
     [](u32 old, u32 expected, u32 x) { return old == expected ? x : old; }, true},
}};

Marked updated(const Atomic& atomic, Marked old, Marked data, Marked second) {
  if (atomic.update == exchange) return data;
  return {atomic.update(static_cast<u32>(old.value), static_cast<u32>(data.value), static_cast<u32>(second.value)),
          (old.open | data.open | second.open) != 0 ? all_ones : 0};
}

bool shares_word(const std::array<Target, max_lanes>& targets, u64 lanes, unsigned lane) {
  for (const unsigned other : SetBits{lanes & ~(u64{1} << lane)}) {
    if (targets[other].memory == targets[lane].memory && targets[other].offset == targets[lane].offset) return true;
  }
  return false;
}

void update_lanes(Dispatch& dispatch, Wave& wave, const Step& step) {
  const Atomic& atomic = atomics[step.semantics->variant];
  const bool in_lds = step.info->format == Format::Ds;
  const bool returns = in_lds ? step.info->result != OperandType::None : step.memory.glc;
  const Addresses addresses(dispatch, wave, step);
  dispatch.progress.work += 4 * work_per_access * wave.size;
  ++dispatch.clock.instruction;
  std::array<Target, max_lanes> targets;
  for (const unsigned lane : SetBits{addresses.lanes()}) {
    targets[lane] = addresses.target(lane, in_lds ? step.memory.offset : 0, 4);
  }
  for (const unsigned lane : SetBits{addresses.lanes()}) {
    const Target& target = targets[lane];
    Marked before = returns ? read(target, 4) : Marked{};
    if (target.memory != nullptr) {
      if (returns && shares_word(targets, addresses.lanes(), lane)) before.open = all_ones;
      Marked second;
      if (atomic.takes_second) second = (in_lds ? wave.vgpr(step.memory.data1) : wave.vgpr(step.memory.data, 1))[lane];
      const Marked after =
          updated(atomic, target.memory->current_word(target.offset), wave.vgpr(step.memory.data)[lane], second);
      write(dispatch, target, 4, after, atomic.kind, {dispatch.progress.group, wave.index, lane, step.index});
    }
    if (returns) wave.writable_vgpr(step.dst).set(lane, before);
  }
}

// Reads as many words as the variant says, of which only the first `bytes_in_bounds` bytes reach memory.
void load_scalar_words(Dispatch& dispatch, Wave& wave, const Step& step, u64 address, u64 bytes_in_bounds) {
  const unsigned count = step.semantics->variant;
  if (count > 1 && (step.dst % std::min(count, 4U) != 0 || step.dst >= rdna::operand::m0)) refuse("this destination");
  dispatch.progress.work += 2 * work_per_access * count;
  for (unsigned i = 0; i < count; ++i) {
    const u64 after = u64{i} * 4;
    Marked word;
    if (after < bytes_in_bounds) {
      const Target target = global_target(dispatch, address + after, 4);
      word = target.memory->read_through_scalar_cache(target.offset);
      if (after + 4 > bytes_in_bounds) word.open = low_mask(32);
    }
    wave.set_scalar(static_cast<Operand>(step.dst + i), 32, word);
  }
}

u64 scalar_offset(const Wave& wave, const Step& step) {
  return known(wave.scalar(step.memory.soffset, OperandType::B32), "the address") +
         static_cast<u64>(sign_extend(step.memory.offset, 21));
}

void load_scalars(Dispatch& dispatch, Wave& wave, const Step& step) {
  const u64 base = known(wave.scalar(step.memory.base, OperandType::B64), "the address");
  load_scalar_words(dispatch, wave, step, base + scalar_offset(wave, step), all_ones);
}

void load_scalars_from_buffer(Dispatch& dispatch, Wave& wave, const Step& step) {
  if (bit(step.memory.offset, 20)) refuse("a negative buffer offset");
  const BufferDescriptor buffer = read_buffer_descriptor(wave, step.memory.base);
  const u64 size = std::max<u64>(buffer.stride, 1) * buffer.records;
  const u64 offset = scalar_offset(wave, step);
  load_scalar_words(dispatch, wave, step, buffer.base + offset, size - std::min(offset, size));
}

}  // namespace

void add_memory_opcodes(SemanticsTable& table) {
  const auto add_lds = [&](std::string_view stem, std::string_view end, Handler handler, unsigned variant) {
    if (!end.empty()) table.add(fmt::format("ds_{}{}", stem, end), handler, variant);
  };
  const auto add_global = [&](std::string_view stem, std::string_view end, Handler handler, unsigned variant) {
    if (!end.empty()) table.add(fmt::format("global_{0}_{1} flat_{0}_{1} buffer_{0}_{1}", stem, end), handler, variant);
  };
  for (unsigned i = 0; i < transfers.size(); ++i) {
    add_global("load", transfers[i].load, load_lanes, i);
    add_global("store", transfers[i].store, store_lanes, i);
    add_lds("read", transfers[i].lds_read, load_lanes, i);
    add_lds("write", transfers[i].lds_write, store_lanes, i);
  }
  for (unsigned i = 0; i < atomics.size(); ++i) {
    add_global("atomic", atomics[i].name, update_lanes, i);
    add_lds("", atomics[i].lds_name, update_lanes, i);
    add_lds("", atomics[i].lds_returning_name, update_lanes, i);
  }
  for (unsigned count = 1; count <= 16; count *= 2) {
    const std::string end = count == 1 ? "dword" : "dwordx" + std::to_string(count);
    table.add("s_load_" + end, load_scalars, count);
    table.add("s_buffer_load_" + end, load_scalars_from_buffer, count);
  }
}

}  // namespace lockstep::interp
