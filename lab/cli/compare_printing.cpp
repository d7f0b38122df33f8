#include "lab/cli/compare_printing.hpp"

#include <algorithm>
#include <limits>

#include "lab/cli/terminal.hpp"
#include "lab/compare/kept_files.hpp"
#include "lab/compare/sections.hpp"
#include "lab/public_text.hpp"
#include "recompiler/support/text.hpp"

namespace lockstep::cli {
namespace {

using compare::InputResult;
using compare::Report;
using lab::printable;

std::string printable_lines(std::string_view text) {
  std::string lines;
  while (!text.empty()) lines += printable(take_line(text)) + '\n';
  return lines;
}

void print(const compare::Section& section) {
  fmt::print("{}\n", section.title);
  for (const std::string& line : section.lines) fmt::print("  {}\n", line);
  for (const compare::Table& table : section.tables) {
    if (!section.lines.empty() || &table != &section.tables.front()) fmt::print("\n");
    if (!table.caption.empty()) fmt::print("  {}\n", table.caption);
    fmt::print("{}", indented(format_table(table.rows, table.text_columns), 2));
  }
  fmt::print("\n");
}

// Findings go before what is only undecided.
void print_next_steps(const Report& report, bool details, std::size_t most) {
  std::size_t shown = 0;
  for (const bool findings : {true, false}) {
    for (const InputResult& result : report.results) {
      const compare::Verdict verdict = result.judgement.verdict;
      if (findings != (verdict == compare::Verdict::Different || verdict == compare::Verdict::Lost)) continue;
      const std::string said = details ? compare::private_details(result) : "";
      if ((result.kept.empty() && said.empty()) || shown == most) continue;
      if (shown++ == 0) fmt::print("To look into (private: derived from the inputs)\n");
      fmt::print("  {}: {}\n", printable(lab::without_home(report.inputs[result.index].name)), name(verdict));
      for (const std::string& command : result.repeat) fmt::print("    replay   {}\n", printable(command));
      if (!result.kept.empty()) fmt::print("    details  {}/details.txt\n", printable(result.kept));
      fmt::print("{}", indented(printable_lines(said), 4));
    }
  }
  if (shown != 0) fmt::print("\n");
}

// Most often the command is wrong, and only the tool can say how.
void warn_of_useless_sides(const Report& report) {
  for (const std::size_t side : {compare::base, compare::head}) {
    const auto wrote_nothing = [&](const InputResult& result) { return result.sides[side].hashes.empty(); };
    if (report.results.empty() || !std::ranges::all_of(report.results, wrote_nothing)) continue;
    warn({fmt::format("{} compiled no input; --details shows what it printed", compare::side_names[side])});
  }
}

}  // namespace

void print_comparison(const Report& report, const ComparePrinting& printing) {
  compare::Style style{.quote = [](std::string_view text) { return printable(text); }};
  if (printing.all_rows) style.most_rows = std::numeric_limits<std::size_t>::max();
  for (const compare::Section& section : sections_of(report, style)) print(section);
  print_next_steps(report, printing.details, style.most_rows);

  using Kind = compare::Conclusion::Kind;
  const compare::Conclusion conclusion = conclude(report);
  const Colour colour = conclusion.kind == Kind::Passed   ? Colour::Green
                        : conclusion.kind == Kind::Failed ? Colour::Red
                                                          : Colour::Yellow;
  fmt::print("{}: {}\n", coloured(conclusion.word(), colour), conclusion.reason);
  std::fflush(stdout);
  warn_of_useless_sides(report);
  if (!report.complete()) warn({"interrupted; the same command with --resume goes on from here"});
}

}  // namespace lockstep::cli
