#include <nlohmann/json.hpp>

#include "lab/provenance.hpp"
#include "lab/report/report.hpp"
#include "lab/report/text.hpp"
#include "lab/stored_json.hpp"
#include "recompiler/support/files.hpp"

namespace lockstep::report {
namespace {

using Json = nlohmann::ordered_json;

Json text_or_null(const std::string& text) { return text.empty() ? Json{} : Json(text); }

Json finding_json(const Finding& finding, const std::string& folder) {
  const lab::CampaignFinding& record = finding.record;
  return {{"signature", record.signature},
          {"case", text_or_null(case_path(finding, folder))},
          {"instructions", record.instructions},
          {"check", record.check},
          {"standing", to_string(finding.standing)},
          {"driver", to_string(record.driver)},
          {"private", record.is_private},
          {"hits", record.hits},
          {"replay", text_or_null(finding.replay)}};
}

Control control_from(const Json& fault) {
  Control control{.id = public_line(fault.at("id").get<std::string>()), .caught = fault.at("caught").get<bool>()};
  // A fault that was missed may have neither.
  if (const Json check = fault.value("check", Json{}); !check.is_null()) {
    control.check = public_line(check.get<std::string>());
  }
  if (const Json seconds = fault.value("cpu_seconds", Json{}); !seconds.is_null()) seconds.get_to(control.cpu_seconds);
  return control;
}

}  // namespace

Result<std::vector<Control>> read_controls(const std::string& path) {
  LOCKSTEP_ASSIGN(const std::string text, read_text_file(path));
  try {
    const Json json = Json::parse(text);
    if (!lab::is_safe_to_convert(json)) return bad_input("{}: a number is out of range, or it nests too deep", path);
    if (const int format = json.at("format").get<int>(); format != 1) {
      return bad_input("{}: it has format {}, and this Lockstep reads format 1", path, format);
    }
    std::vector<Control> controls;
    for (const Json& fault : json.at("faults")) controls.push_back(control_from(fault));
    if (controls.empty()) return bad_input("{}: it lists no fault", path);
    return controls;
  } catch (const Json::exception& failure) {
    return bad_input("{}: not what `lockstep controls --json` writes: {}", path, public_line(failure.what()));
  }
}

std::string to_json(const Report& report, const std::string& folder) {
  Json json = lab::report_header(report.device, report.identity.seed);
  // The figures are the campaign's, not those of the program that merged it.
  for (const auto& [name, version] : report.versions) json["versions"][name] = version;
  json["cpu_seconds"] = report.cpu_seconds;
  json["subject"] = report.identity.subject;
  json["counts"] = lab::counts_json(report.total);
  json["programs"] = report.programs;
  json["opcodes"] = report.opcodes.size();
  json["shard_count"] = report.identity.shard.count;
  json["checks"] = lab::checks_json(report.checks);
  json["shards"] = json["findings"] = Json::array();
  for (const ShardRow& shard : report.shards) {
    json["shards"].push_back({{"index", shard.index}, {"state", to_string(shard.state)}, {"seconds", shard.seconds}});
  }
  for (const Finding& finding : report.findings) json["findings"].push_back(finding_json(finding, folder));
  json["gaps"] = report.gaps;
  json["stale"] = report.stale;
  json["warnings"] = report.warnings;
  return lab::to_text(json);
}

}  // namespace lockstep::report
