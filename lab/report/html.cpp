// The page has no script and loads nothing, and its policy forbids both in case an escape were ever missed.
#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "lab/report/html_style.hpp"
#include "lab/report/tables.hpp"
#include "lab/report/text.hpp"

namespace lockstep::report {
namespace {

constexpr std::size_t open_findings = 5;
constexpr std::size_t open_controls = 12;

struct Section {
  std::string_view id;
  std::string_view title;
  std::string body;  // a section without one is left out
};

std::string code(std::string_view text) { return fmt::format("<code>{}</code>", escaped(text)); }
std::string note(std::string_view html) { return fmt::format("<p class=\"dim\">{}</p>\n", html); }

std::string tag(std::string_view text, std::string_view tone = {}) {
  return fmt::format("<span class=\"tag {}\">{}</span>", tone, text);
}

std::string list_of(const std::vector<std::string>& texts) {
  std::string items;
  for (const std::string& text : texts) items += fmt::format("<li>{}</li>\n", escaped(text));
  return items.empty() ? "" : fmt::format("<ul>\n{}</ul>\n", items);
}

std::string html_of(const Table& table, std::string_view frame = "card") {
  if (table.rows.empty()) return {};
  const auto style = [&](std::size_t at) {
    const Table::Column column = table.headings[at].column;
    return column == Table::Column::Quoted ? "quoted" : column == Table::Column::Figure ? "figure" : "words";
  };
  std::string html = fmt::format("<div class=\"{} scroll\"><table>\n<tr>", frame);
  for (std::size_t at = 0; at < table.headings.size(); ++at) {
    html += fmt::format("<th class=\"{}\">{}</th>", style(at), table.headings[at].text);
  }
  for (const Table::Row& row : table.rows) {
    html += row.is_alarming ? "</tr>\n<tr class=\"red\">" : "</tr>\n<tr>";
    for (std::size_t at = 0; at < row.cells.size(); ++at) {
      html += fmt::format("<td class=\"{}\">{}</td>", style(at), escaped(row.cells[at]));
    }
  }
  return html + "</tr>\n</table></div>\n";
}

std::string header_of(const Report& report, const Conclusion& conclusion) {
  const lab::CampaignIdentity& identity = report.identity;
  const std::string_view tone = conclusion.kind == Conclusion::Kind::Passed   ? "green"
                                : conclusion.kind == Conclusion::Kind::Failed ? "red"
                                                                              : "amber";
  const std::string facts =
      fmt::format("Subject {}{} · seed {} · {} of {} · {} ({} of CPU)", code(identity.subject),
                  identity.base.empty() ? "" : " against " + code(identity.base), identity.seed, report.shards.size(),
                  counted(identity.shard.count, "shard"), time_text(report.seconds), time_text(report.cpu_seconds));
  return fmt::format("<header class=\"card {}\">\n{}<h1><span>{}</span> {}</h1>\n{}{}</header>\n", tone,
                     note("Lockstep campaign"), conclusion.word, escaped(conclusion.reason), note(facts),
                     report.gaps.size() > 1 ? list_of(report.gaps) : "");
}

std::string tiles_of(const Report& report, const Coverage& coverage) {
  std::string html = "<div class=\"tiles\">\n";
  const auto tile = [&](std::string_view figure, std::string_view label, bool is_alarming = false) {
    html +=
        fmt::format("<div class=\"card{}\"><b>{}</b><span>{}</span></div>\n", is_alarming ? " red" : "", figure, label);
  };
  const auto fresh = std::ranges::count(report.findings, Standing::New, &Finding::standing);
  const auto undecided = static_cast<double>(report.total.inconclusive + report.total.unsupported);
  const auto verdicts = static_cast<double>(std::max<std::uint64_t>(report.total.verdicts(), 1));
  tile(grouped(fresh), fresh == 1 ? "new finding" : "new findings", fresh != 0);
  tile(grouped(report.programs), "distinct programs");
  tile(grouped(report.total.agree), "verdicts agree");
  tile(fmt::format("{:.2f}%", 100 * undecided / verdicts), "undecided");
  tile(grouped(coverage.covered), fmt::format("of {} opcodes", grouped(coverage.opcodes)));
  if (!report.controls.empty()) {
    const std::size_t caught = std::ranges::count(report.controls, true, &Control::caught);
    tile(grouped(caught), fmt::format("of {} caught", counted(report.controls.size(), "fault")),
         caught != report.controls.size());
  }
  return html + "</div>\n";
}

std::string card_of(const Finding& finding, bool is_open) {
  const lab::CampaignFinding& record = finding.record;
  std::string tags = tag(to_string(finding.standing), finding.standing == Standing::New ? "red" : "");
  if (record.driver == lab::DriverLabel::Confirmed) {
    tags += tag("confirmed by the driver");
  } else if (!record.file.empty()) {
    tags += tag(to_string(record.driver), "amber");
  }
  if (record.is_private) tags += tag("private");

  std::string html = fmt::format("<details class=\"card finding\" id=\"{}\"{}>\n<summary>{}{}</summary>\n", finding.id,
                                 is_open ? " open" : "", code(record.signature), tags);
  const std::string origin =
      record.check.empty() ? "" : fmt::format("{} on {}: ", code(record.check), code(record.name));
  html += note(fmt::format("{}{}.", origin, finding_summary(finding)));
  if (!withheld_note(finding).empty()) html += fmt::format("<p>{}</p>\n", withheld_note(finding));
  const auto block = [&](std::string_view title, std::string_view style, std::string_view text) {
    if (!text.empty()) html += fmt::format("<h3>{}</h3>\n<pre class=\"{}\">\n{}</pre>\n", title, style, escaped(text));
  };
  block("What went wrong", "prose", record.explanation);
  if (!record.lanes.empty()) html += "<h3>Differing lanes</h3>\n" + html_of(lanes_table(finding), "lanes");
  block("Code", "listing", record.listing);
  block("Replay", "command", finding.replay);
  if (!finding.copy.empty()) {
    html += note(fmt::format("Run it in this page's folder, or <a href=\"{}\">open the case</a>.", finding.copy));
  }
  return html + "</details>\n";
}

std::string findings_of(const Report& report) {
  std::string html = report.findings.empty() ? note("None.") : "";
  for (std::size_t at = 0; at < report.findings.size(); ++at) {
    html += card_of(report.findings[at], at < open_findings && report.findings[at].standing == Standing::New);
  }
  if (!report.stale.empty()) html += "<h3>Known findings that did not appear</h3>\n" + list_of(report.stale);
  return html;
}

// The labels are HTML, so that they keep their size while the drawing stretches.
std::string chart_of(const Report& report, std::string_view title, std::uint64_t lab::ProgressPoint::* field) {
  const std::uint64_t top = std::max<std::uint64_t>(std::ranges::max(report.progress, {}, field).*field, 1);
  std::string points;
  for (const lab::ProgressPoint& point : report.progress) {
    points += fmt::format("{:.1f},{:.1f} ", 100 * point.seconds / report.seconds,
                          100 - 100 * static_cast<double>(point.*field) / static_cast<double>(top));
  }
  return fmt::format(R"(<div class="card">{0}<div class="plot"><div class="y"><span>{1}</span><span>0</span></div>
<svg viewBox="0 0 100 100" preserveAspectRatio="none" role="img" aria-label="{0} over time">
<polygon points="0,100 {2}100,100"/><polyline points="{2}"/></svg>
<div class="x"><span>0</span><span>{3}</span><span>{4}</span></div></div></div>
)",
                     title, grouped(top), points, time_text(report.seconds / 2), time_text(report.seconds));
}

std::string progress_of(const Report& report) {
  if (report.progress.empty()) return {};
  return fmt::format("<div class=\"charts\">\n{}{}{}</div>\n", chart_of(report, "Verdicts", &lab::ProgressPoint::cases),
                     chart_of(report, report.shards.size() > 1 ? "Opcodes, in the best shard" : "Opcodes",
                              &lab::ProgressPoint::opcodes),
                     chart_of(report, "Findings", &lab::ProgressPoint::findings));
}

std::string group_of(const OpcodeGroup& group) {
  std::string cells;
  std::vector<std::string_view> unseen;
  for (const auto& [mnemonic, programs] : group.opcodes) {
    const int shade = (programs >= 1) + (programs >= 100) + (programs >= 10'000);
    cells += fmt::format(R"(<i class="n{}" title="{}: {}"></i>)", shade, mnemonic, grouped(programs));
    if (programs == 0) unseen.push_back(mnemonic);
  }
  const std::string rest = unseen.empty()
                               ? ""
                               : fmt::format("<details><summary>{} never compared</summary><code>{}</code></details>",
                                             unseen.size(), fmt::join(unseen, ", "));
  return fmt::format(R"(<div class="group"><p>{}<span class="dim">{} of {}</span></p>
<div><div class="cells">{}</div>{}</div></div>
)",
                     group.name, group.covered, group.opcodes.size(), cells, rest);
}

std::string opcodes_of(const Coverage& coverage) {
  std::string html =
      note(R"(A square for each opcode, by the compared programs that hold it: <i class="n0"></i>&nbsp;none,
<i class="n1"></i>&nbsp;some, <i class="n2"></i>&nbsp;100 or more, <i></i>&nbsp;10,000 or more.)");
  html += "<div class=\"card\">\n";
  for (const OpcodeGroup& group : coverage.groups) html += group_of(group);
  return html + "</div>\n";
}

std::string controls_of(const Report& report) {
  if (report.controls.empty()) return {};
  Table shown = controls_table(report);
  Table rest{shown.headings, {}};
  while (shown.rows.size() > open_controls && !shown.rows.back().is_alarming) {
    rest.rows.insert(rest.rows.begin(), std::move(shown.rows.back()));
    shown.rows.pop_back();
  }
  std::string html = note(controls_summary(report) + ". The hardest come first.") + html_of(shown);
  if (rest.rows.empty()) return html;
  return fmt::format("{}<details><summary>{} more, all caught</summary>\n{}</details>\n", html, rest.rows.size(),
                     html_of(rest));
}

std::string footer_of(const Report& report) {
  std::vector<std::string> facts;
  facts.reserve(report.versions.size() + 2);
  for (const auto& [name, version] : report.versions) facts.push_back(fmt::format("{} {}", name, version));
  if (!report.identity.subject_hash.empty()) facts.push_back("subject's build " + report.identity.subject_hash);
  if (!report.identity.workload.empty()) facts.push_back("workload " + report.identity.workload);
  return fmt::format("<footer>{}</footer>\n", escaped(fmt::format("{}", fmt::join(facts, " · "))));
}

}  // namespace

