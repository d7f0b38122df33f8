#pragma once

#include <array>
#include <span>
#include <string_view>
#include <vector>

#include "fuzz/packs/packed_probe.hpp"
#include "oracles/case/program_case.hpp"

// A pack is one program in the runner's wrapper that holds many independent probes. Every lane runs all of them. The
// lanes are dealt in turn to sections: a lane has a row that suits the probes of its section, and stores their results.
namespace lockstep::fuzz {

// The opcodes of each pack of a round.
using PackRound = std::vector<std::vector<rdna::Opcode>>;

// Patterns are as for sweeps. There is at least one pack.
Result<PackRound> plan_pack_round(std::string_view patterns, const std::set<rdna::Opcode>& left_out = {});

// One group of whole waves, with the most threads that the hardware oracle launches.
Launch pack_launch(std::uint32_t wave_size, const FloatMode& mode);

struct PackNumber {
  std::uint64_t seed = 0;
  std::uint64_t index = 0;  // rounds follow each other without end
};

Launch choose_pack_launch(const PackRound& round, const PackNumber& number);

struct Pack {
  Launch launch;
  std::uint64_t row_seed = 0;
  std::vector<rdna::OperandType> sections;  // the type of each one's rows
  std::vector<PackedProbe> probes;
};

// Each probe has choices of its own, so that leaving one out changes no other. The first round is of plain probes.
Pack generate_pack(const PackRound& round, const PackNumber& number, const ProbeSetting& setting, bool with_sequences);

// The opcodes that probes are held together with, and those that deal their results to sections. One that is wrong
// makes many probes fail. Each comes after those that its own probe needs, as far as it can.
inline constexpr std::array scaffold_opcodes{rdna::Opcode::v_readfirstlane_b32, rdna::Opcode::s_mov_b32,
                                             rdna::Opcode::v_and_b32,           rdna::Opcode::v_cndmask_b32,
                                             rdna::Opcode::v_cmp_lt_u32,        rdna::Opcode::v_cmp_eq_u32,
                                             rdna::Opcode::s_cselect_b32,       rdna::Opcode::s_add_u32};
inline constexpr std::array selecting_opcodes{rdna::Opcode::v_and_b32, rdna::Opcode::v_cndmask_b32,
                                              rdna::Opcode::v_cmp_eq_u32};

// With any of the pack's probes, which then meet the same rows as in the whole.
ProgramCase pack_program(const Pack& pack, std::span<const PackedProbe> probes);

}  // namespace lockstep::fuzz
