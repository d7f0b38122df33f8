#include "fuzz/programs/frame.hpp"

#include <bit>

#include "fuzz/programs/values.hpp"

namespace lockstep::fuzz {
namespace {

using rdna::Operand;
using rdna::OperandType;
using enum rdna::Opcode;
namespace operand = rdna::operand;

constexpr unsigned slot_words = work::slot_bytes / 4;

std::uint32_t work_bytes(const Plan& plan) { return work::thread_slots + plan.thread_count() * work::slot_bytes; }

// Moves each thread's own words, by address or through the descriptor.
void add_transfer(Draft& draft, bool loads, Operand first, unsigned at, std::size_t words) {
  const bool by_descriptor = draft.choices.one_in(2);
  const rdna::Opcode load = by_descriptor ? buffer_load_dwordx4 : global_load_dwordx4;
  const rdna::Opcode store = by_descriptor ? buffer_store_dwordx4 : global_store_dwordx4;
  const std::size_t stride = 4 * (loads ? words : draft.plan.output_words);
  if (std::has_single_bit(stride)) {
    draft.code.add(v_lshlrev_b32, place::temp, {Source::integer(std::countr_zero(stride)), place::thread_index});
  } else {
    draft.code.add(v_mul_u32_u24, place::temp,
                   {Source::integer(static_cast<std::int64_t>(stride)), place::thread_index});
  }
  for (std::uint32_t word = 0; word < words; word += 4) {
    draft.code.add_memory(loads ? load : store, nth(first, word),
                          {.address = place::temp,
                           .data = nth(first, word),
                           .base = loads ? place::input_descriptor : place::output_descriptor,
                           .soffset = by_descriptor ? operand::zero : operand::null,
                           .offset = 4 * (at + word),
                           .offen = by_descriptor});
  }
}

// Four scalars come from memory, and differ between waves. The last instruction defines SCC.
void define_scalars(Draft& draft) {
  CodeWriter& code = draft.code;
  constexpr std::uint32_t wave_index_field = 6 << 16 | 6;
  code.add(s_bfe_u32, place::wave_index, {place::group_size_word, Source::literal(wave_index_field)});
  code.add(s_lshl_b32, place::scalar_temp, {place::wave_index, Source::integer(5)});
  code.add_memory(s_load_dwordx4, place::scalars, {.base = place::input_descriptor, .soffset = place::scalar_temp});
  code.wait_for_memory();
  const auto constant = static_cast<std::int32_t>(edge_value(draft.choices, OperandType::B32));
  code.add(s_mov_b32, place::scalars + 4, {Source::integer(constant)});
  code.add(s_add_u32, place::scalars + 5, {place::scalars, place::scalars + 2});
}

void set_flat_scratch(CodeWriter& code) {
  constexpr std::uint32_t flat_scratch_low = 31 << 11 | 20;  // all of that hardware register; the high word is next
  code.add(s_add_u32, place::scalar_temp,
           {place::scratch_wave_offset, Source::integer(static_cast<std::uint32_t>(scratch_address))});
  code.add(s_addc_u32, place::scalar_temp + 1, {Source::integer(0), Source::integer(scratch_address >> 32)});
  for (const unsigned word : {0, 1})
    code.add_immediate(s_setreg_b32, flat_scratch_low + word, nth(place::scalar_temp, word));
}

// Moves a thread's whole slot from the inputs, or to the wide vectors.
void transfer_slot(Draft& draft, rdna::Opcode opcode) {
  if (rdna::info(opcode).format == rdna::Format::Ds) {
    draft.code.add(v_lshlrev_b32, place::address,
                   {Source::integer(std::countr_zero(work::slot_bytes)), place::thread_id});
  } else {
    draft.code.add(v_mov_b32, place::address, {Source::integer(0)});
  }
  for (unsigned word = 0; word < slot_words; word += 4) {
    const Operand data = nth(place::inputs, word % draft.plan.input_types.size());
    draft.code.add_memory(opcode, nth(place::wide_vectors, word),
                          {.address = place::address, .data = data, .offset = 4 * word});
  }
  draft.code.wait_for_memory();
}

void checksum_slot(Draft& draft, rdna::Opcode load) {
  transfer_slot(draft, load);
  for (unsigned word = 0; word < slot_words; ++word) draft.registers.checksum(nth(place::wide_vectors, word));
}

}  // namespace

ProgramCase empty_case(const Plan& plan) {
  const std::uint64_t threads = plan.thread_count();
  ProgramCase program{.name = "generated"};
  Shader& shader = program.shader;
  shader.launch = plan.launch;
  shader.regions = {{"in", 0x2'0000'1000, threads * 4 * plan.input_types.size()},
                    {"out", 0x3'8000'0000, threads * 4 * plan.output_words}};
  Words& user_sgprs = shader.launch.user_sgprs;
  for (const Region& region : shader.regions) add_descriptor(user_sgprs, region);
  user_sgprs.insert(user_sgprs.end(), {static_cast<std::uint32_t>(work::address), work::address >> 32});
  if (plan.work_region) shader.regions.push_back({"work", work::address, work_bytes(plan)});
  if (plan.has_scratch()) {
    const Launch& launch = plan.launch;
    const std::uint64_t lanes = std::uint64_t{launch.groups[0]} * launch.waves_per_group() * launch.wave_size;
    shader.regions.push_back({"scratch", scratch_address, lanes * launch.scratch_bytes, true});
  }
  return program;
}

InputSet make_input_set(std::uint64_t seed, const Plan& plan, std::uint32_t edge_odds) {
  Choices choices{seed};
  Words words;
  for (std::uint32_t thread = 0; thread < plan.thread_count(); ++thread) {
    for (const OperandType type : plan.input_types) {
      words.push_back(choices.one_in(edge_odds) ? edge_value(choices, type) : ordinary_value(choices, type));
    }
    // Equal operands are an edge of every compare.
    if (choices.one_in(4 * edge_odds)) {
      const std::size_t first = words.size() - plan.input_types.size();
      for (std::size_t i = first + 2; i < words.size(); ++i) words[i] = words[i - 2];
    }
  }
  InputSet input{.contents = {{.words = std::move(words)}, {.fill = 0xeeeeeeee}}};
  if (plan.work_region) input.contents.push_back({.seed = choices.word()});
  if (plan.has_scratch()) input.contents.emplace_back();
  return input;
}

void add_prologue(Draft& draft) {
  const Plan& plan = draft.plan;
  CodeWriter& code = draft.code;
  code.add(v_mad_u32_u24, place::thread_index,
           {place::group_id, Source::integer(plan.launch.threads[0]), place::thread_id});
  add_transfer(draft, true, place::inputs, 0, plan.input_types.size());
  if (plan.has_scratch()) set_flat_scratch(code);
  define_scalars(draft);
  for (unsigned i = 0; i < place::vector_count; ++i) {
    code.add(v_mov_b32, nth(place::vectors, i), {nth(place::inputs, i % plan.input_types.size())});
  }
  code.add(v_mov_b32, place::vector_checksum, {Source::integer(0)});
  code.add(v_mov_b32, place::scalar_checksum, {Source::integer(0)});
  code.add_compare(v_cmp_gt_i32, operand::vcc_lo, {Source::integer(0), place::inputs + 1});
  code.add_compare(v_cmp_lt_u32, place::masks, {place::inputs + 2, place::inputs + 3});
  code.add_compare(v_cmp_lt_i32, place::masks + 2, {place::inputs, place::inputs + 2});
  if (plan.lds_slots) transfer_slot(draft, ds_write_b128);
  if (plan.has_scratch()) transfer_slot(draft, scratch_store_dwordx4);
}

void checksum_slots(Draft& draft) {
  if (draft.plan.lds_slots) checksum_slot(draft, ds_read_b128);
  if (draft.plan.has_scratch()) checksum_slot(draft, scratch_load_dwordx4);
}

void add_stores(Draft& draft, Operand first, unsigned at, unsigned words) {
  add_transfer(draft, false, first, at, words);
}

}  // namespace lockstep::fuzz