std::string to_html(const Report& report) {
  const Conclusion conclusion = conclude(report);
  const Coverage coverage = coverage_of(report);
  const std::vector<Section> sections{
      {"findings", "Findings", findings_of(report)},
      {"warnings", "Warnings", list_of(report.warnings)},
      {"progress", "Progress", progress_of(report)},
      {"checks", "Checks", html_of(checks_table(report)) + html_of(undecided_table(report))},
      {"opcodes", "Opcode coverage", opcodes_of(coverage)},
      {"controls", "Controls", controls_of(report)},
      {"shards", "Shards", html_of(shards_table(report))},
  };
  std::string links;
  std::string main;
  for (const auto& [id, title, body] : sections) {
    if (body.empty()) continue;
    links += fmt::format("<a href=\"#{}\">{}</a>", id, title);
    main += fmt::format("<section id=\"{}\">\n<h2>{}</h2>\n{}</section>\n", id, title, body);
  }
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Lockstep {}: {}</title>
<style>{}</style>
</head>
<body>
{}{}<nav>{}</nav>
<main>
{}</main>
{}</body>
</html>
)",
                     conclusion.word, escaped(conclusion.reason), html_style, header_of(report, conclusion),
                     tiles_of(report, coverage), links, main, footer_of(report));
}

}  // namespace lockstep::report
