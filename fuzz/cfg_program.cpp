// A wave branches on random bits until it has made enough decisions, and then takes the shortest way out. So the
// program ends, and yet has no edge that the graph lacks.
#include "fuzz/cfg_program.hpp"

#include "fuzz/cfg_generator.hpp"
#include "fuzz/programs/code_writer.hpp"

namespace lockstep::fuzz {
namespace {

using rdna::Opcode;
using rdna::operand::vgpr;

constexpr rdna::Operand region_address = 0;
constexpr rdna::Operand decisions_made = 2;
constexpr rdna::Operand random_bits = 3;
constexpr rdna::Operand scratch = 4;
constexpr rdna::Operand lane_offset = vgpr(0);
constexpr rdna::Operand digest = vgpr(1);
constexpr std::uint32_t free_decisions = 60;
constexpr std::uint32_t kept_count = 3;

// Earlier digests, which make values live from one block into others.
rdna::Operand kept(std::uint32_t index) { return vgpr(2 + index); }

// By node: the successor that is nearest to an exit; no_node where the program must end, as no exit lies ahead.
std::vector<std::uint32_t> find_ways_out(const cfg::Graph& graph) {
  const auto predecessors = graph.predecessors();
  std::vector<std::uint32_t> way_out(graph.size(), cfg::no_node);
  std::vector<std::uint32_t> queue;
  for (std::uint32_t node = 0; node < graph.size(); ++node) {
    if (graph.successors[node].empty()) queue.push_back(node);
  }
  for (std::size_t i = 0; i < queue.size(); ++i) {
    for (const std::uint32_t from : predecessors[queue[i]]) {
      if (way_out[from] != cfg::no_node) continue;
      way_out[from] = queue[i];
      queue.push_back(from);
    }
  }
  return way_out;
}

class GraphWriter {
 public:
  GraphWriter(const cfg::Graph& graph, Choices& choices)
      : graph_(graph), choices_(choices), way_out_(find_ways_out(graph)), waiting_(graph.size()) {}

  Words write() {
    const bool waves_talk = choices_.one_in(3);
    write_start();
    for (std::uint32_t node = 0; node < graph_.size(); ++node) {
      starts_.push_back(code_.here());
      for (const std::size_t branch : waiting_[node]) code_.land(branch);
      write_work(node, waves_talk);
      write_exit(node);
    }
    return code_.take();
  }

 private:
  void write_start() {
    code_.add(Opcode::v_lshlrev_b32, lane_offset, {Source::integer(2), vgpr(0)});
    code_.add_memory(Opcode::global_load_dword, digest, {.address = lane_offset, .base = region_address});
    code_.wait_for_memory();
    code_.add(Opcode::v_readfirstlane_b32, random_bits, {digest});
    code_.add(Opcode::s_mov_b32, decisions_made, {Source::integer(0)});
    for (std::uint32_t index = 0; index < kept_count; ++index) code_.add(Opcode::v_mov_b32, kept(index), {lane_offset});
  }

  void write_work(std::uint32_t node, bool waves_talk) {
    code_.add(Opcode::v_mul_lo_u32, digest, {digest, Source::literal(0x9e3779b1)});
    code_.add(Opcode::v_add3_u32, digest, {digest, kept(choices_.below(kept_count)), Source::integer(node)});
    code_.add(Opcode::v_alignbit_b32, digest, {digest, digest, Source::integer(13)});
    if (choices_.one_in(2)) code_.add(Opcode::v_mov_b32, kept(choices_.below(kept_count)), {digest});
    if (waves_talk && choices_.one_in(12)) code_.add(Opcode::s_barrier);
    if (choices_.one_in(12)) {
      code_.add(Opcode::v_readlane_b32, scratch, {digest, Source::integer(5)});
      code_.add(Opcode::v_add_nc_u32, digest, {scratch, digest});
    }
  }

  void write_exit(std::uint32_t node) {
    if (way_out_[node] == cfg::no_node) {
      code_.add_memory(Opcode::global_store_dword, 0, {.address = lane_offset, .data = digest, .base = region_address});
      code_.add(Opcode::s_endpgm);
      return;
    }
    const std::vector<std::uint32_t>& successors = graph_.successors[node];
    if (successors.size() == 2) {
      write_decision(way_out_[node] == successors.front());
      branch(Opcode::s_cbranch_scc1, successors.front());
    }
    branch(Opcode::s_branch, successors.back());
  }

  // Leaves it in SCC.
  void write_decision(bool when_leaving) {
    code_.add(Opcode::s_mul_i32, random_bits, {random_bits, Source::literal(0x2c9277b5)});
    code_.add(Opcode::s_add_u32, random_bits, {random_bits, Source::integer(1)});
    code_.add(Opcode::s_add_u32, decisions_made, {decisions_made, Source::integer(1)});
    code_.add(Opcode::s_cmp_lt_u32, 0, {decisions_made, Source::integer(free_decisions)});
    code_.add(Opcode::s_cselect_b32, scratch, {random_bits, Source::integer(when_leaving ? -1 : 0)});
    code_.add(Opcode::s_cmp_lt_i32, 0, {scratch, Source::integer(0)});
  }

  void branch(Opcode opcode, std::uint32_t target) {
    if (target < starts_.size()) {
      code_.branch_back(opcode, starts_[target]);
    } else {
      waiting_[target].push_back(code_.branch_ahead(opcode));
    }
  }

  const cfg::Graph& graph_;
  Choices& choices_;
  CodeWriter code_;
  std::vector<std::uint32_t> way_out_;
  std::vector<std::size_t> starts_;                // of the nodes written so far
  std::vector<std::vector<std::size_t>> waiting_;  // by node: the branches ahead to it
};

}  // namespace

ProgramCase generate_cfg_program(Choices& choices) {
  constexpr std::uint32_t address = 0x1000;
  constexpr int input_sets = 4;
  const cfg::Graph graph = generate_cfg(choices).graph;
  ProgramCase program;
  Launch& launch = program.shader.launch;
  launch.wave_size = choices.pick({32U, 64U});
  launch.threads[0] = launch.wave_size * choices.between(1, 3);
  launch.user_sgprs = {address, 0};
  program.shader.regions = {{"digests", address, std::uint64_t{4} * launch.threads[0]}};
  program.shader.code = GraphWriter(graph, choices).write();
  for (int input = 0; input < input_sets; ++input) program.inputs.push_back({{{.seed = choices.word()}}});
  return program;
}

}  // namespace lockstep::fuzz
