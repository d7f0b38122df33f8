// A generated program loads a few words for each thread, gives every data register a value, runs the body, and stores
// two checksums and its last results. Memory instructions are few because they are what a driver compiles slowest.

#include "fuzz/program_generator.hpp"

#include <algorithm>

#include "fuzz/programs/control_flow.hpp"
#include "fuzz/programs/values.hpp"

namespace lockstep::fuzz {
namespace {

using rdna::Operand;
using enum rdna::Opcode;

constexpr std::uint32_t wanted_lane_inputs = 256;

Operand nth(Operand first, std::size_t index) { return static_cast<Operand>(first + index); }

std::uint32_t thread_count(const Plan& plan) { return plan.launch.threads[0] * plan.launch.groups[0]; }

enum class Direction : std::uint8_t { Load, Store };

// Moves each thread's own words, by address or through the descriptor.
void add_transfer(Choices& choices, CodeWriter& code, Direction direction, Operand first, std::size_t words) {
  const bool loads = direction == Direction::Load;
  const bool by_descriptor = choices.one_in(2);
  const rdna::Opcode load = by_descriptor ? buffer_load_dwordx4 : global_load_dwordx4;
  const rdna::Opcode store = by_descriptor ? buffer_store_dwordx4 : global_store_dwordx4;
  code.add(v_lshlrev_b32, place::scratch, {Source::integer(std::countr_zero(4 * words)), place::thread_index});
  for (std::uint32_t word = 0; word < words; word += 4) {
    code.add_memory(loads ? load : store, nth(first, word),
                    {.address = place::scratch,
                     .data = nth(first, word),
                     .base = loads ? place::input_descriptor : place::output_descriptor,
                     .soffset = by_descriptor ? rdna::operand::zero : rdna::operand::null,
                     .offset = 4 * word,
                     .offen = by_descriptor});
  }
}

// Four scalars come from memory, one differs between waves, and one is a constant. The last instruction defines SCC.
void define_scalars(Choices& choices, CodeWriter& code) {
  code.add_memory(s_load_dwordx4, place::scalars, {.base = place::input_descriptor});
  code.wait_for_memory();
  const auto constant = static_cast<std::int32_t>(edge_value(choices, rdna::OperandType::B32));
  code.add(s_mov_b32, place::scalars + 4, {Source::integer(constant)});
  constexpr std::uint32_t wave_index_field = 6 << 16 | 6;
  code.add(s_bfe_u32, place::scalars + 5, {place::group_size_word, Source::literal(wave_index_field)});
  code.add(s_add_u32, place::scalars, {place::scalars, place::scalars + 5});
}

void add_prologue(Choices& choices, const Plan& plan, CodeWriter& code) {
  code.add(v_mad_u32_u24, place::thread_index,
           {place::group_id, Source::integer(plan.launch.threads[0]), place::thread_id});
  add_transfer(choices, code, Direction::Load, place::inputs, plan.input_types.size());
  define_scalars(choices, code);
  for (unsigned i = 0; i < place::vector_count; ++i) {
    code.add(v_mov_b32, nth(place::vectors, i), {nth(place::inputs, i % plan.input_types.size())});
  }
  code.add(v_mov_b32, place::vector_checksum, {Source::integer(0)});
  code.add(v_mov_b32, place::scalar_checksum, {Source::integer(0)});
  code.add_compare(v_cmp_gt_i32, rdna::operand::vcc_lo, {Source::integer(0), place::inputs + 1});
  code.add_compare(v_cmp_lt_u32, place::masks, {place::inputs + 2, place::inputs + 3});
  code.add_compare(v_cmp_lt_i32, place::masks + 2, {place::inputs, place::inputs + 2});
}

Words write_code(Choices& choices, const Plan& plan) {
  CodeWriter code;
  Registers registers(choices, plan, code);
  add_prologue(choices, plan, code);
  ControlFlow(choices, plan, code, registers).add_body();
  registers.checksum_all_but(place::vector_checksum, plan.output_words);
  add_transfer(choices, code, Direction::Store, place::vector_checksum, plan.output_words);
  code.add(s_endpgm);
  return code.take();
}

// The words come from a seed of their own, so that they do not use up a fuzzer's bytes.
InputSet make_input_set(std::uint64_t seed, const Plan& plan, std::uint32_t edge_odds) {
  Choices choices{seed};
  Words words;
  for (std::uint32_t thread = 0; thread < thread_count(plan); ++thread) {
    for (const rdna::OperandType type : plan.input_types) {
      words.push_back(choices.one_in(edge_odds) ? edge_value(choices, type) : ordinary_value(choices, type));
    }
  }
  return {.contents = {{.words = std::move(words)}, {.fill = 0xeeeeeeee}}};
}

}  // namespace

ProgramCase generate_program(Choices& choices) {
  const Plan plan = make_plan(choices);
  const std::uint64_t threads = thread_count(plan);
  ProgramCase program{.name = "generated"};
  Shader& shader = program.shader;
  shader.launch = plan.launch;
  shader.regions = {{"in", 0x2'0000'1000, threads * 4 * plan.input_types.size()},
                    {"out", 0x3'8000'0000, threads * 4 * plan.output_words}};
  for (const Region& region : shader.regions) add_descriptor(shader.launch.user_sgprs, region);
  shader.code = write_code(choices, plan);

  constexpr std::uint32_t edge_odds[] = {16, 2, 5, 1};
  const std::uint64_t set_count = std::clamp<std::uint64_t>((wanted_lane_inputs + threads - 1) / threads, 2, 8);
  const std::uint64_t seed = choices.wide();
  for (std::uint64_t set = 0; set < set_count; ++set) {
    program.inputs.push_back(make_input_set(mix(seed + set), plan, edge_odds[set % std::size(edge_odds)]));
  }
  return program;
}

}  // namespace lockstep::fuzz
