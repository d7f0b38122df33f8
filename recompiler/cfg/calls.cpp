// A routine is what a call reaches. It is analysed once, in terms of what its registers inherit, and a jump to the link
// that it inherited is its return. Where a target rests on an inherited value, as with a function pointer, the routine
// records that assumption and serves only the callers that meet it.
//
// Each call gets a copy of its routine while the budget lasts, which keeps the graph reducible. After that, callers
// share, so calls nested n deep do not cost 2^n.
#include "recompiler/cfg/calls.hpp"

#include <algorithm>
#include <array>
#include <deque>
#include <set>

#include "recompiler/cfg/known_values.hpp"

namespace lockstep::cfg {
namespace {

using rdna::Opcode;
using Target = std::array<Known, 2>;

constexpr std::size_t copy_budget = 2048;      // instructions; enough for the helpers of a typical kernel
constexpr std::size_t growth_limit = 250'000;  // instructions, with the copies that assumptions force
constexpr std::size_t depth_limit = 128;       // of calls, each of which takes our own stack

struct Routine {
  rdna::Operand link = 0;
  std::map<Known, Known> assumptions;                       // an inherited value, and the constant that it must be
  std::map<std::size_t, std::uint32_t> nodes;               // by first word
  std::set<std::pair<std::size_t, std::uint32_t>> pending;  // in order of address, which mostly follows the flow
  std::uint32_t entry = 0;
  std::optional<std::uint32_t> exit;
  std::size_t size = 0;  // instructions
};

struct Node {
  CodeBlock block;
  Exits exits;
  KnownValues before;
  const Routine* callee = nullptr;
  std::optional<std::uint32_t> after_call;
};

// A routine under analysis, and the call that led to it.
struct Frame {
  Routine* routine = nullptr;
  const KnownValues* at_call = nullptr;
  const PlacedInstruction* call = nullptr;
};

std::string place_of(const PlacedInstruction& placed) {
  return fmt::format("{} at offset {:#x}", rdna::info(placed.instruction.opcode).mnemonic, placed.index * 4);
}

class CallFollower {
 public:
  CallFollower(const Shader& shader, BlockReader& reader) : shader_(shader), reader_(reader) {}

  Result<CodeGraph> run() {
    LOCKSTEP_TRY(analyse({&routines_.emplace_back()}, 0));
    return reachable_graph();
  }

 private:
  Routine& routine() { return *frames_.back().routine; }

  Status analyse(const Frame& frame, std::size_t start) {
    frames_.push_back(frame);
    LOCKSTEP_ASSIGN(routine().entry, flow_to(start, {}));
    while (!routine().pending.empty()) {
      const std::uint32_t id = routine().pending.extract(routine().pending.begin()).value().second;
      LOCKSTEP_TRY(visit(nodes_[id]));
    }
    frames_.pop_back();
    return {};
  }

  std::uint32_t add_node(const KnownValues& values) {
    nodes_.emplace_back().before = values;
    return static_cast<std::uint32_t>(nodes_.size() - 1);
  }

  // The node of this routine that starts at a word, which now also sees these values.
  Result<std::uint32_t> flow_to(std::size_t index, const KnownValues& values) {
    if (const auto found = routine().nodes.find(index); found != routine().nodes.end()) {
      if (nodes_[found->second].before.merge(values)) routine().pending.insert(*found);
      return found->second;
    }
    const std::uint32_t id = add_node(values);
    Node& node = nodes_[id];
    LOCKSTEP_TRY(reader_.explore(index));
    LOCKSTEP_ASSIGN(node.exits, reader_.read(index, node.block.instructions));
    routine().nodes.emplace(index, id);
    routine().pending.emplace(index, id);
    routine().size += node.block.instructions.size();
    total_size_ += node.block.instructions.size();
    if (total_size_ > shader_.code.size() + growth_limit) {
      return unsupported("the calls that reach offset {:#x} need too many copies of their routines", index * 4);
    }
    return id;
  }

  std::uint32_t flow_to_exit(const KnownValues& values) {
    std::optional<std::uint32_t>& exit = routine().exit;
    if (!exit) exit = add_node(values);
    nodes_[*exit].before.merge(values);
    return *exit;
  }

  // What the callers under analysis make of a value. With `relied_on`, each routine on the way assumes it from now on.
  Known resolve(const Known& value, bool relied_on, std::size_t depth) {
    if (value.kind != Known::Kind::Inherited) return value;
    if (depth == 0) return {};
    const Known resolved = resolve(frames_[depth].at_call->passed(value), relied_on, depth - 1);
    if (relied_on) frames_[depth].routine->assumptions.emplace(value, resolved);
    return resolved;
  }
  Known peek(const Known& value) { return resolve(value, false, frames_.size() - 1); }
  Known rely_on(const Known& value) { return resolve(value, true, frames_.size() - 1); }

