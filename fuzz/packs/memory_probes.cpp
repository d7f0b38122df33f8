#include "fuzz/packs/memory_probes.hpp"

#include <algorithm>
#include <bit>

#include "fuzz/programs/code_writer.hpp"
#include "fuzz/programs/memory_statements.hpp"
#include "fuzz/programs/opcode_families.hpp"

namespace lockstep::fuzz {
namespace {

using rdna::Format;
using rdna::MemoryFields;
using rdna::OpcodeInfo;
using rdna::Operand;
using rdna::OperandType;
using enum rdna::Opcode;
namespace operand = rdna::operand;

constexpr std::uint32_t slot_bytes = 16;
constexpr Operand data = wrapper::free_vectors;  // four of each
constexpr Operand data1 = data + 4;
constexpr Operand destination = data + 8;
constexpr Operand read_back = data + 12;
constexpr Operand address = data + 16;
constexpr Operand scalar_results = data + 20;  // sixteen
constexpr Operand loaded_scalars = 16;         // sixteen
constexpr Operand descriptor = 40;
// 8_8_8_8_UNORM, 16_16_FLOAT, 32_FLOAT, 16_16_16_16_SINT, 8_8_8_8_SNORM and 32_32_32_32_FLOAT
constexpr std::uint8_t formats[] = {56, 29, 22, 70, 57, 77};

unsigned words_of(OperandType type) { return type == OperandType::None ? 0 : rdna::register_count(type, 32); }

OperandType row_type_of(const OpcodeInfo& row) {
  if (is_named(row, "*_f64 *atomic_f*_x2")) return OperandType::F64;
  return is_named(row, "*_f32 *atomic_f* *store_format_*") ? OperandType::F32 : OperandType::B32;
}

class MemoryProbe {
 public:
  MemoryProbe(Choices& choices, const OpcodeInfo& row, const ProbeSetting& setting, Shape shape)
      : choices_(choices),
        row_(row),
        input_bytes_(slot_bytes * setting.launch.threads[0]),
        varies_(shape == Shape::Any),
        bytes_(access_bytes(row)),
        writes_(!is_named(row, "*load_* ds_read*")) {}

  PackedProbe make() && {
    probe_.row_type = row_type_of(row_);
    if (row_.format == Format::Smem) {
      add_scalar_load();
    } else if (row_.format == Format::Ds) {
      add_lds_access();
    } else {
      add_vector_access();
    }
    probe_.code = code_.take();
    return std::move(probe_);
  }

 private:
  // Aligned to its size, since gfx1013 gets other wide LDS accesses wrong.
  std::uint32_t place_in_slot() {
    const std::uint32_t step = std::bit_ceil(bytes_);
    return step * choices_.below(slot_bytes / step);
  }

  // Words of the row. Memory holds the same, so a plain probe takes other words than those at its place.
  Operand define(Operand first, OperandType type, std::uint32_t place) {
    const unsigned words = words_of(type);
    const unsigned distance = varies_ ? choices_.below(4) : words == 1 && first == data1 ? 1 : 2;
    const unsigned start = (place / 4 + distance) % 4 & (words == 1 ? 3 : 2);
    if (start + words <= 4 && !returns_into_data()) return nth(wrapper::row, start);
    for (unsigned i = 0; i < words; ++i) code_.add(v_mov_b32, nth(first, i), {nth(wrapper::row, (start + i) % 4)});
    return first;
  }

  [[nodiscard]] bool returns_into_data() const { return row_.format == Format::Mubuf && is_named(row_, "*atomic_*"); }

  void add_access(MemoryFields fields, std::uint32_t place) {
    fields.data = define(data, row_.sources[0], place);
    fields.data1 = define(data1, row_.sources[1], place);
    const Operand target = returns_into_data() ? data : destination;
    if (has(row_, rdna::ReadsDst) && target == destination) code_.add(v_mov_b32, target, {nth(wrapper::row, 3)});
    if (is_named(row_, "*d16_x *d16_xyz *d16_hi_x") && !writes_) {
      code_.add(v_mov_b32, nth(target, words_of(row_.result) - 1), {nth(wrapper::row, 3)});
    }
    code_.add_memory(row_.opcode, target, fields);
    if (is_named(row_, "*atomic_*") && !fields.glc) return;
    const unsigned words = returns_into_data() ? bytes_ / 4 : words_of(row_.result);
    for (unsigned i = 0; i < words; ++i) probe_.results.push_back(nth(target, i));
  }

