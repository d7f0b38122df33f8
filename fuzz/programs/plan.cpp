#include "fuzz/programs/plan.hpp"

#include <algorithm>

#include "fuzz/programs/opcode_families.hpp"
#include "fuzz/programs/values.hpp"

namespace lockstep::fuzz {
namespace {

using rdna::OperandType;

bool in_percent(Choices& choices, std::uint32_t percent) { return choices.below(100) >= 100 - percent; }

std::uint8_t two_bits(Choices& choices) { return static_cast<std::uint8_t>(choices.below(4)); }

Launch choose_launch(Choices& choices) {
  Launch launch{.group_id = {true, false, false}, .group_size_word = true};
  launch.wave_size = choices.pick({32U, 64U});
  launch.threads[0] = launch.wave_size * choices.pick({1U, 1U, 2U, 2U, 3U, 4U});
  if (choices.one_in(4)) launch.threads[0] -= choices.between(1, launch.wave_size - 1);
  if (choices.one_in(6)) launch.groups[0] = 2;
  launch.mode = choose_float_mode(choices, 3);
  return launch;
}

std::vector<Statement> choose_statements(Choices& choices) {
  constexpr std::pair<Statement, std::uint32_t> percent_of_programs[] = {
      {Statement::MaskLogic, 40},   {Statement::LaneCount, 10}, {Statement::LdsExchange, 15},
      {Statement::DivergentIf, 65}, {Statement::UniformIf, 45}, {Statement::DivergentLoop, 40},
      {Statement::UniformLoop, 30},
  };
  std::vector<Statement> statements(16, Statement::Compute);
  for (const auto& [statement, percent] : percent_of_programs) {
    if (in_percent(choices, percent)) statements.push_back(statement);
  }
  return statements;
}

std::vector<std::vector<rdna::Opcode>> choose_families(Choices& choices) {
  std::vector<std::vector<rdna::Opcode>> families;
  for (const OpcodeFamily& family : opcode_families()) {
    if (in_percent(choices, family.percent)) families.insert(families.end(), choices.between(1, 3), family.opcodes);
  }
  if (families.empty()) families.push_back(opcode_families().front().opcodes);
  return families;
}

// Inputs have the types that the program's opcodes read. An f64 needs a word at an odd place, for its high half.
std::vector<OperandType> choose_input_types(Choices& choices, const Plan& plan) {
  std::vector<OperandType> floats;
  for (const auto& family : plan.families) {
    const OperandType type = rdna::info(family.front()).sources[0];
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
  if (is_named(row, "s_subvector_*")) return launch.wave_size == 64;
  return whole_waves() || !is_named(row, "ds_*st64* ds_*addtid*");
}

Plan make_plan(Choices& choices) {
  Plan plan;
  plan.launch = choose_launch(choices);
  plan.statements = choose_statements(choices);
  if (std::ranges::count(plan.statements, Statement::LdsExchange) > 0)
    plan.launch.lds_bytes = 4 * plan.launch.threads[0];
  plan.families = choose_families(choices);
  plan.input_types = choose_input_types(choices, plan);
  plan.output_words = choices.one_in(3) ? 8 : 4;
  plan.length = choices.between(8, 36);
  plan.modifiers = choices.one_in(2);
  plan.masks_as_data = choices.one_in(4);
  plan.checksum_odds = choices.pick({1U, 2U, 4U});
  return plan;
}

}  // namespace lockstep::fuzz