  Status visit(Node& node) {
    // Only addresses are looked up: relying on counters and stack pointers would force a copy for each call.
    const KnownValues::AddressOf address_of = [this](const Known& value) {
      return peek(value).kind == Known::Kind::Address ? rely_on(value) : value;
    };
    const PlacedInstruction& last = node.block.instructions.back();
    const rdna::Instruction& in = last.instruction;
    KnownValues values = node.before;
    Target target;
    for (const PlacedInstruction& placed : node.block.instructions) {
      if (&placed == &last) target = {values.source(in.src[0], 0, in.literal), values.source(in.src[0], 1, in.literal)};
      values.step(placed, shader_, address_of);
    }

    node.block.successors.clear();
    if (is_call_or_jump(in.opcode) && !node.exits.taken && is_link(target)) {
      node.block.successors.push_back(flow_to_exit(values));
      return {};
    }
    Exits exits = node.exits;
    if (is_call_or_jump(in.opcode)) {
      if (!exits.taken) {
        LOCKSTEP_ASSIGN(exits.taken, word_at(target, last));
      }
      if (in.opcode != Opcode::s_setpc_b64 && in.dst != rdna::operand::null) return call(node, *exits.taken, values);
    }
    for (const auto& index : {exits.taken, exits.next}) {
      if (!index) continue;
      LOCKSTEP_ASSIGN(const std::uint32_t successor, flow_to(*index, values));
      node.block.successors.push_back(successor);
    }
    return {};
  }

  bool is_link(const Target& target) {
    return frames_.size() > 1 &&
           target == Target{Known::inherited(routine().link), Known::inherited(routine().link + 1U)};
  }

  Result<std::size_t> word_at(const Target& target, const PlacedInstruction& jump) {
    const Known low = rely_on(target[0]);
    const Known high = rely_on(target[1]);
    if (!low.is_constant() || !high.is_constant()) return unsupported("{}: the target is not constant", place_of(jump));
    const std::uint64_t address = std::uint64_t{high.bits} << 32 | low.bits;
    const std::uint64_t offset = address - shader_.code_address;
    if (offset % 4 != 0 || offset / 4 >= shader_.code.size()) {
      // Hardware would run whatever lies there, such as another shader's code.
      return unsupported("{} with a jump to {:#x}, which is no word of the code", place_of(jump), address);
    }
    return static_cast<std::size_t>(offset / 4);
  }

  Status call(Node& node, std::size_t start, KnownValues values) {
    const PlacedInstruction& placed = node.block.instructions.back();
    if (node.callee == nullptr || !suits(*node.callee, values)) {
      LOCKSTEP_ASSIGN(node.callee, routine_for(placed, start, values));
    }
    for (const auto& [inherited, constant] : node.callee->assumptions) rely_on(values.passed(inherited));
    node.block.successors.push_back(node.callee->entry);
    if (!node.callee->exit) return {};
    const std::size_t next = placed.index + placed.instruction.words;
    if (next >= shader_.code.size())
      return bad_input("control runs off the end of the code after {}", place_of(placed));
    values.step_over(nodes_[*node.callee->exit].before);
    LOCKSTEP_ASSIGN(node.after_call, flow_to(next, values));
    return {};
  }

  bool suits(const Routine& callee, const KnownValues& at_call) {
    return std::ranges::all_of(
        callee.assumptions, [&](const auto& assumed) { return peek(at_call.passed(assumed.first)) == assumed.second; });
  }

  Result<const Routine*> routine_for(const PlacedInstruction& placed, std::size_t start, const KnownValues& values) {
    std::vector<const Routine*>& copies = finished_[{start, placed.instruction.dst}];
    const auto shared = std::ranges::find_if(copies, [&](const Routine* copy) { return suits(*copy, values); });
    if (shared != copies.end()) {
      if (copied_ + (*shared)->size > copy_budget) return *shared;
      copied_ += (*shared)->size;
    }
    const auto repeats = [&](const Frame& frame) { return frame.call != nullptr && frame.call->index == placed.index; };
    if (std::ranges::any_of(frames_, repeats)) return unsupported("{}: the call is recursive", place_of(placed));
    if (frames_.size() > depth_limit) {
      return unsupported("{}: calls nest more than {} deep", place_of(placed), depth_limit);
    }
    Routine& callee = routines_.emplace_back();
    callee.link = placed.instruction.dst;
    LOCKSTEP_TRY(analyse({&callee, &values, &placed}, start));
    copies.push_back(&callee);
    return &callee;
  }

  // Leaves out the routines that a call gave up when it learnt more, and joins each return to its callers.
  CodeGraph reachable_graph() {
    constexpr std::uint32_t unseen = ~0U;
    std::vector<std::uint32_t> numbers(nodes_.size(), unseen);
    std::vector<std::uint32_t> order;
    const auto number = [&](std::uint32_t id) {
      if (numbers[id] == unseen) {
        numbers[id] = static_cast<std::uint32_t>(order.size());
        order.push_back(id);
      }
      return numbers[id];
    };
    number(0);
    for (std::size_t done = 0; done < order.size();) {
      Node& node = nodes_[order[done++]];
      if (node.block.instructions.empty()) continue;
      for (std::uint32_t& successor : node.block.successors) successor = number(successor);
      if (!node.after_call || !node.callee->exit) continue;
      std::vector<std::uint32_t>& callers = nodes_[*node.callee->exit].block.successors;
      node.block.return_edge = {number(*node.callee->exit), static_cast<std::uint32_t>(callers.size())};
      callers.push_back(number(*node.after_call));
    }
    CodeGraph graph;
    for (const std::uint32_t id : order) graph.blocks.push_back(std::move(nodes_[id].block));
    return graph;
  }

  const Shader& shader_;
  BlockReader& reader_;
  std::deque<Node> nodes_;
  std::deque<Routine> routines_;
  std::map<std::pair<std::size_t, rdna::Operand>, std::vector<const Routine*>> finished_;  // by first word and link
  std::vector<Frame> frames_;
  std::size_t total_size_ = 0;
  std::size_t copied_ = 0;
};

}  // namespace

Result<CodeGraph> follow_calls(const Shader& shader, BlockReader& reader) { return CallFollower(shader, reader).run(); }

}  // namespace lockstep::cfg