  // Moves the words that hold an element, in one access.
  void move_lds(bool reads, std::uint32_t offset, Operand first) {
    constexpr rdna::Opcode loads[] = {ds_read_b32, ds_read_b64, ds_read_b96, ds_read_b128};
    constexpr rdna::Opcode stores[] = {ds_write_b32, ds_write_b64, ds_write_b96, ds_write_b128};
    const unsigned words = (bytes_ + 3) / 4;
    code_.add_memory((reads ? loads : stores)[words - 1], first,
                     {.address = wrapper::row_offset, .data = first, .offset = offset & ~3U});
    for (unsigned i = 0; i < words && reads; ++i) probe_.results.push_back(nth(first, i));
  }

  void add_lds_access() {
    std::vector<std::uint32_t> places{place_in_slot()};
    MemoryFields fields{.address = wrapper::row_offset, .offset = places[0]};
    probe_.lds_bytes = input_bytes_;
    if (is_named(row_, "*st64*")) {
      places = {0, input_bytes_};
      if (choices_.one_in(2)) std::swap(places[0], places[1]);
      fields.offset = places[1] / (64 * bytes_) << 8 | places[0] / (64 * bytes_);
      probe_.lds_bytes *= 2;
    } else if (is_named(row_, "ds_read2* ds_write2* ds_wrxchg2*")) {
      places.push_back((places[0] + bytes_ * choices_.between(1, slot_bytes / bytes_ - 1)) % slot_bytes);
      fields.offset = places[1] / bytes_ << 8 | places[0] / bytes_;
    } else if (is_named(row_, "*_src2_*")) {
      places = {0, slot_bytes / 2};
      fields.offset = places[1] / 4;
    }
    for (const std::uint32_t place : places)
      move_lds(false, place, nth(wrapper::row, (place / 4 + place / input_bytes_ * 2) % 4));
    add_access(fields, places[0] % slot_bytes);
    for (std::size_t i = 0; i < places.size() && writes_; ++i) move_lds(true, places[i], nth(read_back, 2 * i));
    code_.wait_for_memory();
  }

  // Some lanes' rows may lie past its end.
  void set_descriptor(std::uint32_t stride) {
    constexpr std::uint32_t selects_and_level = 0x1000fac;
    const std::uint32_t bounds = stride != 0 ? 1 : 3;
    const std::uint32_t bytes = varies_ && choices_.one_in(3) ? input_bytes_ / 2 : input_bytes_;
    const std::uint32_t format = is_named(row_, "*_format_*") ? choices_.pick(formats) : 22;
    code_.add(s_mov_b32, descriptor, {wrapper::input_address});
    code_.add(s_and_b32, descriptor + 1, {wrapper::input_address + 1, number(0xffff)});
    if (stride != 0) code_.add(s_or_b32, descriptor + 1, {descriptor + 1, number(stride << 16)});
    code_.add(s_mov_b32, descriptor + 2, {number(bytes / std::max(stride, 1U))});
    code_.add(s_mov_b32, descriptor + 3, {number(selects_and_level | format << 12 | bounds << 28)});
  }

  MemoryFields address_by_descriptor(std::uint32_t place) {
    const bool indexed = varies_ && choices_.one_in(2);
    set_descriptor(indexed ? slot_bytes : 0);
    return {.address = indexed ? wrapper::thread_id : wrapper::row_offset,
            .base = descriptor,
            .soffset = operand::zero,
            .offset = place,
            .format = row_.format == Format::Mtbuf ? choices_.pick(formats) : std::uint8_t{0},
            .offen = !indexed,
            .idxen = indexed};
  }

