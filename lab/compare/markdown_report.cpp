#include <fmt/format.h>

#include "lab/compare/report.hpp"
#include "lab/compare/sections.hpp"
#include "lab/public_text.hpp"

namespace lockstep::compare {
namespace {

std::string markdown_of(const Table& table) {
  std::string text;
  for (const std::vector<std::string>& row : table.rows) {
    for (const std::string& cell : row) text += fmt::format("| {} ", lab::printable(cell, "|<"));
    text += "|\n";
    if (&row != &table.rows.front()) continue;
    for (std::size_t column = 0; column < row.size(); ++column) text += column < table.text_columns ? "|---" : "|--:";
    text += "|\n";
  }
  constexpr std::size_t most_open_rows = 6;
  if (table.caption.empty()) return text;
  return fmt::format("<details{}><summary>{}</summary>\n\n{}\n</details>\n",
                     table.rows.size() <= most_open_rows ? " open" : "", table.caption, text);
}

}  // namespace

std::string to_markdown(const Report& report) {
  const Conclusion conclusion = conclude(report);
  std::string text = fmt::format("### lockstep compare\n\n**{}**: {}\n", conclusion.word(), conclusion.reason);
  for (const Section& section : sections_of(report, {.quote = lab::code_span})) {
    text += fmt::format("\n#### {}\n{}", section.title, section.lines.empty() ? "" : "\n");
    for (const std::string& line : section.lines) text += fmt::format("- {}\n", line);
    for (const Table& table : section.tables) text += '\n' + markdown_of(table);
  }
  return text;
}

}  // namespace lockstep::compare
