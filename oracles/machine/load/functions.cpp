// Functions, blocks and branches. Vulkan forbids recursion, so each function has one set of registers and variables.
#include <algorithm>

#include "oracles/machine/load/loader.hpp"

namespace lockstep::machine {

using enum spv::Op;

// The first mention of a function queues it for lowering.
std::uint32_t Loader::function_index(Id id) {
  const Instruction definition = module_.definition(id);
  if (definition.opcode != OpFunction) reject("%{} is not a function", id);
  if (index_of_id_[id] == 0) {
    if (!definition.understood) decline("the function controls of %{}", id);
    const Type& type = types_[definition.operands[1]];
    if (!type.is(OpTypeFunction) || type.element != definition.type) reject("%{} does not match its function type", id);
    Callee callee{.definition = definition};
    for (const Id parameter : type.operands.subspan(1)) callee.parameters.push_back(homes(parameter));
    if (!types_[definition.type].is(OpTypeVoid)) callee.result = homes(definition.type);
    index_of_id_[id] = static_cast<std::uint32_t>(callees_.size());
    callees_.push_back(std::move(callee));
    calls_.successors.emplace_back();
  }
  calls_.successors[function_].push_back(index_of_id_[id]);
  return index_of_id_[id];
}

void Loader::lower_functions() {
  callees_.emplace_back();
  calls_.successors.emplace_back();
  const std::uint32_t entry = function_index(entry_point_);
  require(callees_[entry].parameters.empty() && types_[callees_[entry].definition.type].is(OpTypeVoid),
          "the entry point has parameters or a result");
  save_cells();
  code_.emit({.kind = StepKind::Call, .x = entry});
  write_stage_outputs();
  code_.emit({.kind = StepKind::Return});
  program_.functions.push_back({0, 1});
  for (function_ = entry; function_ < callees_.size(); ++function_) lower_function();

  std::vector<bool> passed(callees_.size());
  for (const std::uint32_t caller : calls_.reverse_post_order()) {
    passed[caller] = true;
    code_.set_source(callees_[caller].definition.handle);
    for (const std::uint32_t callee : calls_.successors[caller]) require(!passed[callee], "it is recursive");
  }
}

void Loader::lower_function() {
  code_.set_source(callees_[function_].definition.handle);
  node_ = 0;
  flow_.emplace(module_, define_parameters(), index_of_id_);
  const auto first = static_cast<std::uint32_t>(program_.blocks.size());
  program_.functions.push_back({first, first + static_cast<std::uint32_t>(flow_->order().size())});
  declare_phis();
  for (const std::uint32_t node : flow_->order()) {
    node_ = node;
    lower_block();
  }
}

// Returns the instruction after them.
spirv::Handle Loader::define_parameters() {
  const Callee& callee = callees_[function_];
  const auto types = types_[callee.definition.operands[1]].operands.subspan(1);
  std::size_t count = 0;
  spirv::Handle at = module_.next(callee.definition.handle);
  for (;; at = module_.next(at)) {
    const Instruction parameter = module_.at(at);
    if (is_ignored(parameter)) continue;
    if (parameter.opcode != OpFunctionParameter) break;
    require(count < types.size() && parameter.type == types[count], "its parameters do not match its type");
    define(parameter, callee.parameters[count++]);
  }
  require(count == types.size(), "it has fewer parameters than its type");
  return at;
}

// Phis get their registers first, so that each branch can set those of its targets.
void Loader::declare_phis() {
  phi_inputs_.clear();
  for (const std::uint32_t node : flow_->order()) {
    node_ = node;
    for (spirv::Handle at = module_.next((*flow_)[node].label);; at = module_.next(at)) {
      const Instruction instruction = module_.at(at);
      if (is_ignored(instruction)) continue;
      if (instruction.opcode != OpPhi) break;
      declare_phi(instruction, node);
    }
  }
  std::sort(phi_inputs_.begin(), phi_inputs_.end());
}

void Loader::declare_phi(const Instruction& phi, std::uint32_t node) {
  code_.set_source(phi.handle);
  require(node != 0, "it is in the function's first block");
  result_.clear();
  for (const Leaf& leaf : types_.leaves(phi.type)) result_.push_back(code_.home(leaf.type));
  define(phi, result_);
  const auto first = static_cast<std::ptrdiff_t>(phi_inputs_.size());
  for (std::size_t i = 0; i + 1 < phi.operands.size(); i += 2) {
    const std::uint32_t from = flow_->node_of(phi.operands[i + 1]);
    const std::vector<std::uint32_t>& targets = flow_->successors(from);
    require(std::binary_search(targets.begin(), targets.end(), node), "it names a block that is not a predecessor");
    if ((*flow_)[from].rank != cfg::no_node) phi_inputs_.push_back({from, node, phi.result, phi.operands[i]});
  }
  const auto inputs = phi_inputs_.begin() + first;
  std::sort(inputs, phi_inputs_.end());
  const auto same_block = [](const PhiInput& a, const PhiInput& b) { return a.from == b.from; };
  require(phi_inputs_.end() - inputs == (*flow_)[node].predecessors &&
              std::adjacent_find(inputs, phi_inputs_.end(), same_block) == phi_inputs_.end(),
          "it does not have one value for each predecessor");
}

void Loader::lower_block() {
  const Flow::Node& node = (*flow_)[node_];
  code_.begin_block(node.repeats);
  if (world_ != nullptr) {
    code_.set_source(node.label);
    tell_world(WorldOp::Visit, {.x = static_cast<std::uint32_t>(world_->labels.size())});
    world_->labels.push_back(module_.at(node.label).result);
  }
  for (spirv::Handle at = module_.next(node.label); at != node.terminator; at = module_.next(at)) {
    if (at == node.merge) continue;
    code_.set_source(at);
    result_.clear();
    lower_instruction(module_.at(at));
  }
  code_.set_source(node.terminator);
  save_cells();
  lower_terminator(module_.at(node.terminator));
}

void Loader::lower_instruction(const Instruction& instruction) {
  if (!instruction.understood && instruction.opcode != OpExtInst) {
    decline("opcode {} with these operands", static_cast<unsigned>(instruction.opcode));
  }
  if (lower_computation(instruction) || lower_memory(instruction) || lower_subgroup(instruction) ||
      (world_ != nullptr ? lower_world_image(instruction) || lower_fragment(instruction) : lower_image(instruction)) ||
      is_ignored(instruction)) {
    return;
  }
  if (instruction.opcode == OpFunctionCall) return lower_call(instruction);
  if (instruction.opcode == OpPhi)
    return require(value_index_[instruction.result] != 0, "it is not first in its block");
  const bool is_declaration = instruction.opcode <= OpFunctionParameter ||
                              (instruction.opcode >= OpDecorate && instruction.opcode <= OpGroupMemberDecorate);
  require(!is_declaration, "it is out of place");
  decline("{}", spirv::opcode_name(instruction.opcode));
}

void Loader::lower_call(const Instruction& instruction) {
  const std::uint32_t index = function_index(instruction.operands[0]);
  const Callee& callee = callees_[index];
  const auto types = types_[callee.definition.operands[1]].operands.subspan(1);
  const auto arguments = instruction.operands.subspan(1);
  require(arguments.size() == types.size() && instruction.type == callee.definition.type,
          "it does not match the function's type");
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const Parts argument = parts(arguments[i], types[i]);
    budget_.spend(argument.size());
    for (std::size_t part = 0; part < argument.size(); ++part) code_.assign(callee.parameters[i][part], argument[part]);
  }
  save_cells();
  code_.emit({.kind = StepKind::Call, .x = index});
  code_.begin_stretch();
  for (const Scalar part : callee.result) result_.push_back(code_.copy(part));
  if (!types_[instruction.type].is(OpTypeVoid)) define(instruction, result_);
}