  // FLAT takes no offset on gfx1013.
  MemoryFields address_by_pointer(std::uint32_t place) {
    if (row_.format == Format::Global && !(varies_ && choices_.one_in(3))) {
      return {.address = wrapper::row_offset, .base = wrapper::input_address, .offset = place};
    }
    code_.add(v_add_nc_u32, address, {number(place), wrapper::row_offset});
    code_.add(v_mov_b32, address + 1, {wrapper::input_address + 1});
    rdna::Instruction low = make_instruction(v_add_co_u32, address, {wrapper::input_address, address});
    rdna::Instruction high = make_instruction(v_add_co_ci_u32, address + 1, {number(0), address + 1, operand::vcc_lo});
    low.sdst = high.sdst = operand::vcc_lo;
    code_.add(low);
    code_.add(high);
    return {.address = address};
  }

  void add_vector_access() {
    const std::uint32_t place = place_in_slot();
    const bool by_descriptor = row_.format == Format::Mubuf || row_.format == Format::Mtbuf;
    MemoryFields fields = by_descriptor ? address_by_descriptor(place) : address_by_pointer(place);
    fields.glc = is_named(row_, "*atomic_*") && !(varies_ && choices_.one_in(3));
    add_access(fields, place);
    code_.wait_for_memory();
    if (!writes_) return;
    // The load passes by the caches, which an atomic does not update. The store puts the row back.
    MemoryFields own_row{.address = wrapper::row_offset, .data = wrapper::row, .base = wrapper::input_address};
    MemoryFields fresh_row = own_row;
    fresh_row.glc = fresh_row.dlc = true;
    code_.add_memory(global_load_dwordx4, read_back, fresh_row);
    code_.wait_for_memory();
    code_.add_memory(global_store_dwordx4, 0, own_row);
    for (unsigned word = place / 4; 4 * word < place + bytes_; ++word) probe_.results.push_back(nth(read_back, word));
  }

  // From behind the rows, where no probe writes.
  void add_scalar_load() {
    const unsigned words = words_of(row_.result);
    MemoryFields fields{.base = wrapper::input_address, .offset = input_bytes_ + 4 * choices_.below(16)};
    if (is_named(row_, "s_buffer_*")) {
      input_bytes_ += scalar_table_bytes;
      set_descriptor(0);
      fields.base = descriptor;
    }
    code_.add_memory(row_.opcode, loaded_scalars, fields);
    code_.wait_for_memory();
    for (unsigned i = 0; i < words; ++i) {
      code_.add(v_mov_b32, probe_.results.emplace_back(nth(scalar_results, i)), {nth(loaded_scalars, i)});
    }
  }

  Choices& choices_;
  const OpcodeInfo& row_;
  std::uint32_t input_bytes_;
  bool varies_;
  std::uint32_t bytes_;  // of one element
  bool writes_;
  CodeWriter code_;
  PackedProbe probe_;
};

}  // namespace

bool has_memory_probe(const OpcodeInfo& row) {
  if (row.format == Format::Smem) return is_named(row, "s_load_* s_buffer_load_*");
  return row.format != Format::Scratch && !has(row, rdna::ReadsM0);
}

PackedProbe memory_probe(Choices& choices, const OpcodeInfo& row, const ProbeSetting& setting, Shape shape) {
  return MemoryProbe{choices, row, setting, shape}.make();
}

PackedProbe exchange_probe(Choices& choices, const ProbeSetting& setting, bool with_barriers) {
  const Launch& launch = setting.launch;
  const std::uint32_t partner = choices.between(1, (with_barriers ? launch.threads[0] : launch.wave_size) - 1);
  CodeWriter code;
  code.add_memory(ds_write_b32, 0, {.address = wrapper::row_offset, .data = nth(wrapper::row, choices.below(4))});
  code.wait_for_memory();
  if (with_barriers) code.add(s_barrier);
  code.add(v_xor_b32, address, {number(std::int64_t{slot_bytes} * partner), wrapper::row_offset});
  code.add_memory(ds_read_b32, destination, {.address = address});
  code.wait_for_memory();
  if (with_barriers) code.add(s_barrier);
  return {.code = code.take(), .results = {destination}, .lds_bytes = slot_bytes * launch.threads[0]};
}

}  // namespace lockstep::fuzz
