#include <algorithm>

#include <fmt/format.h>

#include "lab/public_text.hpp"
#include "lab/report/tables.hpp"
#include "lab/report/text.hpp"

namespace lockstep::report {
namespace {

// GitHub drops a job summary above 1 MiB. Every part has a budget in bytes, and together they stay under a third of it.
constexpr std::size_t list_budget = 16 << 10;
constexpr std::size_t details_budget = 128 << 10;

// The leading pieces that fit, and then how many did not.
std::string within(std::size_t budget, const std::vector<std::string>& pieces) {
  std::string text;
  std::size_t taken = 0;
  for (; taken < pieces.size() && text.size() + pieces[taken].size() <= budget; ++taken) text += pieces[taken];
  if (taken == pieces.size()) return text;
  return fmt::format("{}\n{} more in `index.html`.\n", text, grouped(pieces.size() - taken));
}

std::string span_of(std::string_view text) { return text.empty() ? "" : lab::code_span(text); }

std::string markdown_of(const Table& table) {
  if (table.rows.empty()) return {};
  std::string head = "\n";
  std::string rule;
  for (const auto& [text, column] : table.headings) {
    head += fmt::format("| {} ", text);
    rule += column == Table::Column::Figure ? "|--:" : "|---";
  }
  std::vector<std::string> lines;
  for (const Table::Row& row : table.rows) {
    std::string& line = lines.emplace_back();
    for (std::size_t at = 0; at < row.cells.size(); ++at) {
      line += fmt::format("| {} ",
                          table.headings[at].column == Table::Column::Quoted ? span_of(row.cells[at]) : row.cells[at]);
    }
    line += "|\n";
  }
  return fmt::format("{}|\n{}|\n{}", head, rule, within(list_budget, lines));
}

std::string folded(std::string_view summary, std::string_view body) {
  return body.empty() ? "" : fmt::format("\n<details><summary>{}</summary>\n{}\n</details>\n", summary, body);
}

std::string bullets(const std::vector<std::string>& texts, bool are_ours) {
  if (texts.empty()) return {};
  std::vector<std::string> lines;
  lines.reserve(texts.size());
  for (const std::string& text : texts) lines.push_back(fmt::format("- {}\n", are_ours ? text : span_of(text)));
  return "\n" + within(list_budget, lines);
}

std::string details_of(const Finding& finding) {
  const std::string_view note = withheld_note(finding);
  return fmt::format("\n#### {}\n\n{}.{}{}\n{}{}{}{}", span_of(finding.record.signature), finding_summary(finding),
                     note.empty() ? "" : " ", note, fenced(finding.record.explanation),
                     markdown_of(lanes_table(finding)), folded("Code", fenced(finding.record.listing)),
                     fenced(finding.replay));
}

std::string findings_part(const Report& report) {
  if (report.findings.empty()) return {};
  std::vector<std::string> details;
  for (const Finding& finding : report.findings) {
    if (finding.standing == Standing::New) details.push_back(details_of(finding));
  }
  return fmt::format("\n### Findings\n{}{}{}", markdown_of(findings_table(report)),
                     details.empty() ? "" : "\nRun the commands below in the report's folder.\n",
                     within(details_budget, details));
}

}  // namespace

std::string to_markdown(const Report& report) {
  const Conclusion conclusion = conclude(report);
  const lab::CampaignIdentity& identity = report.identity;
  const Coverage coverage = coverage_of(report);
  std::string text = fmt::format("## Lockstep {}: {}\n\n", conclusion.word, conclusion.reason);
  const std::string version = report.versions.contains("subject") ? span_of(report.versions.at("subject")) : "";
  text += fmt::format(
      "Subject {}{}{}, seed {}: {} and {} of {} opcodes compared in {}, by {} of {}.\n", span_of(identity.subject),
      lab::version_remark(version), identity.base.empty() ? "" : " against " + span_of(identity.base), identity.seed,
      counted(report.programs, "distinct program"), grouped(coverage.covered), grouped(coverage.opcodes),
      time_text(report.seconds), report.shards.size(), counted(identity.shard.count, "shard"));
  if (report.gaps.size() > 1) text += bullets(report.gaps, true);
  text += findings_part(report);
  text += "\n### Checks\n" + markdown_of(checks_table(report));
  text += folded("Undecided cases", markdown_of(undecided_table(report)));
  text += folded("Shards", markdown_of(shards_table(report)));
  if (!report.controls.empty()) text += folded(controls_summary(report), markdown_of(controls_table(report)));
  if (!report.stale.empty()) text += "\n### Known findings that did not appear\n" + bullets(report.stale, false);
  if (!report.warnings.empty()) text += "\n### Warnings\n" + bullets(report.warnings, false);
  return text;
}

}  // namespace lockstep::report
