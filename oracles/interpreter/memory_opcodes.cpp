// Untyped loads and stores. GLOBAL, SCRATCH, FLAT, MUBUF and DS differ only in their addresses, so they share handlers.
// Every access completes at once: waits are not modelled.
#include "oracles/interpreter/addressing.hpp"

namespace lockstep::interp {
namespace {

using rdna::Format;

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

constexpr unsigned dword_transfer = 4;
static_assert(transfers[dword_transfer].load == "dword");

u64 displacement(const Step& step, const Transfer& transfer, unsigned piece) {
  if (transfer.pair_stride == 0) return (step.info->format == Format::Ds ? step.memory.offset : 0) + u64{piece} * 4;
  const unsigned each = transfer.pieces / 2;
  return pair_displacement(step, piece / each, transfer.pair_stride) + u64{piece % each} * 4;
}

u64 address_by_lane(const Wave& wave, const Step& step, unsigned lane) {
  return lds_address_in_m0(wave, step, lane) + u64{lane} * 4;
}

template <LdsRule Rule = nullptr>
void load_lanes(Dispatch& dispatch, Wave& wave, const Step& step) {
  const Transfer& transfer = transfers[step.semantics->variant];
  const Addresses addresses(dispatch, wave, step, Rule);
  dispatch.progress.work += work_per_access * wave.size * transfer.pieces;
  const auto place = [&](u64 x) {
    return (transfer.is_signed ? static_cast<u64>(sign_extend(x, transfer.bytes * 8)) : x)
           << std::countr_zero(transfer.part);
  };
  for (unsigned piece = 0; piece < transfer.pieces; ++piece) {
    const u64 after = displacement(step, transfer, piece);
    Vgpr& destination = wave.writable_vgpr(step.dst, piece);
    for (const unsigned lane : SetBits{addresses.lanes()}) {
      const Marked x = addresses.load(lane, after, transfer.bytes);
      destination.set(lane, {place(x.value), place(x.open)}, transfer.part);
    }
  }
}

template <LdsRule Rule = nullptr>
void store_lanes(Dispatch& dispatch, Wave& wave, const Step& step) {
  const Transfer& transfer = transfers[step.semantics->variant];
  const Addresses addresses(dispatch, wave, step, Rule);
  dispatch.progress.work += work_per_access * wave.size * transfer.pieces;
  ++dispatch.clock.instruction;
  const unsigned each = transfer.pair_stride == 0 ? transfer.pieces : transfer.pieces / 2;
  for (unsigned piece = 0; piece < transfer.pieces; ++piece) {
    const u64 after = displacement(step, transfer, piece);
    const Vgpr& data = wave.vgpr(piece < each ? step.memory.data : step.memory.data1, piece % each);
    for (const unsigned lane : SetBits{addresses.lanes()}) {
      addresses.store(lane, after, transfer.bytes,
                      field(data[lane], std::countr_zero(transfer.part), transfer.bytes * 8));
    }
  }
}

}  // namespace

void add_memory_opcodes(SemanticsTable& table) {
  const auto add_lds = [&](std::string_view stem, std::string_view end, Handler handler, unsigned variant) {
    if (!end.empty()) table.add(fmt::format("ds_{}{}", stem, end), handler, variant);
  };
  const auto add_global = [&](std::string_view stem, std::string_view end, Handler handler, unsigned variant) {
    if (end.empty()) return;
    table.add(fmt::format("global_{0}_{1} scratch_{0}_{1} flat_{0}_{1} buffer_{0}_{1}", stem, end), handler, variant);
  };
  for (unsigned i = 0; i < transfers.size(); ++i) {
    add_global("load", transfers[i].load, load_lanes<>, i);
    add_global("store", transfers[i].store, store_lanes<>, i);
    add_lds("read", transfers[i].lds_read, load_lanes<>, i);
    add_lds("write", transfers[i].lds_write, store_lanes<>, i);
  }
  table.add("ds_read_addtid_b32", load_lanes<address_by_lane>, dword_transfer);
  table.add("ds_write_addtid_b32", store_lanes<address_by_lane>, dword_transfer);
}

}  // namespace lockstep::interp
