// The statements are those of generated programs. Here they get another start and end, and their VGPRs move clear of
// the wrapper's.
#include "fuzz/packs/packed_probe.hpp"

#include <algorithm>

#include "fuzz/packs/memory_probes.hpp"
#include "fuzz/programs/control_flow.hpp"
#include "fuzz/programs/opcode_families.hpp"
#include "fuzz/programs/values.hpp"
#include "fuzz/reduce/registers.hpp"
#include "recompiler/rdna/codec.hpp"

namespace lockstep::fuzz {
namespace {

using rdna::Format;
using rdna::Instruction;
using rdna::OpcodeInfo;
using rdna::Operand;
using rdna::OperandType;
using enum rdna::Opcode;
namespace operand = rdna::operand;

constexpr unsigned row_words = 4;
constexpr unsigned plain_tries = 24;
constexpr unsigned sequence_results = 4;
constexpr Operand masks[] = {operand::vcc_lo, place::masks, place::masks + 2};
static_assert(place::inputs == wrapper::row && place::thread_id == wrapper::thread_id);

// Their results vary within a bound, which a checksum cannot pass on.
constexpr std::string_view approximate = "v_rcp* v_rsq* v_sqrt* v_exp_* v_log_* v_sin_* v_cos_*";

bool is_among(Operand name, Operand first, unsigned count) { return name >= first && name < first + count; }

Operand moved(Operand name) {
  const bool stays = name <= place::thread_id || is_among(name, place::inputs, row_words);
  return stays ? name : nth(wrapper::free_vectors, name - operand::first_vgpr);
}

// Instructions keep their lengths, and so branches their offsets.
Words with_moved_vectors(const Words& code, std::uint32_t wave_size) {
  CodeWriter writer;
  for (Instruction instruction : rdna::instructions_in(code)) {
    for_each_register_field(instruction, wave_size, [](Operand& first, unsigned, bool) { first = moved(first); });
    writer.add(instruction);
  }
  return writer.take();
}

OperandType row_type_of(const OpcodeInfo& row) {
  if (is_named(row, "*_mix* s_*_mode s_setreg_*")) return OperandType::F32;
  const OperandType type = element_of(row.sources[0]);
  return is_float(type) && row.opcode != v_cndmask_b32 ? type : OperandType::B32;
}

Plan bare_plan(const ProbeSetting& setting, OperandType type) {
  Plan plan;
  plan.allowed = setting.allowed;
  plan.allowed.frame_reads_masks = false;
  plan.launch = setting.launch;
  plan.statements = {Statement::Compute};
  plan.families = {{v_add_nc_u32}};
  plan.input_types.assign(row_words, type);
  return plan;
}

// Gives a value to each data register that the statements touch.
void define_registers(CodeWriter& code, shrink::Registers touched, Choices& choices, const ProbeSetting& setting,
                      OperandType type, bool constant_scalars) {
  const auto input = [](unsigned i) { return nth(place::inputs, i % row_words); };
  if (touched.contains(operand::scc)) touched.insert({place::scalars, nth(place::scalars, 1)});
  const auto constants = make_row(choices, type);
  for (unsigned i = 0; i < place::scalar_count; ++i) {
    const Operand name = nth(place::scalars, i);
    if (!touched.contains(name)) continue;
    const Source constant = Source::integer(static_cast<std::int32_t>(constants[i % row_words]));
    constant_scalars ? code.add(s_mov_b32, name, {constant}) : code.add(v_readfirstlane_b32, name, {input(i)});
  }
  if (touched.contains(operand::scc)) code.add(s_add_u32, place::scalar_temp, {place::scalars, nth(place::scalars, 1)});
  for (unsigned i = 0; i < place::vector_count; ++i) {
    if (touched.contains(nth(place::vectors, i))) code.add(v_mov_b32, nth(place::vectors, i), {input(i)});
  }
  for (const Operand checksum : {place::vector_checksum, place::scalar_checksum}) {
    if (touched.contains(checksum)) code.add(v_mov_b32, checksum, {operand::zero});
  }
  for (unsigned i = 0; i < std::size(masks); ++i) {
    const bool has_high_half = setting.launch.wave_size == 64 && touched.contains(nth(masks[i], 1));
    if (has_high_half || touched.contains(masks[i])) code.add_compare(v_cmp_lt_u32, masks[i], {input(i), input(i + 1)});
  }
}

// A lane mask is read lane by lane, which a narrow runner can do too.
std::vector<Operand> read_results(CodeWriter& code, const shrink::Registers& written) {
  std::vector<Operand> results;
  Operand next = place::wide_vectors;
  const auto copy = [&](rdna::Opcode opcode, const Sources& sources) {
    code.add(opcode, results.emplace_back(next++), sources);
  };
  for (const Operand name : written) {
    if (is_among(name, place::vector_checksum, 2 + place::vector_count)) results.push_back(name);
    if (is_among(name, place::scalars, place::scalar_count)) copy(v_mov_b32, {name});
    if (std::ranges::count(masks, name) != 0) copy(v_cndmask_b32, {operand::zero, Source::integer(1), name});
    if (name != operand::scc) continue;
    code.add(s_cselect_b32, place::scalar_temp, {Source::integer(1), operand::zero});
    copy(v_mov_b32, {place::scalar_temp});
  }
  results.resize(std::min<std::size_t>(results.size(), wrapper::result_count));
  return results;
}

// `results` are the registers to read afterwards; by default, all that are written.
PackedProbe complete(const Words& statements, Choices& choices, const ProbeSetting& setting, OperandType type,
                     bool constant_scalars, const shrink::Registers& results = {}) {
  shrink::RegisterUse use = shrink::register_use(shrink::list_code(statements), setting.launch.wave_size);
  if (!results.empty()) use.written = results;
  use.touched.insert(results.begin(), results.end());
  CodeWriter code;
  define_registers(code, use.touched, choices, setting, type, constant_scalars || setting.constant_scalars());
  code.append(statements);
  PackedProbe probe{.results = read_results(code, use.written), .row_type = type};
  probe.code = with_moved_vectors(code.take(), setting.launch.wave_size);
  for (Operand& name : probe.results) name = moved(name);
  return probe;
}

Words sample(Choices& choices, const Plan& plan, const OpcodeInfo& row, bool some_lanes_off) {
  Draft draft(choices, plan);
  if (some_lanes_off) draft.code.add(draft.for_masks(s_mov_b32), operand::exec_lo, {place::masks});
  ControlFlow(draft).add_sample(row);
  if (some_lanes_off) draft.code.add(draft.for_masks(s_mov_b32), operand::exec_lo, {Source::integer(-1)});
  return draft.code.take();
}

// Constants and repeated operands can hide a fault, so the more words of the row an instruction reads, the better.
std::size_t distinct_inputs(const Words& code, const OpcodeInfo& row) {
  std::set<unsigned> words;
  for (const Instruction& instruction : rdna::instructions_in(code)) {
    if (instruction.opcode != row.opcode) continue;
    if (instruction.encoding != row.format && row.format != Format::Vopc && !has(row, rdna::WritesMask)) return 0;
    for (unsigned i = 0; i < row.sources.size() && row.sources[i] != OperandType::None; ++i) {
      const Operand source = instruction.src[i];
      if (is_among(source, place::inputs, row_words)) words.insert(source - place::inputs);
      if (is_among(source, place::vectors, place::vector_count)) words.insert((source - place::vectors) % row_words);
      const bool is_scalar = row.format < Format::Vop1 && is_among(source, place::scalars, place::scalar_count);
      if (is_scalar) words.insert((source - place::scalars) % row_words);
    }
  }
  return words.size();
}

Words plain_sample(Choices& choices, const Plan& plan, const OpcodeInfo& row) {
  Words best = sample(choices, plan, row, false);
  for (unsigned tries = 1; tries < plain_tries; ++tries) {
    Words next = sample(choices, plan, row, false);
    if (distinct_inputs(next, row) > distinct_inputs(best, row)) best = std::move(next);
  }
  return best;
}

void vary(Choices& choices, const ProbeSetting& setting, Plan& plan) {
  plan.modifiers = !choices.one_in(3);
  plan.sdwa = choices.one_in(2);
  plan.dpp = choices.one_in(2) && !setting.narrow;
  plan.masks_as_data = choices.one_in(4) && !setting.narrow;
}

// Calls show addresses, memory has probes of its own, and the next probe must find the launch's mode.
Repertoire for_sequences(const ProbeSetting& setting) {
  Repertoire allowed = setting.allowed;
  allowed.calls = allowed.lds_exchanges = allowed.far_branches = allowed.several_ends = false;
  allowed.frame_reads_masks = allowed.fused_frame = allowed.varying_modes = false;
  if (setting.narrow) allowed.mask_spills = allowed.lane_counts = allowed.vcc_branches = allowed.mode_changes = false;
  return allowed;
}

std::vector<rdna::Opcode> family_for_sequence(Choices& choices, const ProbeSetting& setting, const Plan& plan) {
  const OpcodeFamily* family = nullptr;
  do family = &choices.pick(opcode_families());
  while (choices.below(100) >= family->percent);
  std::vector<rdna::Opcode> opcodes = family->opcodes;
  std::erase_if(opcodes, [&](rdna::Opcode opcode) {
    const OpcodeInfo& row = rdna::info(opcode);
    const bool is_wave_wide = row.format < Format::Vop1 || is_named(row, "*lane* *mbcnt* *rel* ds_*");
    return !is_packable(row) || is_memory_access(row) || is_named(row, approximate) || !plan.launch_suits(row) ||
           !setting.allowed.has(opcode) || (setting.narrow && is_wave_wide);
  });
  return opcodes;
}

// A program's end stores its results, with addresses from the thread index.
Words without_stores(const Words& program, std::uint32_t wave_size) {
  const shrink::Listing lines = shrink::list_code(program);
  const auto stores = std::ranges::find_if(lines, [&](const shrink::Line& line) {
    return shrink::register_use({line}, wave_size).touched.contains(place::thread_index);
  });
  const auto words = std::span{program}.first(shrink::word_offset(lines, stores - lines.begin()));
  return {words.begin(), words.end()};
}

}  // namespace

bool is_packable(const OpcodeInfo& row) {
  if (is_memory_access(row)) return has_memory_probe(row);
  if (is_named(row, "s_getpc_b64 s_call_b64 s_swappc_b64 s_subvector_* s_cbranch_cdbg* s_get_waveid_* v_interp_*")) {
    return false;
  }
  if (is_named(row, "s_nop v_nop s_barrier s_*_mode s_setreg_* ds_swizzle_b32 ds_*permute_b32")) return true;
  const bool shows = row.result != OperandType::None ||
                     (row.effects & (rdna::WritesScc | rdna::WritesMask | rdna::WritesExec | rdna::Branches)) != 0;
  return shows && row.format <= Format::Vop3p && row.format != Format::Smem;
}

std::array<std::uint32_t, 4> make_row(Choices& choices, OperandType type) {
  const std::uint32_t edge_odds = choices.pick({1U, 2U, 8U});
  std::array<std::uint32_t, 4> row{};
  for (unsigned i = 0; i < row_words; ++i) {
    // Exponents, classes and the low halves of f64 are integers.
    const bool is_integer = (type == OperandType::F64 && i % 2 == 0) || choices.one_in(12);
    const OperandType own = is_integer ? OperandType::B32 : type;
    row[i] = choices.one_in(edge_odds) ? edge_value(choices, own) : ordinary_value(choices, own);
  }
  switch (choices.below(12)) {
    case 0: return {row[0], row[1], row[0], row[1]};
    case 1: return {row[1], row[1], row[1], row[1]};
    case 2: return {row[0], row[0], row[2], row[2]};
    case 3: return {row[0], row[1], row[2], row[1]};
    default: return row;
  }
}

PackedProbe opcode_probe(Choices& choices, rdna::Opcode opcode, const ProbeSetting& setting, Shape shape) {
  const OpcodeInfo& row = rdna::info(opcode);
  PackedProbe probe;
  if (opcode == s_barrier) {
    probe = exchange_probe(choices, setting, true);
  } else if (is_memory_access(row)) {
    probe = memory_probe(choices, row, setting, shape);
  } else {
    const OperandType type = row_type_of(row);
    Plan plan = bare_plan(setting, type);
    if (shape == Shape::Any) vary(choices, setting, plan);
    const bool some_lanes_off = shape == Shape::Any && row.format >= Format::Vop1 && choices.one_in(4);
    const Words code =
        shape == Shape::Plain ? plain_sample(choices, plan, row) : sample(choices, plan, row, some_lanes_off);
    probe = complete(code, choices, setting, type, shape == Shape::Any && choices.one_in(4));
  }
  probe.opcode = opcode;
  return probe;
}

PackedProbe sequence_probe(Choices& choices, const ProbeSetting& setting) {
  Plan plan = bare_plan(setting, OperandType::B32);
  plan.allowed = for_sequences(setting);
  if (!choices.one_in(3)) plan.statements = make_plan(choices, plan.allowed).statements;
  // Under a divergent branch, a scalar condition would tell what other lanes did.
  if (setting.narrow && choices.one_in(2)) {
    std::erase_if(plan.statements, [](Statement each) { return each >= Statement::UniformIf; });
  } else if (setting.narrow) {
    std::erase_if(plan.statements,
                  [](Statement each) { return each == Statement::DivergentIf || each == Statement::DivergentLoop; });
  }
  // These programs are short, so they need more than the usual share of control flow.
  if (plan.statements.size() > 12) plan.statements.erase(plan.statements.begin(), plan.statements.begin() + 10);

  OperandType type = OperandType::B32;
  for (std::uint32_t count = choices.between(2, 4); count > 0; --count) {
    std::vector<rdna::Opcode> family = family_for_sequence(choices, setting, plan);
    if (family.empty()) continue;
    if (type == OperandType::B32) type = row_type_of(rdna::info(family.front()));
    plan.families.insert(plan.families.end(), 2, family);
  }
  plan.input_types.assign(row_words, type);
  plan.output_words = sequence_results;
  plan.length = choices.between(2, 7);
  if (choices.one_in(2)) vary(choices, setting, plan);

  Draft draft(choices, plan);
  ControlFlow(draft).add_program();
  shrink::Registers results;
  for (unsigned i = 0; i < sequence_results; ++i) results.insert(nth(place::vector_checksum, i));
  return complete(without_stores(draft.code.take(), setting.launch.wave_size), choices, setting, type, false, results);
}

}  // namespace lockstep::fuzz
