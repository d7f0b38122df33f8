// Mark and sweep. An item is a run of instructions that stays or goes as a whole: a function, or one constant. Every
// instruction outside the items is a root.

#include "recompiler/spirv/dead_items.hpp"

#include <map>
#include <set>
#include <utility>

#include "recompiler/faults.hpp"
#include "recompiler/spirv/annotations.hpp"

namespace lockstep::spirv {
namespace {

using spv::Op;

struct Item {
  Handle first = no_instruction;
  Handle last = no_instruction;
  bool live = false;
};

// The sites of planted faults.
struct Rules {
  bool follow_live_items = true;
  bool follow_dead_items = false;
};

bool keeps_its_target(const Instruction& annotation) {
  if (annotation.opcode == Op::OpName) return false;
  if (annotation.opcode == Op::OpDecorateString || !annotation.understood) return true;
  const auto decoration = static_cast<spv::Decoration>(annotation.operands[1]);
  return decoration == spv::Decoration::LinkageAttributes || decoration == spv::Decoration::BuiltIn;
}

class Collector {
 public:
  // The items are in file order.
  Collector(Module& module, std::vector<Item> items, Rules rules)
      : module_(module), items_(std::move(items)), rules_(rules), owners_(module.id_limit(), no_item) {}

  void run() {
    for (std::uint32_t item = 0; item < items_.size(); ++item) {
      for_each_in(item, [&](const Instruction& instruction) { owners_[instruction.result] = item; });
    }
    owners_[0] = no_item;
    mark_roots();
    while (rules_.follow_live_items && !unvisited_.empty()) {
      const std::uint32_t item = unvisited_.back();
      unvisited_.pop_back();
      keep_what_it_uses(item);
    }
    sweep();
  }

 private:
  static constexpr std::uint32_t no_item = ~0U;

  template <class Visit>
  void for_each_in(std::uint32_t item, Visit visit) const {
    for (Handle handle = items_[item].first;; handle = module_.next(handle)) {
      visit(module_.at(handle));
      if (handle == items_[item].last) return;
    }
  }

  void keep(Id id) {
    const std::uint32_t item = owners_[id];
    if (item != no_item && !std::exchange(items_[item].live, true)) unvisited_.push_back(item);
  }

  void keep_operands(const Instruction& instruction) {
    module_.for_each_possible_id_operand(instruction, [&](Id id) { keep(id); });
  }

  void keep_what_it_uses(std::uint32_t item) {
    for_each_in(item, [&](const Instruction& instruction) { keep_operands(instruction); });
    for (auto [at, end] = id_decorations_.equal_range(item); at != end; ++at) keep_operands(module_.at(at->second));
  }

  void mark_roots() {
    std::uint32_t item = 0;
    for (Handle handle = module_.next(no_instruction); handle != no_instruction; handle = module_.next(handle)) {
      if (item == items_.size() || handle != items_[item].first) {
        mark_root(module_.at(handle));
        continue;
      }
      if (items_[item].live) unvisited_.push_back(item);
      if (rules_.follow_dead_items) keep_what_it_uses(item);
      handle = items_[item++].last;
    }
  }

  void mark_root(const Instruction& instruction) {
    const bool annotates = annotates_first_operand(instruction.opcode);
    if (annotates && !keeps_its_target(instruction)) {
      if (instruction.opcode != Op::OpDecorateId) return;
      // Its other operands live as long as its target does.
      if (const std::uint32_t item = owners_[instruction.operands[0]]; item != no_item) {
        id_decorations_.emplace(item, instruction.handle);
        return;
      }
    } else if (annotates) {
      kept_targets_.insert(instruction.operands[0]);
    } else if (instruction.opcode == Op::OpGroupDecorate && !kept_targets_.contains(instruction.operands[0])) {
      return;
    }
    keep_operands(instruction);
  }

  void sweep() {
    std::vector<Id> deleted;
    for (std::uint32_t item = 0; item < items_.size(); ++item) {
      if (items_[item].live) continue;
      for_each_in(item, [&](const Instruction& instruction) {
        if (instruction.result != 0) deleted.push_back(instruction.result);
        module_.erase(instruction.handle);
      });
    }
    if (deleted.empty()) return;
    erase_annotations(module_, deleted);
    module_.shrink_id_bound();
  }

  Module& module_;
  std::vector<Item> items_;
  Rules rules_;
  std::vector<std::uint32_t> owners_;  // by id: the item that defines it
  std::vector<std::uint32_t> unvisited_;
  std::multimap<std::uint32_t, Handle> id_decorations_;  // by item
  std::set<Id> kept_targets_;                            // a group among them keeps its members
};

bool is_plain_constant(Op opcode) {
  return opcode == Op::OpConstant || opcode == Op::OpConstantTrue || opcode == Op::OpConstantFalse ||
         opcode == Op::OpConstantNull || opcode == Op::OpConstantComposite;
}

}  // namespace

void remove_unreachable_helpers(Module& module, Fault fault) {
  std::vector<Item> functions;
  Item function;
  bool has_entry_point = false;
  for (const Instruction instruction : module) {
    has_entry_point = has_entry_point || instruction.opcode == Op::OpEntryPoint;
    if (instruction.opcode == Op::OpFunction) function = {.first = instruction.handle};
    // An unknown opcode may define an id that is named or decorated, which we could not tell.
    if (!instruction.understood && find_opcode(instruction.opcode) == nullptr) function.live = true;
    function.last = instruction.handle;
    if (instruction.opcode == Op::OpFunctionEnd) functions.push_back(function);
  }
  if (!has_entry_point || functions.size() < 2) return;
  const Rules rules{.follow_live_items = fault != Fault::HelpersCallsIgnored,
                    .follow_dead_items = fault == Fault::HelpersKeptByDeadCallers};
  Collector(module, std::move(functions), rules).run();
}

void remove_unreferenced_constants(Module& module, Fault fault) {
  std::vector<Item> constants;
  for (const Instruction instruction : module) {
    if (instruction.opcode == Op::OpFunction) break;
    if (is_plain_constant(instruction.opcode)) constants.push_back({instruction.handle, instruction.handle});
  }
  const Rules rules{.follow_live_items = fault != Fault::ConstantsPartsDropped,
                    .follow_dead_items = fault == Fault::ConstantsOneRound};
  Collector(module, std::move(constants), rules).run();
}

}  // namespace lockstep::spirv