void Loader::lower_terminator(const Instruction& instruction) {
  const auto operands = instruction.operands;
  const Callee& callee = callees_[function_];
  switch (instruction.opcode) {
    case OpBranch: return branch({.kind = StepKind::Jump}, {}, flow_->successors(node_));
    case OpBranchConditional: {
      const std::array<std::uint32_t, 2> targets{flow_->node_of(operands[1]), flow_->node_of(operands[2])};
      return branch({.kind = StepKind::Branch}, boolean(operands[0]), targets);
    }
    case OpSwitch: return lower_switch(instruction);
    case OpReturn:
      require(types_[callee.definition.type].is(OpTypeVoid), "the function must return a value");
      return code_.emit({.kind = StepKind::Return});
    case OpReturnValue: {
      const Parts returned = parts(operands[0], callee.definition.type);
      budget_.spend(returned.size());
      for (std::size_t i = 0; i < returned.size(); ++i) code_.assign(callee.result[i], returned[i]);
      return code_.emit({.kind = StepKind::Return});
    }
    case OpUnreachable: return code_.emit({.kind = StepKind::Unreachable});
    default:
      require(world_ != nullptr && world_->stage == Stage::Fragment,
              world_ != nullptr ? "only a fragment shader can use it" : "a compute shader cannot use it");
      tell_world(WorldOp::Discard);
      code_.emit({.kind = StepKind::Kill});
  }
}

