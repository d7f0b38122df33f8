// A thread's output is 24 words: two checksums (of LDS, scratch and wide scalar loads), the six data VGPRs, the six
// data SGPRs, VCC, two more lane masks and EXEC as two words each, SCC, and a zero. Where the frame may not read
// masks as numbers, the two words of each are the lane's own bit and a zero.
#include "fuzz/sweeps/sweep.hpp"

#include "fuzz/programs/control_flow.hpp"
#include "fuzz/programs/frame.hpp"
#include "fuzz/programs/opcode_families.hpp"
#include "fuzz/programs/statements.hpp"
#include "fuzz/programs/values.hpp"
#include "recompiler/rdna/codec.hpp"

namespace lockstep::fuzz {
namespace {

using rdna::Format;
using rdna::OpcodeInfo;
using rdna::Operand;
using rdna::OperandType;
using enum rdna::Opcode;
namespace operand = rdna::operand;

constexpr unsigned vector_words = 2 + place::vector_count;
constexpr unsigned scalar_words = 16;

bool is_scalar(const OpcodeInfo& row) { return row.format < Format::Vop1; }

OperandType input_type(Choices& choices, const OpcodeInfo& row, unsigned source) {
  if (is_named(row, "*_format_* *_mix* s_*_mode s_setreg_*")) {
    return choices.pick({OperandType::F32, OperandType::F16, OperandType::F32, OperandType::B32});
  }
  if (is_memory_access(row)) {
    if (is_named(row, "*_f64 *atomic_f*_x2")) return OperandType::F64;
    return is_named(row, "*_f32 *atomic_f*") ? OperandType::F32 : OperandType::B32;
  }
  while (source > 0 && (row.sources[source] == OperandType::None || row.sources[source] == OperandType::Mask)) --source;
  return element_of(row.sources[source]);
}

Plan plan_for(Choices& choices, const OpcodeInfo& row, const Repertoire& allowed) {
  Plan plan{.launch = launch_with_waves(choices, allowed),
            .statements = {Statement::Compute},
            .families = {{v_add_nc_u32, s_add_u32}},
            .output_words = vector_words + scalar_words,
            .allowed = allowed};
  plan.allowed.refused.erase(row.opcode);
  Launch& launch = plan.launch;
  const std::uint32_t waves = row.opcode == s_barrier ? 3 : choices.pick({1U, 1U, 2U});
  launch.threads[0] = launch.wave_size * std::min(waves, std::max(allowed.most_threads / launch.wave_size, 1U));
  if (choices.one_in(6) && allowed.partial_waves) launch.threads[0] -= choices.between(1, launch.wave_size - 1);
  if (!plan.launch_suits(row)) launch.wave_size = launch.threads[0] = allowed.wave_size.value_or(64);
  if (!plan.launch_suits(row)) launch.wave_size = launch.threads[0] = 64;
  if (is_memory_access(row) && choices.one_in(4) && allowed.several_groups) launch.groups[0] = 2;
  launch.mode = allowed.nearest(choose_float_mode(choices, 2));

  for (const unsigned source : {0, 1, 2, 0}) {
    const OperandType type = input_type(choices, row, source);
    plan.input_types.push_back(type == OperandType::F64 ? OperandType::B32 : type);
    plan.input_types.push_back(type);
  }
  plan.modifiers = !choices.one_in(3) && allowed.modifiers;
  plan.sdwa = allowed.sdwa;
  plan.dpp = allowed.dpp;
  plan.masks_as_data = choices.one_in(4) && allowed.masks_as_data;
  plan.misaligned = choices.one_in(2) && allowed.misaligned;
  plan.provide_for(row);
  if (row.opcode == s_barrier) launch.lds_bytes = 4 * launch.threads[0];
  if (row.format == Format::Flat && choices.one_in(3) && allowed.has_lds()) plan.add_lds_slots();
  if (choices.one_in(10) && allowed.large_lds) plan.enlarge_lds(choices);
  if ((row.format == Format::Flat || row.format == Format::Mubuf) && choices.one_in(4) && allowed.has_scratch())
    plan.add_scratch();
  return plan;
}

// Clears a mask, or one half of it, for some inputs.
void clear_at_times(Draft& draft, Operand mask) {
  if (!draft.plan.allowed.frame_reads_masks) {
    // With the same operands in every lane, a compare gives all of EXEC or nothing.
    draft.code.add(v_mov_b32, place::temp, {nth(place::scalars, draft.choices.between(1, 3))});
    draft.code.add_compare(v_cmp_lt_u32, place::scalar_temp, {place::scalars, place::temp});
    draft.attempt([&] { draft.code.add(draft.for_masks(s_and_b32), mask, {mask, place::scalar_temp}); });
    draft.registers.redefine_scc();
    return;
  }
  for (unsigned word = 0; word < draft.plan.launch.wave_size / 32; ++word) {
    draft.code.add(s_bitcmp1_b32, 0, {nth(place::scalars, word), Source::integer(draft.choices.below(4))});
    draft.code.add(s_cselect_b32, nth(mask, word), {nth(mask, word), Source::integer(0)});
  }
  draft.code.add(s_bitcmp1_b32, 0, {place::scalars + 3, Source::integer(0)});
}

void narrow_exec(Draft& draft, const OpcodeInfo& row) {
  const bool branches = has(row, rdna::Branches);
  if (row.opcode == s_barrier || (!branches && !draft.choices.one_in(2))) return;
  draft.code.add(draft.for_masks(s_mov_b32), operand::exec_lo, {place::masks});
  if (branches || draft.choices.one_in(4)) clear_at_times(draft, operand::exec_lo);
  if (branches) clear_at_times(draft, operand::vcc_lo);
}

// A recompiler must know which fields each opcode reads, which only a mode that it cannot foresee will show.
void vary_mode(Draft& draft, const OpcodeInfo& row) {
  const Repertoire& allowed = draft.plan.allowed;
  if (!is_named(row, "*_f16* *_f32* *_f64* *_fmin* *_fmax* *_fcmpswap*") || !draft.choices.one_in(6)) return;
  if (allowed.varying_modes && permits(allowed, Statement::ModeChange))
    draft.attempt([&] { add_mode_from_data(draft); });
}

void store_everything(Draft& draft) {
  CodeWriter& code = draft.code;
  const rdna::Opcode move = draft.for_masks(s_mov_b32);
  code.add(move, place::scalar_temp, {operand::exec_lo});
  code.add(move, operand::exec_lo, {place::saved_execs});
  const bool as_numbers = draft.plan.allowed.frame_reads_masks;
  Operand next = place::wide_vectors;
  const auto copy = [&](Source source) { code.add(v_mov_b32, next++, {source}); };
  checksum_slots(draft);
  for (unsigned i = 0; i < place::scalar_count; ++i) copy(nth(place::scalars, i));
  for (const Operand mask : {operand::vcc_lo, place::masks, nth(place::masks, 2), place::scalar_temp}) {
    as_numbers ? copy(mask) : code.add(v_cndmask_b32, next++, {Source::integer(0), Source::integer(1), mask});
    copy(as_numbers && draft.plan.launch.wave_size == 64 ? nth(mask, 1) : operand::zero);
  }
  if (!as_numbers) code.add(s_cselect_b32, place::scc_copy, {Source::integer(1), Source::integer(0)});
  copy(as_numbers ? operand::scc : place::scc_copy);
  copy(operand::zero);
  add_stores(draft, place::vector_checksum, 0, vector_words);
  add_stores(draft, place::wide_vectors, vector_words, scalar_words);
}

// Seeded words are seldom edges. The shift sets each thread against the values of another.
void fill_work_with_inputs(const Shader& shader, InputSet& input) {
  constexpr std::size_t work_region = 2;
  constexpr std::size_t shift = 10;
  const Words& inputs = input.contents.front().words;
  Words words(shader.regions[work_region].size / 4);
  for (std::size_t i = 0; i < words.size(); ++i) words[i] = inputs[(i + shift) % inputs.size()];
  input.contents[work_region] = {.words = std::move(words)};
}

std::size_t find_instruction(const Words& code, std::size_t first, std::size_t end, rdna::Opcode opcode) {
  while (first < end) {
    const rdna::Instruction instruction = *rdna::decode(code, first);
    if (instruction.opcode == opcode) break;
    first += instruction.words;
  }
  return first;
}

}  // namespace

Result<std::vector<rdna::Opcode>> swept_opcodes(std::string_view patterns) {
  LOCKSTEP_ASSIGN(auto opcodes, opcodes_named(patterns));
  std::erase_if(opcodes, [](rdna::Opcode opcode) { return rdna::info(opcode).format >= Format::Mimg; });
  if (opcodes.empty())
    return bad_input("'{}' names no opcode that has a sweep; images and exports have none", patterns);
  return opcodes;
}

Sweep generate_sweep(Choices& choices, rdna::Opcode opcode, const Repertoire& allowed) {
  const OpcodeInfo& row = rdna::info(opcode);
  const Plan plan = plan_for(choices, row, allowed);
  Draft draft(choices, plan);
  add_prologue(draft);
  draft.code.add(draft.for_masks(s_mov_b32), place::saved_execs, {operand::exec_lo});
  narrow_exec(draft, row);
  vary_mode(draft, row);
  const bool ends = is_named(row, "s_endpgm*");
  if (ends) store_everything(draft);
  const std::size_t first = draft.code.here();
  ControlFlow(draft).add_sample(row);
  const std::size_t end = draft.code.here();
  if (!ends) store_everything(draft);
  draft.code.add(s_endpgm);

  Sweep sweep{empty_case(plan)};
  sweep.program.name = row.mnemonic;
  sweep.program.shader.code = draft.code.take();
  sweep.instruction = find_instruction(sweep.program.shader.code, first, end, opcode);
  // A scalar instruction meets only one value for each wave and input set.
  constexpr std::uint32_t edge_odds[] = {1, 2, 16};
  const std::uint64_t seed = choices.wide();
  for (unsigned set = 0; set < (is_scalar(row) ? 9 : 3); ++set) {
    InputSet input = make_input_set(mix(seed + set), plan, edge_odds[set % std::size(edge_odds)]);
    if (plan.work_region && is_named(row, "*atomic_* *load_format_*"))
      fill_work_with_inputs(sweep.program.shader, input);
    sweep.program.inputs.push_back(std::move(input));
  }
  return sweep;
}

Sweep numbered_sweep(rdna::Opcode opcode, std::uint64_t seed, std::uint64_t round, const Repertoire& allowed) {
  Choices choices = Choices::for_case(mix(seed) + static_cast<std::uint64_t>(opcode), round);
  return generate_sweep(choices, opcode, allowed);
}

}  // namespace lockstep::fuzz
