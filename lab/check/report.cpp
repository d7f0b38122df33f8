#include "lab/check/report.hpp"

#include <nlohmann/json.hpp>

#include "lab/provenance.hpp"

namespace lockstep::lab {
namespace {

using Json = nlohmann::ordered_json;

}  // namespace

void Counts::operator+=(const Counts& more) {
  agree += more.agree;
  mismatch += more.mismatch;
  inconclusive += more.inconclusive;
  unsupported += more.unsupported;
  comparisons += more.comparisons;
}

void Counts::add(Verdict::Kind kind, std::uint64_t compared) {
  switch (kind) {
    case Verdict::Kind::Agree: ++agree; break;
    case Verdict::Kind::Mismatch: ++mismatch; break;
    case Verdict::Kind::Inconclusive: ++inconclusive; return;
    case Verdict::Kind::Unsupported: ++unsupported; return;
  }
  comparisons += compared;
}

std::string version_remark(const std::string& subject_version) {
  return subject_version.empty() ? "" : " (" + subject_version + ")";
}

Json counts_json(const Counts& counts) {
  return {{"agree", counts.agree},
          {"mismatch", counts.mismatch},
          {"inconclusive", counts.inconclusive},
          {"unsupported", counts.unsupported}};
}

Json checks_json(const std::vector<CheckRow>& rows) {
  Json checks = Json::array();
  for (const auto& [name, counts] : rows) {
    checks.push_back({{"name", name}, {"counts", counts_json(counts)}, {"comparisons", counts.comparisons}});
  }
  return checks;
}

std::string to_json(const CheckReport& report) {
  Json json = report_header(report.device, report.seed);
  if (!report.subject_version.empty()) json["versions"]["subject"] = report.subject_version;
  json["subject"] = report.subject;
  json["counts"] = counts_json(report.total);
  json["programs"] = report.programs;
  json["checks"] = checks_json(report.rows);
  add_summary(json, report.probing);
  json["findings"] = json["undecided"] = Json::array();
  for (const Finding& finding : report.findings) {
    json["findings"].push_back({{"signature", finding.signature},
                                {"case", finding.file.empty() ? Json{} : Json(finding.file)},
                                {"instructions", finding.instructions},
                                {"check", finding.row},
                                {"name", finding.name},
                                {"private", finding.is_private},
                                {"explanation", finding.is_private ? "" : finding.explanation},
                                {"replay", finding.replay}});
  }
  for (const UndecidedCase& each : report.undecided) {
    const bool open = each.verdict.kind == Verdict::Kind::Inconclusive;
    json["undecided"].push_back({{"check", each.row},
                                 {"name", each.name},
                                 {"verdict", open ? "inconclusive" : "unsupported"},
                                 {"reason", each.verdict.explanation}});
  }
  return to_text(json);
}

}  // namespace lockstep::lab
