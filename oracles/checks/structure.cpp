// Both structured forms are turned into one small program with jumps. From each place where a node runs, each of its
// decisions is followed to the next node that runs. `next` counts as unknown once a node has run, so no step depends on
// the steps before it, and the steps together prove every path, however long.
#include "oracles/checks/structure.hpp"

#include <algorithm>
#include <numeric>
#include <optional>

#include <fmt/format.h>

namespace lockstep {
namespace {

using cfg::no_node;

struct Line {
  enum Kind : std::uint8_t { Run, IfTaken, IfNext, Else, EndIf, Loop, RepeatIfNext, Set, SetTaken } kind = Run;
  std::uint32_t first = 0;  // a node, or a value of `next`
  std::uint32_t last = 0;   // IfNext passes first..last
  std::size_t partner = 0;  // where an If, an Else or a Repeat jumps to
};

struct Skeleton {
  std::vector<Line> lines;
  // What SetTaken stores for each node and for a return.
  std::vector<std::uint32_t> value_of_node;
  std::uint32_t value_of_return = no_node;
  std::optional<std::uint32_t> first_next;
};

Skeleton skeleton_of(const cfg::Layout& layout) {
  Skeleton skeleton{{}, layout.position, layout.end(), 0};
  std::vector<Line>& lines = skeleton.lines;
  for (const auto& [kind, first, last, tested] : layout.steps) {
    if (tested && kind != cfg::Step::Kind::LoopEnd) lines.push_back({Line::IfNext, first, last});
    if (kind == cfg::Step::Kind::Node) {
      const std::uint32_t node = first < layout.end() ? layout.order[first] : no_node;
      lines.insert(lines.end(), {{Line::Run, node}, {Line::SetTaken, node}});
    } else {
      lines.push_back({kind == cfg::Step::Kind::LoopBegin ? Line::Loop : Line::RepeatIfNext, first});
    }
    if (tested && kind != cfg::Step::Kind::LoopBegin) lines.push_back({Line::EndIf});
  }
  return skeleton;
}

Line::Kind line_kind(cfg::Statement::Kind kind) {
  using Kind = cfg::Statement::Kind;
  switch (kind) {
    case Kind::Run: return Line::Run;
    case Kind::IfTaken: return Line::IfTaken;
    case Kind::IfNext: return Line::IfNext;
    case Kind::Else: return Line::Else;
    case Kind::EndIf: return Line::EndIf;
    case Kind::LoopBegin: return Line::Loop;
    case Kind::LoopEnd: return Line::RepeatIfNext;
    case Kind::SetNext: return Line::Set;
    case Kind::SetTaken: break;
  }
  return Line::SetTaken;
}

Skeleton skeleton_of(const cfg::Statements& statements, std::uint32_t nodes) {
  Skeleton skeleton;
  skeleton.value_of_node.resize(nodes);
  std::iota(skeleton.value_of_node.begin(), skeleton.value_of_node.end(), 0U);
  for (const auto [kind, node] : statements) skeleton.lines.push_back({line_kind(kind), node, node});
  return skeleton;
}

// Sets the partners. Gives the greatest depth, or nothing unless each construct ends inside the one around it.
std::optional<std::size_t> match_constructs(std::vector<Line>& lines) {
  std::vector<std::size_t> open;
  std::size_t depth = 0;
  for (std::size_t at = 0; at < lines.size(); ++at) {
    const Line::Kind kind = lines[at].kind;
    if (kind == Line::Else || kind == Line::EndIf || kind == Line::RepeatIfNext) {
      if (open.empty()) return std::nullopt;
      Line& opener = lines[open.back()];
      if ((opener.kind == Line::Loop) != (kind == Line::RepeatIfNext) || opener.kind == kind) return std::nullopt;
      opener.partner = at;
      lines[at].partner = open.back();
      open.pop_back();
    }
    if (kind == Line::IfTaken || kind == Line::IfNext || kind == Line::Else || kind == Line::Loop) open.push_back(at);
    depth = std::max(depth, open.size());
  }
  return open.empty() ? std::optional{depth} : std::nullopt;
}

std::string name_of(std::uint32_t node) { return node == no_node ? "the end" : fmt::format("node {}", node); }

// Control on its way from one node to the next.
struct Transfer {
  std::size_t at = 0;  // the line to begin with
  std::uint32_t from = no_node;
  std::uint32_t to = no_node;
  std::optional<std::uint32_t> next;
};

// Says what goes wrong, if anything.
std::optional<std::string> follow(const Skeleton& skeleton, Transfer transfer) {
  auto& [at, from, to, next] = transfer;
  const std::vector<Line>& lines = skeleton.lines;
  // Between two nodes there is need for one backward jump at most.
  for (std::size_t fuel = 2 * lines.size(); at < lines.size() && lines[at].kind != Line::Run; ++at, --fuel) {
    const Line& line = lines[at];
    if (fuel == 0) return "spins in a loop";
    if (!next && (line.kind == Line::IfNext || line.kind == Line::RepeatIfNext)) return "tests a stale `next`";
    if (line.kind == Line::SetTaken && line.first != from) return "uses the decision of another node";
    bool jumps = line.kind == Line::Else;
    if (line.kind == Line::IfTaken) jumps = to != line.first;
    if (line.kind == Line::IfNext) jumps = next < line.first || next > line.last;
    if (line.kind == Line::RepeatIfNext) jumps = next == line.first;
    if (line.kind == Line::Set) next = line.first;
    if (line.kind == Line::SetTaken) next = to == no_node ? skeleton.value_of_return : skeleton.value_of_node[to];
    if (jumps) at = line.partner;
  }
  const std::uint32_t reached = at < lines.size() ? lines[at].first : no_node;
  if (reached == to) return std::nullopt;
  return "reaches " + name_of(reached);
}

Verdict check_paths(const cfg::Graph& graph, const Skeleton& skeleton) {
  std::vector<Transfer> transfers{{0, no_node, 0, skeleton.first_next}};
  for (std::size_t at = 0; at < skeleton.lines.size(); ++at) {
    if (skeleton.lines[at].kind != Line::Run) continue;
    const std::uint32_t node = skeleton.lines[at].first;
    if (graph.successors[node].empty()) transfers.push_back({at + 1, node, no_node});
    for (const std::uint32_t successor : graph.successors[node]) transfers.push_back({at + 1, node, successor});
  }
  for (const Transfer& transfer : transfers) {
    const std::optional<std::string> wrong = follow(skeleton, transfer);
    if (!wrong) continue;
    const std::string source = transfer.from == no_node ? "the start" : name_of(transfer.from);
    return Verdict::mismatch("different-blocks",
                             fmt::format("the edge from {} to {} {}", source, name_of(transfer.to), *wrong));
  }
  return Verdict::agree();
}

Verdict check_skeleton(const cfg::Graph& graph, Skeleton skeleton, std::size_t max_depth) {
  const std::optional<std::size_t> depth = match_constructs(skeleton.lines);
  if (!depth) return Verdict::mismatch("invalid-structure", "the selections and loops do not nest");
  if (*depth > max_depth) return Verdict::mismatch("invalid-structure", fmt::format("{} levels are nested", *depth));
  const auto runs_no_node = [&](const Line& line) { return line.kind == Line::Run && line.first >= graph.size(); };
  if (std::ranges::any_of(skeleton.lines, runs_no_node) || skeleton.value_of_node.size() != graph.size()) {
    return Verdict::mismatch("invalid-structure", "its nodes are not those of the graph");
  }
  return check_paths(graph, skeleton);
}

Verdict over_budget(std::string_view what, std::uint64_t amount, std::uint64_t limit) {
  return Verdict::mismatch("over-budget", fmt::format("{}: {}, where {} are allowed", what, amount, limit));
}

Verdict check_growth(std::span<const std::uint32_t> words, const std::vector<Line>& lines) {
  const std::uint64_t total = std::accumulate(words.begin(), words.end(), std::uint64_t{0});
  const std::uint64_t for_one = std::clamp<std::uint64_t>(total / 8, 256, 1024);
  const std::uint64_t for_all = std::max<std::uint64_t>(total / 4, 1024);
  const std::uint64_t for_blocks = std::max<std::uint64_t>(16 * words.size(), 64);
  std::vector<bool> seen(words.size());
  std::uint64_t cloned = 0;
  std::uint64_t blocks = 0;
  for (const Line& line : lines) {
    // A loop takes a header and a body, and at its end a latch and a merge.
    if (line.kind != Line::Set && line.kind != Line::SetTaken) ++blocks;
    if (line.kind == Line::Loop || line.kind == Line::RepeatIfNext) ++blocks;
    if (line.kind != Line::Run) continue;
    if (seen[line.first] && words[line.first] > for_one)
      return over_budget("words in a clone", words[line.first], for_one);
    if (seen[line.first]) cloned += words[line.first];
    seen[line.first] = true;
  }
  if (cloned > for_all) return over_budget("words in all clones", cloned, for_all);
  return blocks > for_blocks ? over_budget("blocks", blocks, for_blocks) : Verdict::agree();
}

}  // namespace

Verdict check_structure(const cfg::Graph& graph, const cfg::Layout& layout) {
  // Reach flags are the last resort, so they nest as deeply as the graph's loops do.
  return check_skeleton(graph, skeleton_of(layout), 2 * std::size_t{graph.size()} + 1);
}

Verdict check_structure(const cfg::Graph& graph, std::span<const std::uint32_t> words,
                        const cfg::Statements& statements) {
  constexpr std::size_t spirv_max_depth = 1023;
  const Skeleton skeleton = skeleton_of(statements, graph.size());
  const Verdict verdict = check_skeleton(graph, skeleton, spirv_max_depth);
  return verdict.agrees() ? check_growth(words, skeleton.lines) : verdict;
}

}  // namespace lockstep
