#include "fuzz/programs/plan.hpp"

#include <algorithm>
#include <iterator>

#include "fuzz/programs/opcode_families.hpp"
#include "fuzz/programs/values.hpp"

namespace lockstep::fuzz {
namespace {

using rdna::OperandType;

bool in_percent(Choices& choices, std::uint32_t percent) { return choices.below(100) >= 100 - percent; }

std::uint8_t two_bits(Choices& choices) { return static_cast<std::uint8_t>(choices.below(4)); }

Launch choose_launch(Choices& choices, const Repertoire& allowed) {
  Launch launch{.group_id = {true, false, false}, .group_size_word = true};
  launch.wave_size = allowed.wave_size.value_or(choices.pick({32U, 64U}));
  const std::uint32_t most_waves = std::max(allowed.most_threads / launch.wave_size, 1U);
  const std::uint32_t waves =
      choices.one_in(60) ? choices.pick({8U, 13U, 32U}) : choices.pick({1U, 1U, 1U, 2U, 2U, 3U, 4U});
  launch.threads[0] = launch.wave_size * std::min(waves, most_waves);
  if (allowed.partial_waves && choices.one_in(4)) launch.threads[0] -= choices.between(1, launch.wave_size - 1);
  if (allowed.several_groups && choices.one_in(6)) launch.groups[0] = waves == 1 ? choices.between(2, 5) : 2;
  if (allowed.float_modes) launch.mode = choose_float_mode(choices, 3);
  return launch;
}

std::vector<Statement> choose_statements(Choices& choices, const Repertoire& allowed) {
  struct Row {
    Statement statement;
    std::uint32_t percent;  // of programs
    std::initializer_list<rdna::Opcode> needs{};
  };
  using enum rdna::Opcode;
  const Row rows[] = {
      {Statement::MaskLogic, 40},
      {Statement::MaskSpill, 10, {v_writelane_b32, v_readlane_b32}},
      {Statement::LaneCount, 8, {v_mbcnt_lo_u32_b32, v_mbcnt_hi_u32_b32}},
      {Statement::LdsExchange, 15, {s_barrier, ds_write_b32, ds_read_b32}},
      {Statement::DivergentIf, 65},
      {Statement::UniformIf, 45},
      {Statement::DivergentLoop, 35},
      {Statement::UniformLoop, 30},
      {Statement::IrreducibleLoop, allowed.irreducible_flow ? 8U : 0},
      {Statement::Call, 8, {s_call_b64, s_swappc_b64, s_setpc_b64, s_getpc_b64, v_writelane_b32, v_readlane_b32}},
      {Statement::ModeChange,
       allowed.float_modes ? 6U : 0,
       {s_round_mode, s_denorm_mode, s_setreg_b32, s_setreg_imm32_b32, v_mul_f16}},
  };
  std::vector<Statement> statements(16, Statement::Compute);
  for (const Row& row : rows) {
    const bool is_allowed = std::ranges::all_of(row.needs, [&](rdna::Opcode opcode) { return allowed.has(opcode); });
    if (in_percent(choices, row.percent) && is_allowed) statements.push_back(row.statement);
  }
  return statements;
}

void choose_families(Choices& choices, const Repertoire& allowed, Plan& plan) {
  const auto is_usable = [&](rdna::Opcode opcode) {
    return allowed.has(opcode) && plan.launch_suits(rdna::info(opcode));
  };
  for (const OpcodeFamily& family : opcode_families()) {
    if (!in_percent(choices, family.percent)) continue;
    std::vector<rdna::Opcode> usable;
    std::ranges::copy_if(family.opcodes, std::back_inserter(usable), is_usable);
    if (usable.empty()) continue;
    const rdna::OpcodeInfo& first = rdna::info(usable.front());
    plan.provide_for(first);
    if (first.format == rdna::Format::Flat && allowed.has(rdna::Opcode::ds_write_b128) && choices.one_in(2)) {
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

void Plan::add_lds_slots() {
  constexpr std::uint32_t granule = 1024;
  lds_slots = true;
  launch.lds_bytes = (launch.threads[0] * work::slot_bytes + granule - 1) / granule * granule;
}

void Plan::provide_for(const rdna::OpcodeInfo& row) {
  if (!is_memory_access(row)) return;
  if (row.format == rdna::Format::Ds) return add_lds_slots();
  if (row.format == rdna::Format::Scratch) return add_scratch();
  work_region = true;
}

bool Plan::launch_suits(const rdna::OpcodeInfo& row) const {
  if (has(row, rdna::WritesExec) && row.result == OperandType::B64) return launch.wave_size == 64;
  if (has(row, rdna::WritesExec) && has(row, rdna::Branches)) return launch.wave_size == 64;  // subvector loops
  return whole_waves() || row.format != rdna::Format::Ds || !is_named(row, "ds_*st64* ds_*addtid*");
}

Plan make_plan(Choices& choices, const Repertoire& allowed) {
  Plan plan;
  plan.launch = choose_launch(choices, allowed);
  plan.statements = choose_statements(choices, allowed);
  if (std::ranges::count(plan.statements, Statement::LdsExchange) > 0) {
    plan.launch.lds_bytes = 4 * plan.launch.threads[0];
  }
  choose_families(choices, allowed, plan);
  if (plan.work_region && allowed.has(rdna::Opcode::scratch_store_dwordx4) && choices.one_in(12)) plan.add_scratch();
  plan.input_types = choose_input_types(choices, plan);
  plan.output_words = choices.one_in(3) ? 8 : 4;
  plan.length = choices.between(8, 34);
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
