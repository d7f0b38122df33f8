#include <utility>

#include "recompiler/cfg/graph.hpp"
#include "recompiler/ir/op_info.hpp"
#include "recompiler/ir/scan.hpp"
#include "recompiler/passes/passes.hpp"

namespace lockstep::passes {

using namespace ir;

void keep_called_helpers(Program& program) {
  // Nodes are helper indices, and main comes after them.
  cfg::Graph call_graph;
  std::vector<Value*> calls;
  const auto add_node = [&](const Function& function) {
    std::vector<std::uint32_t>& callees = call_graph.successors.emplace_back();
    for (const Block* block : forwards(function.blocks())) {
      for (Value* value : forwards(block->values)) {
        if (!names_helper(value->op)) continue;
        callees.push_back(static_cast<std::uint32_t>(value->immediate));
        calls.push_back(value);
      }
    }
  };
  for (const auto& helper : program.helpers) add_node(*helper);
  add_node(program.main);

  std::vector<std::uint32_t> called = cfg::walk_depth_first(call_graph, call_graph.size() - 1).post_order;
  called.pop_back();
  std::vector<std::size_t> new_index(program.helpers.size());
  std::vector<std::unique_ptr<Function>> kept;
  kept.reserve(called.size());
  for (const std::uint32_t index : called) {
    new_index[index] = kept.size();
    kept.push_back(std::move(program.helpers[index]));
  }
  for (Value* call : forwards(calls)) call->immediate = new_index[call->immediate];
  program.helpers = std::move(kept);
}

}  // namespace lockstep::passes
