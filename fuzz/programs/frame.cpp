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

// By shifts and sums. It uses the second temporary.
void add_multiple(CodeWriter& code, Operand sum, Operand value, std::size_t factor) {
  for (; factor != 0; factor &= factor - 1) {
    code.add(v_lshlrev_b32, place::temp + 1, {Source::integer(std::countr_zero(factor)), value});
    code.add(v_add_nc_u32, sum, {place::temp + 1, sum});
  }
}

void define_thread_index(Draft& draft) {
  const Plan& plan = draft.plan;
  const std::uint32_t threads = plan.launch.threads[0];
  if (plan.allowed.has_fused_frame()) {
    draft.code.add(v_mad_u32_u24, place::thread_index, {plan.group_id(), Source::integer(threads), place::thread_id});
    return;
  }
  draft.code.add(v_mov_b32, place::thread_index, {place::thread_id});
  if (plan.launch.groups[0] == 1) return;
  draft.code.add(v_mov_b32, place::temp, {plan.group_id()});
  add_multiple(draft.code, place::thread_index, place::temp, threads);
}

rdna::Opcode transfer_opcode(bool loads, bool by_descriptor, bool wide) {
  if (by_descriptor && loads) return wide ? buffer_load_dwordx4 : buffer_load_dword;
  if (by_descriptor) return wide ? buffer_store_dwordx4 : buffer_store_dword;
  if (loads) return wide ? global_load_dwordx4 : global_load_dword;
  return wide ? global_store_dwordx4 : global_store_dword;
}

// Moves each thread's own words, by address or through the descriptor.
void add_transfer(Draft& draft, bool loads, Operand first, unsigned at, std::size_t words) {
  const Repertoire& allowed = draft.plan.allowed;
  const bool by_descriptor = allowed.buffer_frame && (draft.choices.one_in(2) || !allowed.global_frame);
  const std::size_t stride = 4 * (loads ? words : draft.plan.output_words);
  if (std::has_single_bit(stride)) {
    draft.code.add(v_lshlrev_b32, place::temp, {Source::integer(std::countr_zero(stride)), place::thread_index});
  } else if (allowed.has_fused_frame()) {
    draft.code.add(v_mul_u32_u24, place::temp,
                   {Source::integer(static_cast<std::int64_t>(stride)), place::thread_index});
  } else {
    draft.code.add(v_mov_b32, place::temp, {Source::integer(0)});
    add_multiple(draft.code, place::temp, place::thread_index, stride);
  }
  for (std::uint32_t word = 0; word < words; word += draft.plan.words_at_once()) {
    draft.code.add_memory(transfer_opcode(loads, by_descriptor, allowed.wide_frame), nth(first, word),
                          {.address = place::temp,
                           .data = nth(first, word),
                           .base = loads ? place::input_descriptor : place::output_descriptor,
                           .soffset = by_descriptor ? operand::zero : operand::null,
                           .offset = 4 * (at + word),
                           .offen = by_descriptor});
  }
}

// Four scalars come from memory and differ between waves, if they may. The last instruction defines SCC.
void define_scalars(Draft& draft) {
  CodeWriter& code = draft.code;
  const Plan& plan = draft.plan;
  rdna::MemoryFields fields{.base = place::input_descriptor};
  if (plan.launch.group_size_word) {
    constexpr std::uint32_t wave_index_field = 6 << 16 | 6;
    code.add(s_bfe_u32, place::wave_index, {plan.group_size_word(), Source::literal(wave_index_field)});
    code.add(s_lshl_b32, place::scalar_temp, {place::wave_index, Source::integer(5)});
    fields.soffset = place::scalar_temp;
  } else {
    code.add(s_mov_b32, place::wave_index, {Source::integer(0)});
  }
  if (plan.allowed.scalars_by_address || plan.allowed.scalars_by_descriptor) {
    code.add_memory(plan.allowed.scalars_by_address ? s_load_dwordx4 : s_buffer_load_dwordx4, place::scalars, fields);
  } else {
    for (unsigned i = 0; i < 4; ++i) {
      const auto value = i % 2 == 0 ? ordinary_value : edge_value;
      const auto bits = static_cast<std::int32_t>(value(draft.choices, plan.input_types[i]));
      code.add(s_mov_b32, nth(place::scalars, i), {Source::integer(bits)});
    }
  }
  code.wait_for_memory();
  const auto constant = static_cast<std::int32_t>(edge_value(draft.choices, OperandType::B32));
  if (draft.choices.one_in(8) && plan.launch.group_size_word && plan.allowed.has(s_and_b32)) {
    constexpr std::uint32_t first_wave_and_count = 1U << 31 | 63;
    code.add(s_and_b32, place::scalars + 4, {plan.group_size_word(), Source::literal(first_wave_and_count)});
  } else {
    code.add(s_mov_b32, place::scalars + 4, {Source::integer(constant)});
  }
  code.add(s_add_u32, place::scalars + 5, {place::scalars, place::scalars + 2});
}

