#include "fuzz/programs/plan.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "fuzz/programs/opcode_families.hpp"
#include "fuzz/programs/values.hpp"

namespace lockstep::fuzz {
namespace {

using rdna::OperandType;

bool in_percent(Choices& choices, std::uint32_t percent) { return choices.below(100) >= 100 - percent; }

std::uint8_t two_bits(Choices& choices) { return static_cast<std::uint8_t>(choices.below(4)); }

struct StatementRow {
  Statement statement;
  std::uint32_t percent;  // of programs
  bool Repertoire::* feature;
};

constexpr StatementRow statement_rows[] = {
    {Statement::MaskLogic, 40, &Repertoire::mask_logic},
    {Statement::MaskSpill, 10, &Repertoire::mask_spills},
    {Statement::LaneCount, 8, &Repertoire::lane_counts},
    {Statement::LdsExchange, 15, &Repertoire::lds_exchanges},
    {Statement::DivergentIf, 65, &Repertoire::divergent_ifs},
    {Statement::UniformIf, 45, &Repertoire::uniform_ifs},
    {Statement::DivergentLoop, 35, &Repertoire::divergent_loops},
    {Statement::UniformLoop, 30, &Repertoire::uniform_loops},
    {Statement::IrreducibleLoop, 8, &Repertoire::irreducible_flow},
    {Statement::Call, 8, &Repertoire::calls},
    {Statement::ModeChange, 6, &Repertoire::mode_changes},
};

std::vector<Statement> choose_statements(Choices& choices, const Repertoire& allowed) {
  std::vector<Statement> statements(16, Statement::Compute);
  for (const StatementRow& row : statement_rows) {
    if (in_percent(choices, row.percent) && permits(allowed, row.statement)) statements.push_back(row.statement);
  }
  return statements;
}

bool has_memory_for(const Repertoire& allowed, const rdna::OpcodeInfo& row) {
  if (row.format == rdna::Format::Ds) return allowed.has_lds() || !is_memory_access(row);
  return allowed.has_scratch() || row.format != rdna::Format::Scratch;
}

void choose_families(Choices& choices, const Repertoire& allowed, Plan& plan) {
  for (const OpcodeFamily& family : opcode_families()) {
    if (!in_percent(choices, family.percent)) continue;
    const std::vector<rdna::Opcode> usable = plan.usable(family.opcodes);
    if (usable.empty()) continue;
    const rdna::OpcodeInfo& first = rdna::info(usable.front());
    plan.provide_for(first);
    if (first.format == rdna::Format::Flat && allowed.has_lds() && allowed.flat_apertures && choices.one_in(2)) {
      plan.add_lds_slots();
    }
    plan.families.insert(plan.families.end(), choices.between(1, 3), usable);
  }
  if (plan.families.empty()) plan.families.push_back({rdna::Opcode::v_add_nc_u32});
}

// Inputs have the types that the program's opcodes read. An f64 needs a word at an odd place, for its high half.
std::vector<OperandType> choose_input_types(Choices& choices, const Plan& plan) {
  std::vector<OperandType> floats;
  for (const auto& family : plan.families) {
    const OperandType type = element_of(rdna::info(family.front()).sources[0]);
    if (is_float(type) && std::ranges::count(floats, type) == 0) floats.push_back(type);
  }
  std::vector<OperandType> types(choices.one_in(2) ? 8 : 4, OperandType::B32);
  for (std::size_t i = 1; i < types.size() && !floats.empty(); ++i) {
    const OperandType type = choices.pick(floats);
    if (!choices.one_in(4) && (type != OperandType::F64 || i % 2 == 1)) types[i] = type;
  }
  return types;
}

}  // namespace

FloatMode choose_float_mode(Choices& choices, std::uint32_t odds) {
  FloatMode mode;
  if (!choices.one_in(odds)) return mode;
  mode.denorm32 = two_bits(choices);
  mode.denorm16 = two_bits(choices);
  mode.ieee = choices.one_in(2);
  mode.dx10_clamp = !choices.one_in(2);
  mode.fp16_overflow = choices.one_in(4);
  if (!choices.one_in(odds)) return mode;
  mode.round32 = two_bits(choices);
  mode.round16 = two_bits(choices);
  return mode;
}

Launch launch_with_waves(Choices& choices, const Repertoire& allowed) {
  return {.wave_size = allowed.wave_size.value_or(choices.pick({32U, 64U})),
          .group_id = {allowed.several_groups, false, false},
          .group_size_word = allowed.group_size_word};
}

Launch choose_launch(Choices& choices, const Repertoire& allowed) {
  Launch launch = launch_with_waves(choices, allowed);
  const std::uint32_t most_waves = std::max(allowed.most_threads / launch.wave_size, 1U);
  const std::uint32_t waves =
      choices.one_in(60) ? choices.pick({8U, 13U, 32U}) : choices.pick({1U, 1U, 1U, 2U, 2U, 3U, 4U});
  launch.threads[0] = launch.wave_size * std::min(waves, most_waves);
  if (allowed.partial_waves && choices.one_in(4)) launch.threads[0] -= choices.between(1, launch.wave_size - 1);
  if (allowed.several_groups && choices.one_in(6)) launch.groups[0] = waves == 1 ? choices.between(2, 5) : 2;
  launch.mode = allowed.nearest(choose_float_mode(choices, 3));
  return launch;
}

bool permits(const Repertoire& allowed, Statement statement) {
  if (statement == Statement::ModeChange && !allowed.float_modes) return false;
  const auto* const row = std::ranges::find(statement_rows, statement, &StatementRow::statement);
  return row == std::end(statement_rows) || allowed.*row->feature;
}

rdna::Operand Plan::group_id() const {
  return launch.group_id[0] ? static_cast<rdna::Operand>(group_size_word() - 1) : rdna::operand::zero;
}

rdna::Operand Plan::group_size_word() const {
  return static_cast<rdna::Operand>(place::work_address + (has_work_descriptor() ? 4 : 2) +
                                    (launch.group_id[0] ? 1 : 0));
}

rdna::Operand Plan::scratch_wave_offset() const {
  return static_cast<rdna::Operand>(group_size_word() + (launch.group_size_word ? 1 : 0));
}

void Plan::add_lds_slots() {
  constexpr std::uint32_t granule = 1024;
  lds_slots = true;
  launch.lds_bytes = (launch.threads[0] * work::slot_bytes + granule - 1) / granule * granule;
}

void Plan::enlarge_lds(Choices& choices) {
  if (!lds_slots) return;
  const std::uint32_t bytes = choices.pick({32U, 48U, 64U, 64U}) << 10;
  lds_start = bytes - std::exchange(launch.lds_bytes, bytes);
}

bool Plan::may_have_stack() const {
  return whole_waves() && allowed.has_scratch() && std::ranges::count(statements, Statement::Call) > 0;
}

void Plan::provide_for(const rdna::OpcodeInfo& row) {
  if (!is_memory_access(row)) return;
  if (row.format == rdna::Format::Ds) return add_lds_slots();
  if (row.format == rdna::Format::Scratch) return add_scratch();
  work_region = true;
}

bool Plan::launch_suits(const rdna::OpcodeInfo& row) const {
  if (launch.wave_size == 32 && allowed.refused_in_wave32.contains(row.opcode)) return false;
  if (has(row, rdna::WritesExec) && row.result == OperandType::B64) return launch.wave_size == 64;
  if (has(row, rdna::WritesExec) && has(row, rdna::Branches)) return launch.wave_size == 64;  // subvector loops
  const bool waves_know_their_index = launch.group_size_word || launch.waves_per_group() == 1;
  if (!waves_know_their_index && is_named(row, "s_*store_* s_*atomic_* ds_*addtid* ds_append ds_consume")) return false;
  return whole_waves() || row.format != rdna::Format::Ds || !is_named(row, "ds_*st64* ds_*addtid*");
}

std::vector<rdna::Opcode> Plan::usable(std::span<const rdna::Opcode> opcodes) const {
  std::vector<rdna::Opcode> kept;
  std::ranges::copy_if(opcodes, std::back_inserter(kept), [&](rdna::Opcode opcode) {
    const rdna::OpcodeInfo& row = rdna::info(opcode);
    return allowed.has(opcode) && launch_suits(row) && has_memory_for(allowed, row);
  });
  return kept;
}

Plan make_plan(Choices& choices, const Repertoire& allowed) {
  Plan plan{.allowed = allowed};
  plan.launch = choose_launch(choices, allowed);
  plan.statements = choose_statements(choices, allowed);
  if (std::ranges::count(plan.statements, Statement::LdsExchange) > 0) {
    plan.launch.lds_bytes = 4 * plan.launch.threads[0];
  }
  choose_families(choices, allowed, plan);
  if (plan.work_region && allowed.has_scratch() && choices.one_in(12)) plan.add_scratch();
  if (plan.may_have_stack() && choices.one_in(3) && allowed.stacked_links) plan.add_stack();
  if (choices.one_in(10) && allowed.large_lds) plan.enlarge_lds(choices);
  plan.input_types = choose_input_types(choices, plan);
  plan.output_words = choices.one_in(3) ? 8 : 4;
  plan.length = std::min(choices.between(8, 34), allowed.most_statements);
  plan.modifiers = allowed.modifiers && choices.one_in(2);
  plan.sdwa = allowed.sdwa && choices.one_in(5);
  plan.dpp = allowed.dpp && choices.one_in(7);
  plan.masks_as_data = allowed.masks_as_data && choices.one_in(4);
  plan.misaligned = allowed.misaligned && choices.one_in(4);
  plan.far_branch = allowed.far_branches && choices.one_in(50);
  plan.two_ends = allowed.several_ends && choices.one_in(12);
  plan.checksum_odds = choices.pick({1U, 2U, 4U});
  return plan;
}

}  // namespace lockstep::fuzz
