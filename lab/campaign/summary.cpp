#include "lab/campaign/summary.hpp"

#include <filesystem>

#include <nlohmann/json.hpp>

#include "lab/inputs.hpp"
#include "lab/provenance.hpp"

namespace lockstep::lab {
namespace {

using Json = nlohmann::ordered_json;

std::string case_path(const CampaignFinding& finding, const std::string& folder) {
  return std::filesystem::path{folder} / finding.file;
}

Json finding_json(const CampaignFinding& finding, const std::string& folder, const std::string& program) {
  return {{"signature", finding.signature},
          {"case", finding.file.empty() ? Json{} : Json(case_path(finding, folder))},
          {"instructions", finding.instructions},
          {"check", finding.check},
          {"name", finding.name},
          {"explanation", finding.is_private ? "" : finding.explanation},
          {"replay", replay_command(finding, folder, program)},
          {"driver", to_string(finding.driver)},
          {"reproduced", finding.reproduced},
          {"reduced", finding.reduced},
          {"known", finding.known},
          {"in_base", finding.in_base},
          {"private", finding.is_private},
          {"hits", finding.hits}};
}

}  // namespace

std::string replay_command(const CampaignFinding& finding, const std::string& folder, const std::string& program) {
  if (finding.file.empty()) return {};
  const std::string file = shell_quoted(case_path(finding, folder));
  if (!finding.fuzzer.empty()) return fmt::format("build/fuzz/fuzzers/{} {}", shell_quoted(finding.fuzzer), file);
  return fmt::format("{} check {}{}", shell_quoted(program), file, finding.replay_flags);
}

std::string summary_json(const Campaign& campaign, const std::string& folder, const std::string& program) {
  const CampaignIdentity& identity = campaign.identity;
  Json json = report_header(campaign.device.empty() ? "machine" : campaign.device, identity.seed);
  if (campaign.versions.contains("subject")) json["versions"]["subject"] = campaign.versions.at("subject");
  json["cpu_seconds"] = campaign.cpu_seconds;
  json["seconds"] = campaign.seconds;
  json["subject"] = identity.subject;
  if (!identity.base.empty()) json["base"] = identity.base;
  json["shard"] = fmt::format("{}/{}", identity.shard.index, identity.shard.count);
  json["state"] = to_string(campaign.state);
  json["counts"] = counts_json(campaign.total());
  json["programs"] = campaign.programs.count();
  json["opcodes"] = campaign.opcodes.size();
  json["checks"] = checks_json(campaign.checks);
  add_summary(json, campaign.probing);
  json["findings"] = Json::array();
  for (const CampaignFinding& finding : campaign.findings) {
    json["findings"].push_back(finding_json(finding, folder, program));
    json["findings"].back()["fails"] = campaign.fails_on(finding);
  }
  json["stale"] = campaign.stale;
  json["undecided_reasons"] = campaign.undecided;
  json["warnings"] = campaign.warnings;
  return to_text(json);
}

}  // namespace lockstep::lab
