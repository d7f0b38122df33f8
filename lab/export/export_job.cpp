#include "lab/export/export_job.hpp"

#include <charconv>
#include <filesystem>

#include "gpu_exec/process/command_line.hpp"
#include "lab/campaign/campaign.hpp"
#include "lab/reduce/noted_check.hpp"
#include "oracles/subjects/subject.hpp"

namespace lockstep::exporting {
namespace {

namespace fs = std::filesystem;

Error private_refusal() {
  return bad_input("it comes from your own files and may hold their code; --include-private exports it all the same");
}

// A campaign keeps the signature beside the case.
Result<Account> export_file(const std::string& path, const ExportJob& job, const std::string& folder,
                            const std::string& signature = {}) {
  for (const char* name : {"/case.toml", "/case.req"}) {
    if (std::error_code absent; fs::equivalent(path, folder + name, absent)) {
      return bad_input("{}: the export would overwrite it; give --out another folder", path);
    }
  }
  LOCKSTEP_ASSIGN(AnyCase test, load_case(path));
  if (is_private(test) && !job.include_private) return private_refusal().within(path);
  if (auto& note = lab::finding_of(test); note && !signature.empty()) note->signature = signature;
  Result<Account> account = export_finding(std::move(test), job.finding, folder);
  if (!account) return account.error().within(path);
  return account;
}

// Of a finding's replay flags, only those that set up the machine are taken: others name commands and files.
void use_machine_of(const lab::CampaignFinding& finding, lab::HostOptions& host) {
  const Result<std::vector<std::string>> words = process::split_words(finding.replay_flags);
  if (!words || !host.on.empty()) return;
  for (std::size_t at = 1; at < words->size(); ++at) {
    const std::string& value = (*words)[at];
    if ((*words)[at - 1] == "--float-profile") host.floats = value;
    if ((*words)[at - 1] == "--subgroup") std::from_chars(value.data(), value.data() + value.size(), host.subgroup);
  }
}

Exported export_of(const lab::CampaignFinding& finding, ExportJob job) {
  const std::string path = (fs::path{job.input} / finding.file).string();
  const std::string folder = (fs::path{job.out} / fs::path{finding.file}.parent_path().filename()).string();
  if (finding.is_private && !job.include_private) return {path, folder, private_refusal().within(path), true};
  if (!finding.fuzzer.empty()) return {path, folder, bad_input("{}: only a libFuzzer target can read it", path)};
  use_machine_of(finding, job.finding.check.host);
  return {path, folder, export_file(path, job, folder, finding.signature)};
}

}  // namespace

Status run_export(const ExportJob& job, const std::function<void(const Exported&)>& tell) {
  if (job.out.empty()) return bad_input("--out: the folder's name is empty");
  if (std::error_code absent; !fs::is_directory(job.input, absent)) {
    LOCKSTEP_ASSIGN(Account account, export_file(job.input, job, job.out));
    tell({job.input, job.out, std::move(account)});
    return {};
  }
  if (!lab::is_campaign_folder(job.input)) {
    return bad_input("{}: a folder, but not a campaign's; name a case file in it", job.input);
  }
  LOCKSTEP_ASSIGN(const lab::Campaign campaign, lab::read_campaign(job.input));
  if (!job.finding.check.subject.empty()) LOCKSTEP_TRY(open_subject(job.finding.check.subject));
  for (const lab::CampaignFinding& finding : campaign.findings) tell(export_of(finding, job));
  return {};
}

}  // namespace lockstep::exporting