void Loader::lower_switch(const Instruction& instruction) {
  const auto operands = instruction.operands;
  const Scalar selector = integer(operands[0]);
  if (world_ != nullptr) observe({&selector, 1}, std::array{code_.constant(selector.type, 0)});
  const std::vector<std::uint32_t>& targets = flow_->successors(node_);
  const auto edge_to = [&](Id label) {
    const auto target = std::lower_bound(targets.begin(), targets.end(), flow_->node_of(label));
    return static_cast<std::uint32_t>(program_.edges.size() + static_cast<std::size_t>(target - targets.begin()));
  };
  const std::size_t words = is_wide(selector.type) ? 2 : 1;
  const std::uint64_t width_mask = ~0ULL >> (64 - 8 * bytes_in_memory(selector.type));
  std::vector<SwitchCase> cases;
  for (std::size_t i = 2; i + words < operands.size(); i += words + 1) {
    cases.push_back({(operands[i] | std::uint64_t{operands[i + 1]} << 32) & width_mask, edge_to(operands[i + words])});
  }
  std::sort(cases.begin(), cases.end(), [](const SwitchCase& a, const SwitchCase& b) { return a.value < b.value; });
  const auto same_value = [](const SwitchCase& a, const SwitchCase& b) { return a.value == b.value; };
  require(std::adjacent_find(cases.begin(), cases.end(), same_value) == cases.end(), "two cases have the same value");
  program_.cases.push_back(std::move(cases));
  branch({.kind = StepKind::Switch,
          .type = selector.type,
          .x = edge_to(operands[1]),
          .y = static_cast<std::uint32_t>(program_.cases.size() - 1)},
         selector, targets);
}

// Adds an edge to each target. The moves of the edges follow the branch.
void Loader::branch(Step step, Scalar selector, std::span<const std::uint32_t> targets) {
  const spirv::Handle terminator = code_.source();
  const std::size_t first_edge = program_.edges.size();
  phi_moves_.clear();
  for (const std::uint32_t target : targets) {
    Edge edge{program_.functions[function_].first_block + (*flow_)[target].rank,
              static_cast<std::uint32_t>(phi_moves_.size())};
    const bool is_back_edge = (*flow_)[target].rank <= (*flow_)[node_].rank;
    auto input = std::lower_bound(phi_inputs_.begin(), phi_inputs_.end(), PhiInput{node_, target});
    for (; input != phi_inputs_.end() && input->from == node_ && input->to == target; ++input) {
      const Value& phi = values_[value_index_[input->phi]];
      code_.set_source(module_.definition(input->phi).handle);
      const Parts incoming = parts(input->value, phi.type);
      budget_.spend(incoming.size());
      for (std::uint32_t i = 0; i < phi.count; ++i) {
        const Scalar home = parts_[phi.first + i];
        if (incoming[i].id == home.id) continue;
        // All phis change at once, so one that feeds another is read before any is written.
        const bool may_be_overwritten = is_back_edge && code_.is_home(incoming[i]);
        phi_moves_.emplace_back(home, may_be_overwritten ? code_.copy(incoming[i]) : incoming[i]);
      }
    }
    edge.end_move = static_cast<std::uint32_t>(phi_moves_.size());
    program_.edges.push_back(edge);
  }
  code_.set_source(terminator);
  if (step.kind != StepKind::Switch) step.x = static_cast<std::uint32_t>(first_edge);
  code_.emit(step, {selector});
  for (Edge& edge : std::span(program_.edges).subspan(first_edge)) {
    edge.first_move += code_.position();
    edge.end_move += code_.position();
  }
  for (const auto& [home, incoming] : phi_moves_) code_.assign(home, incoming);
}

}  // namespace lockstep::machine
