#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "recompiler/cfg/structure.hpp"
#include "recompiler/cfg/structure_by_splitting.hpp"
#include "recompiler/ir/program.hpp"
#include "recompiler/options.hpp"
#include "recompiler/shader.hpp"

// Decides how guest waves run on the host, before any word is written. docs/waves.md has the argument.
namespace lockstep::spirv::emitter {

// The shape of the host dispatch.
struct Mapping {
  std::uint32_t wave_size = 0;
  std::uint32_t guest_waves = 0;    // in a guest workgroup
  std::uint32_t subgroup_size = 0;  // 0 when lanes talk through workgroup memory
  std::array<std::uint32_t, 3> groups{};
  std::optional<std::uint32_t> split_axis;  // each wave has a host workgroup of its own, counted along this axis

  [[nodiscard]] bool native() const { return subgroup_size != 0; }
  [[nodiscard]] std::uint32_t host_waves() const { return split_axis ? 1 : guest_waves; }
  [[nodiscard]] std::uint32_t invocations() const { return host_waves() * wave_size; }
};

// Values with no host barrier among them. An emulated Ballot or Shuffle has its result from the next round on.
using Round = std::vector<const ir::Value*>;

// A block, or the part of one that ends at a Barrier or starts after one.
struct Segment {
  const ir::Block* block = nullptr;
  const ir::Value* exit = nullptr;  // the Barrier or the terminator, which is in no round
  std::vector<Round> rounds;
  std::uint32_t accesses = 0;  // to memory
};

struct Plan {
  Mapping mapping;
  std::vector<Segment> segments;             // the nodes of the graph
  std::vector<std::uint32_t> first_segment;  // by block id
  cfg::Graph graph;
  std::vector<const ir::Value*> accesses;  // to memory
  // The flow as real selections and loops. Without it the layout of reach flags holds, with `voted` and `parks`.
  std::optional<cfg::Statements> statements;
  cfg::Layout layout;
  // By the position of its head: the loop holds host barriers, so it repeats while any wave wants it to.
  std::vector<bool> voted;
  // A Barrier parks its wave, and the whole layout runs once for each barrier phase.
  bool parks = false;
  bool uses_lds = false;
  // The most emulated operations of each kind in one round.
  std::uint32_t ballot_slots = 0;
  std::uint32_t shuffle_slots = 0;

  [[nodiscard]] const Segment& segment_at(std::uint32_t position) const { return segments[layout.order[position]]; }
};

Plan make_plan(const ir::Function& main, const Launch& launch, const CompileOptions& options);

}  // namespace lockstep::spirv::emitter
