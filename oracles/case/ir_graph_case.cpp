#include "oracles/case/ir_graph_case.hpp"

#include <algorithm>

#include "oracles/case/case_fields.hpp"
#include "oracles/case/case_text.hpp"
#include "recompiler/support/text.hpp"

namespace lockstep {
namespace {

using checks::Edit;

// The whole graph is compared after every step and rebuilt for every allocation, so time grows with the square.
constexpr std::size_t most_words = 32'768;

struct Line {
  int number = 0;
  std::vector<std::string_view> words;
};

// Leaves out comments and empty lines.
Result<std::vector<Line>> split_lines(std::string_view text, int number) {
  constexpr std::string_view blanks = " \t\r";
  std::vector<Line> lines;
  for (std::size_t total = 0; !text.empty(); ++number) {
    std::string_view rest = take_line(text);
    rest = rest.substr(0, rest.find('#'));
    Line line{number};
    while (rest.find_first_not_of(blanks) != std::string_view::npos) {
      rest.remove_prefix(rest.find_first_not_of(blanks));
      rest.remove_prefix(line.words.emplace_back(rest.substr(0, rest.find_first_of(blanks))).size());
      if (++total > most_words) return bad_input("line {}: the text is longer than {} words", number, most_words);
    }
    if (!line.words.empty()) lines.push_back(std::move(line));
  }
  return lines;
}

class ScriptParser {
 public:
  Result<checks::UseListScript> parse(const std::vector<Line>& values, const std::vector<Line>& steps) && {
    script_.values.resize(values.size());
    operand_counts_.resize(values.size());
    listed_.resize(values.size());
    for (const Line& line : values) LOCKSTEP_TRY(parse_value(line));
    for (const Line& line : steps) {
      LOCKSTEP_ASSIGN(script_.steps.emplace_back(), parse_step(line));
      count_operands_after(script_.steps.back(), operand_counts_);
    }
    return std::move(script_);
  }

 private:
  Result<std::uint32_t> value(const Line& line, std::size_t at) const {
    const std::string_view word = line.words[at];
    const auto id = word.starts_with('%') ? number_from<std::uint32_t>(word.substr(1)) : std::nullopt;
    if (!id) return bad_input("line {}: '{}' stands where a value such as %0 must", line.number, word);
    if (*id < listed_.size()) return *id;
    return bad_input("line {}: there is no value {}; the graph lists {} values, numbered from 0", line.number, word,
                     listed_.size());
  }

  Result<std::uint32_t> value_or_null(const Line& line, std::size_t at) const {
    return line.words[at] == "null" ? checks::null_value : value(line, at);
  }

  Status parse_value(const Line& line) {
    if (line.words.size() < 3 || line.words[1] != "=") {
      return bad_input("line {}: write a value and its operands as in '%2 = phi %0 null'", line.number);
    }
    LOCKSTEP_ASSIGN(const std::uint32_t id, value(line, 0));
    if (listed_[id]) return bad_input("line {}: value %{} is listed twice", line.number, id);
    listed_[id] = true;
    const auto* const kind = std::ranges::find(checks::value_kind_names, line.words[2]);
    if (kind == std::end(checks::value_kind_names)) {
      return bad_input("line {}: unknown kind '{}'; use plain, phi or identity", line.number, line.words[2]);
    }
    script_.values[id].kind = static_cast<checks::ValueKind>(kind - checks::value_kind_names);
    for (std::size_t at = 3; at < line.words.size(); ++at, ++operand_counts_[id]) {
      LOCKSTEP_ASSIGN(script_.values[id].operands.emplace_back(), value_or_null(line, at));
    }
    return {};
  }

  Result<checks::Step> parse_step(const Line& line) const {
    constexpr std::string_view forms[] = {"replace %0 %1", "set %0 2 %1", "add %0 %1", "drop %0 %1"};
    const std::size_t edit = std::ranges::find(checks::edit_names, line.words[0]) - checks::edit_names;
    if (edit == std::size(checks::edit_names)) {
      return bad_input("line {}: unknown step '{}'; use replace, set, add or drop", line.number, line.words[0]);
    }
    checks::Step step{static_cast<Edit>(edit)};
    const std::size_t count = line.words.size();
    if (step.edit == Edit::Drop ? count < 2 : count != (step.edit == Edit::Set ? 4 : 3)) {
      return bad_input("line {}: write this step as in '{}'", line.number, forms[edit]);
    }
    if (step.edit == Edit::Drop) {
      for (std::size_t at = 1; at < count; ++at) {
        LOCKSTEP_ASSIGN(step.dropped.emplace_back(), value(line, at));
      }
      return step;
    }
    LOCKSTEP_ASSIGN(step.value, value(line, 1));
    LOCKSTEP_ASSIGN(step.target, value_or_null(line, count - 1));
    if (step.edit != Edit::Set) return step;
    step.index = number_from<std::uint32_t>(line.words[2]).value_or(UINT32_MAX);
    if (step.index < operand_counts_[step.value]) return step;
    return bad_input("line {}: %{} has no operand '{}'; at this step it has {}, numbered from 0", line.number,
                     step.value, line.words[2], operand_counts_[step.value]);
  }

  checks::UseListScript script_;
  std::vector<std::uint32_t> operand_counts_;
  std::vector<bool> listed_;
};

class IrGraphWriter : CaseText {
 public:
  std::string write(const IrGraphCase& test) && {
    write_head("ir-graph", test.name, test.description, test.finding);
    heading("[graph]");
    lines_field("values", values_text(test.script));
    lines_field("steps", steps_text(test.script));
    return take();
  }
};

Result<std::vector<Line>> required_lines(const CaseTable& table, std::string_view key, std::string_view text) {
  LOCKSTEP_ASSIGN(std::vector<Line> lines, split_lines(text, table.first_line_of_text(key)));
  if (lines.empty()) return bad_input("line {}: `{}` lists nothing", table.first_line_of_text(key), key);
  return lines;
}

}  // namespace

Result<IrGraphCase> read_ir_graph_case(const CaseDocument& document, std::string_view text) {
  const CaseTable root = document.root();
  LOCKSTEP_TRY(require_last_table(root, "graph", text));
  IrGraphCase test;
  read_head(root, test);
  const CaseTable table = root.table("graph");
  table.require("values");
  table.require("steps");
  const std::string values = table.text("values").value_or("");
  const std::string steps = table.text("steps").value_or("");
  LOCKSTEP_TRY(document.status());
  LOCKSTEP_ASSIGN(const auto value_lines, required_lines(table, "values", values));
  LOCKSTEP_ASSIGN(const auto step_lines, required_lines(table, "steps", steps));
  LOCKSTEP_ASSIGN(test.script, ScriptParser{}.parse(value_lines, step_lines));
  return test;
}

std::string to_toml(const IrGraphCase& test) { return IrGraphWriter{}.write(test); }

}  // namespace lockstep
