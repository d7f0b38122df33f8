// A narrow runner is excused from all cross-lane cases, so one wrong opcode must not pass for narrowness. Four
// witnesses are heard. One suffices if its results are just those of narrower waves; else most must be wrong.
#include "oracles/subjects/runner_width.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <vector>

#include "oracles/case/probe.hpp"

namespace lockstep {
namespace {

constexpr std::uint32_t first_name = 0x100;  // of lanes, in v4
constexpr std::size_t words_per_lane = probe_output_bytes / 4;

struct Witness {
  Words code;
  // Whether a lane's results are those of waves of this width.
  bool (*fits)(const std::uint32_t* results, std::uint32_t lane, std::uint32_t width);
};

std::vector<Witness> witnesses(std::uint32_t wave_size) {
  const std::uint32_t last_lane = 128 + wave_size - 1;
  Words ballot{0x7d840904, 0x7e18026a};               // v_cmp_eq_u32 vcc, v4, v4; v_mov_b32 v12, vcc_lo
  if (wave_size == 64) ballot.push_back(0x7e1a026b);  // v_mov_b32 v13, vcc_hi
  using Word = std::uint32_t;
  return {
      {{0x7e100504, 0x7e140208},  // v_readfirstlane_b32 s8, v4; v_mov_b32 v10, s8
       [](const Word* results, Word lane, Word width) { return results[0] == first_name + (lane & ~(width - 1)); }},
      {{0xd7600009, 0x104 | last_lane << 9, 0x7e160209},  // v_readlane_b32 s9, v4, last_lane; v_mov_b32 v11, s9
       [](const Word* results, Word lane, Word width) { return results[1] == first_name + (lane | (width - 1)); }},
      {ballot,
       [](const Word* results, Word lane, Word width) {
         const std::uint64_t mask = std::uint64_t{results[3]} << 32 | results[2];
         const std::uint64_t lanes = ~std::uint64_t{0} >> (64 - width);
         return mask == lanes || mask == lanes << (lane & ~(width - 1));
       }},
      // Hardware permutes within each half of a wave64.
      {{0xdacc0000, 0x0e000405, 0xbf8c0000},  // ds_bpermute_b32 v14, v5, v4; s_waitcnt 0
       [](const Word* results, Word lane, Word width) {
         return results[4] == first_name + (lane ^ (std::min(width, 32U) - 1));
       }},
  };
}

ProgramCase probe_of(const Words& body, std::uint32_t wave_size) {
  std::vector<Row> rows;
  for (std::uint32_t lane = 0; lane < wave_size; ++lane)
    rows.push_back({first_name + lane, 4 * (wave_size - 1 - lane)});
  return *probe_from_body(body, rows, {.wave_size = wave_size});
}

// 0 if the results are those of no width.
std::uint32_t width_shown(const Witness& witness, const Words& output, std::uint32_t wave_size) {
  for (std::uint32_t width = wave_size; width > 1; width /= 2) {
    std::uint32_t lane = 0;
    while (lane < wave_size && witness.fits(&output[lane * words_per_lane], lane, width)) ++lane;
    if (lane == wave_size) return width;
  }
  return 0;
}

}  // namespace

std::uint32_t measure_width(std::uint32_t wave_size, const ProbeRun& run) {
  const std::vector<Witness> all = witnesses(wave_size);
  Words body;
  for (const Witness& witness : all) body.insert(body.end(), witness.code.begin(), witness.code.end());
  const std::optional<Words> together = run(probe_of(body, wave_size));

  std::uint32_t least = wave_size;
  unsigned right = 0;
  unsigned wrong = 0;
  for (const Witness& witness : all) {
    const std::optional<Words> output = together ? together : run(probe_of(witness.code, wave_size));
    if (!output) continue;
    const std::uint32_t width = width_shown(witness, *output, wave_size);
    ++(width == wave_size ? right : wrong);
    if (width != 0) least = std::min(least, width);
  }
  return least == wave_size && wrong > 1 && wrong > right ? 1 : least;
}

}  // namespace lockstep
