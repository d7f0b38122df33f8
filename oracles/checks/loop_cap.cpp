// Lavapipe 22 has one budget for all loops, and charges a loop for being passed over too. So each turn of any loop
// may cost one iteration of every loop in the module, with calls inlined.
#include "oracles/checks/loop_cap.hpp"

#include <algorithm>
#include <map>

#include "recompiler/spirv/module.hpp"

namespace lockstep {
namespace {

// A compare-and-exchange loop turns once more for each lane of a subgroup that it contends with.
constexpr std::uint64_t exchange_retries = 16;

struct Function {
  std::uint64_t loops = 0;
  std::size_t open_calls = 0;
  std::vector<spirv::Id> callers;  // one for each call
};

// Of the function that has most, up to `ceiling`. Callees are finished before their callers.
std::uint64_t count_inlined_loops(const spirv::Module& module, std::uint64_t ceiling) {
  std::map<spirv::Id, Function> functions;
  spirv::Id current = 0;
  spirv::Id in_loop_until = 0;  // the merge block of the loop that began last
  for (const spirv::Instruction& instruction : module) {
    if (instruction.opcode == spv::Op::OpFunction) current = instruction.result;
    if (instruction.opcode == spv::Op::OpLoopMerge) ++functions[current].loops;
    if (instruction.opcode == spv::Op::OpLoopMerge) in_loop_until = instruction.operands[0];
    if (instruction.opcode == spv::Op::OpLabel && instruction.result == in_loop_until) in_loop_until = 0;
    if (instruction.opcode == spv::Op::OpAtomicCompareExchange && in_loop_until != 0) {
      functions[current].loops += exchange_retries;
    }
    if (instruction.opcode == spv::Op::OpFunctionCall) {
      ++functions[current].open_calls;
      functions[instruction.operands[0]].callers.push_back(current);
    }
  }
  std::vector<const Function*> finished;
  for (const auto& [id, function] : functions) {
    if (function.open_calls == 0) finished.push_back(&function);
  }
  std::uint64_t most = 0;
  while (!finished.empty()) {
    const Function& callee = *finished.back();
    finished.pop_back();
    most = std::max(most, callee.loops);
    for (const spirv::Id id : callee.callers) {
      Function& caller = functions[id];
      caller.loops = std::min(caller.loops + callee.loops, ceiling);
      if (--caller.open_calls == 0) finished.push_back(&caller);
    }
  }
  return most;
}

}  // namespace

bool loop_cap_in_reach(const Host& host, const Words& module, std::optional<std::uint64_t> turns) {
  const std::optional<std::uint64_t> cap = host.loop_cap();
  if (!cap) return false;
  const auto parsed = spirv::Module::parse(module);
  if (!parsed) return true;
  return count_inlined_loops(*parsed, *cap) * (std::min(turns.value_or(*cap), *cap) + 1) >= *cap;
}

}  // namespace lockstep
