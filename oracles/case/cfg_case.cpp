#include "oracles/case/cfg_case.hpp"

#include <algorithm>
#include <charconv>

#include "lockstep/random_cfg.hpp"
#include "oracles/case/case_fields.hpp"
#include "oracles/case/case_text.hpp"
#include "recompiler/support/text.hpp"

namespace lockstep {
namespace {

constexpr std::string_view blanks = " \t\r";

struct NodeLine {
  int line = 0;
  std::uint32_t node = 0;
  std::vector<std::uint32_t> successors;
};

// Whether anything is left.
bool skip_blanks(std::string_view& text) {
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return !text.empty();
}

Result<std::uint32_t> take_node(std::string_view& text, int line) {
  std::uint32_t node = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), node);
  if (error != std::errc{}) {
    return bad_input("line {}: '{}' is not the number of a node", line, text.substr(0, text.find_first_of(blanks)));
  }
  text.remove_prefix(end - text.data());
  return node;
}

Result<NodeLine> parse_line(std::string_view text, int line) {
  NodeLine parsed{line};
  LOCKSTEP_ASSIGN(parsed.node, take_node(text, line));
  if (!skip_blanks(text)) return parsed;
  if (!text.starts_with("->")) return bad_input("line {}: write a node and its successors as in '0 -> 1 2'", line);
  text.remove_prefix(2);
  while (skip_blanks(text)) {
    LOCKSTEP_ASSIGN(parsed.successors.emplace_back(), take_node(text, line));
  }
  return parsed;
}

Result<std::vector<NodeLine>> parse_lines(std::string_view text, int line) {
  std::vector<NodeLine> lines;
  for (; !text.empty(); ++line) {
    const std::string_view whole = take_line(text);
    std::string_view content = whole.substr(0, whole.find('#'));
    if (!skip_blanks(content)) continue;
    LOCKSTEP_ASSIGN(lines.emplace_back(), parse_line(content, line));
  }
  return lines;
}

Result<cfg::Graph> parse_graph(std::string_view text, int first_line) {
  LOCKSTEP_ASSIGN(std::vector<NodeLine> lines, parse_lines(text, first_line));
  if (lines.empty()) return bad_input("line {}: the graph has no nodes; it needs at least its entry, 0", first_line);
  cfg::Graph graph;
  graph.successors.resize(lines.size());
  std::vector<bool> listed(lines.size());
  for (NodeLine& each : lines) {
    std::uint32_t highest = each.node;
    for (const std::uint32_t successor : each.successors) highest = std::max(highest, successor);
    if (highest >= graph.size()) {
      return bad_input("line {}: there is no node {}; the graph lists {} nodes, numbered from 0", each.line, highest,
                       graph.size());
    }
    if (listed[each.node]) return bad_input("line {}: node {} is listed twice", each.line, each.node);
    listed[each.node] = true;
    graph.successors[each.node] = std::move(each.successors);
  }
  return graph;
}

class CfgWriter : CaseText {
 public:
  std::string write(const CfgCase& test) && {
    write_head("cfg", test.name, test.description, test.finding);
    heading("[graph]");
    lines_field("nodes", checks::cfg_text(test.graph.successors));
    return take();
  }
};

}  // namespace

Result<CfgCase> read_cfg_case(const CaseDocument& document, std::string_view text) {
  const CaseTable root = document.root();
  LOCKSTEP_TRY(require_last_table(root, "graph", text));
  CfgCase test;
  read_head(root, test);
  const CaseTable table = root.table("graph");
  table.require("nodes");
  const std::string nodes = table.text("nodes").value_or("");
  LOCKSTEP_TRY(document.status());
  LOCKSTEP_ASSIGN(test.graph, parse_graph(nodes, table.first_line_of_text("nodes")));
  return test;
}

std::string to_toml(const CfgCase& test) { return CfgWriter{}.write(test); }

}  // namespace lockstep
