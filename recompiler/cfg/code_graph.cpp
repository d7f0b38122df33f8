#include "recompiler/cfg/code_graph.hpp"

#include <algorithm>

#include "recompiler/cfg/block_reader.hpp"
#include "recompiler/cfg/calls.hpp"
#include "recompiler/faults.hpp"

namespace lockstep::cfg {
namespace {

void end_blocks_after_first_end(CodeGraph& graph) {
  const PlacedInstruction* end = nullptr;
  for (CodeBlock& block : graph.blocks) {
    if (end != nullptr) {
      block = {.instructions = {*end}};
    } else if (block.successors.empty()) {
      end = &block.instructions.back();
    }
  }
}

}  // namespace

Result<CodeGraph> build_code_graph(const Shader& shader, Fault fault) {
  if (shader.code.empty()) return bad_input("there is no instruction at offset 0x0: the code is empty");
  BlockReader reader(shader.code, fault);
  LOCKSTEP_TRY(reader.explore(0));
  if (reader.met_call_or_jump()) return follow_calls(shader, reader);

  const std::vector<std::size_t> leaders = reader.leaders();
  CodeGraph graph;
  graph.blocks.reserve(leaders.size());
  for (const std::size_t leader : leaders) {
    CodeBlock& block = graph.blocks.emplace_back();
    LOCKSTEP_ASSIGN(const Exits exits, reader.read(leader, block.instructions));
    for (const auto& target : {exits.taken, exits.next}) {
      if (!target) continue;
      const auto found = std::lower_bound(leaders.begin(), leaders.end(), *target);
      block.successors.push_back(static_cast<std::uint32_t>(found - leaders.begin()));
    }
  }
  if (fault == Fault::CodeAfterEndpgmDropped) end_blocks_after_first_end(graph);
  return graph;
}

}  // namespace lockstep::cfg