void set_flat_scratch(Draft& draft) {
  CodeWriter& code = draft.code;
  constexpr std::uint32_t flat_scratch_low = 31 << 11 | 20;  // all of that hardware register; the high word is next
  code.add(s_add_u32, place::scalar_temp,
           {draft.plan.scratch_wave_offset(), Source::integer(static_cast<std::uint32_t>(scratch_address))});
  code.add(s_addc_u32, place::scalar_temp + 1, {Source::integer(0), Source::integer(scratch_address >> 32)});
  for (const unsigned word : {0, 1})
    code.add_immediate(s_setreg_b32, flat_scratch_low + word, nth(place::scalar_temp, word));
}

// Moves a thread's whole slot from the inputs, or to the wide vectors.
void transfer_slot(Draft& draft, rdna::Opcode wide, rdna::Opcode narrow) {
  const rdna::Opcode opcode = draft.plan.allowed.has(wide) ? wide : narrow;
  const bool in_lds = rdna::info(opcode).format == rdna::Format::Ds;
  const std::uint32_t start = in_lds ? draft.plan.lds_start : 0;
  if (in_lds) {
    draft.code.add(v_lshlrev_b32, place::address, {Source::integer(work::slot_shift), place::thread_id});
  } else {
    draft.code.add(v_mov_b32, place::address, {Source::integer(0)});
  }
  for (unsigned word = 0; word < slot_words; word += opcode == wide ? 4 : 1) {
    const Operand data = nth(place::inputs, word % draft.plan.input_types.size());
    draft.code.add_memory(opcode, nth(place::wide_vectors, word),
                          {.address = place::address, .data = data, .offset = start + 4 * word});
  }
  draft.code.wait_for_memory();
}

void checksum_slot(Draft& draft, rdna::Opcode wide, rdna::Opcode narrow) {
  transfer_slot(draft, wide, narrow);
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
  if (plan.work_region) shader.regions.push_back({"work", work::address, work_bytes(plan)});
  if (plan.has_work_descriptor()) {
    add_descriptor(user_sgprs, shader.regions.back());
  } else {
    user_sgprs.insert(user_sgprs.end(), {static_cast<std::uint32_t>(work::address), work::address >> 32});
  }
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
  define_thread_index(draft);
  add_transfer(draft, true, place::inputs, 0, plan.input_types.size());
  if (plan.has_scratch()) set_flat_scratch(draft);
  define_scalars(draft);
  for (unsigned i = 0; i < place::vector_count; ++i) {
    code.add(v_mov_b32, nth(place::vectors, i), {nth(place::inputs, i % plan.input_types.size())});
  }
  code.add(v_mov_b32, place::vector_checksum, {Source::integer(0)});
  code.add(v_mov_b32, place::scalar_checksum, {Source::integer(0)});
  if (plan.allowed.has_fused_frame()) {
    code.add_compare(v_cmp_gt_i32, operand::vcc_lo, {Source::integer(0), place::inputs + 1});
  } else {
    code.add_compare(v_cmp_lt_u32, operand::vcc_lo, {place::inputs, place::inputs + 1});
  }
  code.add_compare(v_cmp_lt_u32, place::masks, {place::inputs + 2, place::inputs + 3});
  code.add_compare(plan.allowed.has_fused_frame() ? v_cmp_lt_i32 : v_cmp_lt_u32, place::masks + 2,
                   {place::inputs, place::inputs + 2});
  if (plan.lds_slots) transfer_slot(draft, ds_write_b128, ds_write_b32);
  if (plan.has_scratch()) transfer_slot(draft, scratch_store_dwordx4, scratch_store_dword);
  if (plan.has_stack()) code.add(v_mov_b32, place::spills, {Source::integer(0)});
}

void checksum_slots(Draft& draft) {
  if (draft.plan.lds_slots) checksum_slot(draft, ds_read_b128, ds_read_b32);
  if (draft.plan.has_scratch()) checksum_slot(draft, scratch_load_dwordx4, scratch_load_dword);
}

void add_stores(Draft& draft, Operand first, unsigned at, unsigned words) {
  add_transfer(draft, false, first, at, words);
}

}  // namespace lockstep::fuzz
