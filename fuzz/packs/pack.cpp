#include "fuzz/packs/pack.hpp"

#include <algorithm>
#include <bit>
#include <map>

#include "fuzz/packs/memory_probes.hpp"
#include "fuzz/programs/code_writer.hpp"
#include "fuzz/programs/opcode_families.hpp"
#include "fuzz/programs/plan.hpp"
#include "oracles/case/probe.hpp"

namespace lockstep::fuzz {
namespace {

using rdna::OperandType;
using enum rdna::Opcode;

// Memory probes have more results, and take a driver far longer to compile.
constexpr std::size_t pack_weight = 64;
constexpr std::size_t memory_weight = 2;
constexpr unsigned sequences_in_a_pack = 4;
// With constants for operands, a scalar probe meets one set of values instead of one for each wave.
constexpr unsigned repeats_with_constants = 3;
// So that every section has a lane in every wave.
constexpr std::size_t most_sections = 32;

enum class Group : std::uint8_t { Alu, Wave64, Memory };

Group group_of(rdna::Opcode opcode) {
  const rdna::OpcodeInfo& row = rdna::info(opcode);
  if (is_memory_access(row)) return Group::Memory;
  return Plan{}.launch_suits(row) ? Group::Alu : Group::Wave64;
}

const std::vector<rdna::Opcode>& opcodes_of(const PackRound& round, const PackNumber& number) {
  return round[number.index % round.size()];
}

// A probe that finds no room in any section is dropped.
void deal_to_sections(Pack& pack) {
  // The first lane of a wave gives the scalars their values.
  pack.sections = {OperandType::B32};
  std::vector<std::size_t> used(1);
  for (PackedProbe& probe : pack.probes) {
    const auto fits = [&](std::size_t section) {
      return pack.sections[section] == probe.row_type && used[section] + probe.results.size() <= wrapper::result_count;
    };
    while (probe.section < used.size() && !fits(probe.section)) ++probe.section;
    if (probe.section == used.size()) {
      pack.sections.push_back(probe.row_type);
      used.push_back(0);
    }
    used[probe.section] += probe.results.size();
  }
  std::erase_if(pack.probes, [](const PackedProbe& probe) { return probe.section >= most_sections; });
  pack.sections.resize(std::min(std::bit_ceil(pack.sections.size()), most_sections), OperandType::B32);
}

// If they all are of one section, every lane stores their results.
Words body_of(const Pack& pack, std::span<const PackedProbe> probes) {
  std::map<unsigned, std::vector<const PackedProbe*>> sections;
  for (const PackedProbe& probe : probes) sections[probe.section].push_back(&probe);
  const bool selects = sections.size() > 1;
  CodeWriter code;
  const auto last_section = static_cast<std::int64_t>(pack.sections.size() - 1);
  if (selects) code.add(v_and_b32, wrapper::selector, {Source::integer(last_section), wrapper::thread_id});
  for (const auto& [section, members] : sections) {
    if (selects) code.add_compare(v_cmp_eq_u32, wrapper::section_mask, {Source::integer(section), wrapper::selector});
    rdna::Operand next = wrapper::results;
    for (const PackedProbe* probe : members) {
      code.append(probe->code);
      for (const rdna::Operand result : probe->results) {
        selects ? code.add(v_cndmask_b32, next, {next, result, wrapper::section_mask})
                : code.add(v_mov_b32, next, {result});
        ++next;
      }
    }
  }
  return code.take();
}

}  // namespace

Result<PackRound> plan_pack_round(std::string_view patterns, const std::set<rdna::Opcode>& left_out) {
  LOCKSTEP_ASSIGN(std::vector<rdna::Opcode> opcodes, opcodes_named(patterns));
  std::erase_if(opcodes, [&](rdna::Opcode each) { return left_out.contains(each) || !is_packable(rdna::info(each)); });
  if (opcodes.empty()) return bad_input("'{}' names no opcode that a runner's wrapper can hold a probe of", patterns);
  std::ranges::sort(opcodes, {}, [](rdna::Opcode each) { return std::pair{group_of(each), each}; });

  PackRound round;
  for (const rdna::Opcode opcode : opcodes) {
    const Group group = group_of(opcode);
    const std::size_t room = pack_weight / (group == Group::Memory ? memory_weight : 1);
    if (round.empty() || round.back().size() == room || group_of(round.back().front()) != group) round.emplace_back();
    round.back().push_back(opcode);
  }
  // A few opcodes come several times, in other forms.
  for (std::vector<rdna::Opcode>& pack : round) {
    for (std::size_t i = 0; pack.size() < pack_weight / memory_weight; ++i) pack.push_back(pack[i]);
  }
  return round;
}

Launch pack_launch(std::uint32_t wave_size, const FloatMode& mode) {
  return {.wave_size = wave_size, .threads = {wave_size == 64 ? 512U : 1024U, 1, 1}, .mode = mode};
}

Launch choose_pack_launch(const PackRound& round, const PackNumber& number) {
  Choices choices = Choices::for_case(~number.seed, number.index);
  const bool is_first_round = number.index < round.size();
  const bool wide =
      group_of(opcodes_of(round, number).front()) == Group::Wave64 || (!is_first_round && choices.one_in(3));
  return pack_launch(wide ? 64 : 32, is_first_round ? FloatMode{} : choose_float_mode(choices, 2));
}

Pack generate_pack(const PackRound& round, const PackNumber& number, const ProbeSetting& setting, bool with_sequences) {
  Pack pack{.launch = setting.launch, .row_seed = Choices::for_case(number.seed, number.index).wide()};
  std::uint64_t drawn = 0;
  std::set<rdna::Opcode> seen;
  for (const rdna::Opcode opcode : opcodes_of(round, number)) {
    Choices choices = Choices::for_case(pack.row_seed, ++drawn);
    const bool is_first = seen.insert(opcode).second && number.index < round.size();
    const bool repeats = setting.constant_scalars() && rdna::info(opcode).format < rdna::Format::Sopp;
    for (unsigned count = repeats ? repeats_with_constants : 1; count > 0; --count) {
      pack.probes.push_back(
          opcode_probe(choices, opcode, setting, is_first || choices.one_in(4) ? Shape::Plain : Shape::Any));
    }
  }
  for (unsigned count = 0; with_sequences && count < sequences_in_a_pack; ++count) {
    Choices choices = Choices::for_case(pack.row_seed, ++drawn);
    const bool exchanges = choices.one_in(12);
    pack.probes.push_back(exchanges ? exchange_probe(choices, setting, setting.narrow || choices.one_in(2))
                                    : sequence_probe(choices, setting));
  }
  deal_to_sections(pack);
  return pack;
}

ProgramCase pack_program(const Pack& pack, std::span<const PackedProbe> probes) {
  Choices choices{pack.row_seed};
  std::vector<Row> rows;
  for (std::uint32_t thread = 0; thread < pack.launch.threads[0]; ++thread) {
    rows.push_back(make_row(choices, pack.sections[thread % pack.sections.size()]));
  }
  RowSettings settings{.wave_size = pack.launch.wave_size, .mode = pack.launch.mode};
  for (std::uint32_t i = 0; i < scalar_table_bytes; ++i)
    settings.extra.push_back(static_cast<std::uint8_t>(choices.word()));
  for (const PackedProbe& probe : probes) settings.lds_bytes = std::max(settings.lds_bytes, probe.lds_bytes);
  return *probe_from_body(body_of(pack, probes), rows, settings);
}

}  // namespace lockstep::fuzz
