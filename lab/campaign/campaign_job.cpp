#include "lab/campaign/campaign_job.hpp"

#include <algorithm>
#include <csignal>

#include <nlohmann/json.hpp>

#include "lab/campaign/fuzzers.hpp"
#include "lab/campaign/identity.hpp"
#include "lab/campaign/known.hpp"
#include "lab/campaign/search.hpp"
#include "lab/campaign/summary.hpp"
#include "lab/inputs.hpp"
#include "lab/interruption.hpp"
#include "lab/provenance.hpp"
#include "oracles/subjects/adapter_subject.hpp"
#include "oracles/subjects/replay_subject.hpp"
#include "oracles/subjects/runner_subject.hpp"

namespace lockstep::lab {
namespace {

Result<Campaign> resume_or_start(const CampaignOptions& options, CampaignIdentity identity) {
  if (!is_campaign_folder(options.out)) {
    identity.seed = options.seed.value_or(1);
    return Campaign{std::move(identity)};
  }
  LOCKSTEP_ASSIGN(Campaign campaign, read_campaign(options.out));
  identity.seed = options.seed.value_or(campaign.identity.seed);
  if (const Status same = check_same_campaign(campaign.identity, identity); !same) {
    return bad_input("{}: it holds another campaign: {}. Use another --out", options.out, same.error().message);
  }
  campaign.warnings.clear();
  return campaign;
}

// A driver that the user named must be there.
Result<std::shared_ptr<Host>> open_driver(const CampaignOptions& options, Campaign& campaign) {
  if (is_replay(options.subject) || is_runner(options.subject)) return std::shared_ptr<Host>{};
  std::string reason = "--no-driver was given";
  if (options.use_driver) {
    auto driver = gpu::open_vulkan(options.vulkan);
    if (driver) {
      campaign.device = (*driver)->name();
      return std::shared_ptr<Host>{std::move(*driver)};
    }
    if (!options.vulkan.device.empty()) return driver.error();
    reason = driver.error().message;
  }
  campaign.warnings.push_back("no Vulkan driver checks the machine or confirms findings: " + reason);
  return std::shared_ptr<Host>{};
}

// The targets are linked with our recompiler as it is, so they say nothing about any other subject.
Result<std::vector<std::string>> fuzzers_for(const CampaignOptions& options) {
  const bool named = std::ranges::find(options.only, "libfuzzer") != options.only.end();
  const bool asked_for = named || !options.fuzzers.empty();
  if (options.subject != "builtin" && asked_for)
    return bad_input("the libFuzzer targets test only the subject builtin");
  if (options.subject != "builtin" || (!options.only.empty() && !asked_for)) return std::vector<std::string>{};
  LOCKSTEP_ASSIGN(auto programs, find_fuzzers(options.fuzzers));
  if (named && programs.empty()) {
    return environment_error("the libFuzzer targets are not built; `cmake --build --preset fuzz` makes them");
  }
  return programs;
}

Status write_results(const Campaign& campaign, Ledger& ledger, const CampaignFolder& folder) {
  LOCKSTEP_TRY(ledger.save());
  LOCKSTEP_TRY(folder.write("signatures.txt", known_findings_text(campaign)));
  return folder.write("report.json", summary_json(campaign, folder.path(), "lockstep"));
}

}  // namespace

Result<CampaignOutcome> run_campaign(const CampaignOptions& options, const CampaignWatcher& watcher) {
  const InterruptionScope interruptible;
  std::signal(SIGXFSZ, SIG_IGN);  // a limit on the size of files is one more way for a disk to be full
  std::vector<std::string> known;
  if (!options.known.empty()) {
    LOCKSTEP_ASSIGN(known, read_known_findings(options.known));
  }
  LOCKSTEP_ASSIGN(const auto subject, open_subject(options.subject));
  LOCKSTEP_ASSIGN(CampaignIdentity identity, identify(options));
  LOCKSTEP_ASSIGN(std::vector<std::string> fuzzers, fuzzers_for(options));
  LOCKSTEP_ASSIGN(const CampaignFolder folder, CampaignFolder::lock(options.out));
  if (!options.corpus.empty()) LOCKSTEP_TRY(make_folder(options.corpus));
  const bool resumed = is_campaign_folder(options.out);
  LOCKSTEP_ASSIGN(Campaign campaign, resume_or_start(options, std::move(identity)));
  LOCKSTEP_ASSIGN(const Mix mix,
                  Mix::plan(options, campaign.identity.seed, subject->options().has_value(), campaign.warnings));
  campaign.probing = mix.probing();
  LOCKSTEP_ASSIGN(std::shared_ptr<Host> driver, open_driver(options, campaign));

  const double cpu_before = campaign.cpu_seconds;
  campaign.versions = report_header("", 0).at("versions").get<decltype(campaign.versions)>();
  if (const std::string version = declared_version(*subject); !version.empty()) campaign.versions["subject"] = version;
  campaign.state = CampaignState::Running;
  Ledger ledger{campaign, folder, std::move(known)};
  watcher.started(campaign, resumed);
  Status status = ledger.save();
  if (status) status = search({options, mix, std::move(fuzzers), std::move(driver)}, campaign, ledger, watcher);

  // The children have ended, so their time is known in full.
  campaign.cpu_seconds = std::max(campaign.cpu_seconds, cpu_before + cpu_seconds());
  campaign.state = status && !interrupted() ? CampaignState::Ended : CampaignState::Interrupted;
  const Status written = write_results(campaign, ledger, folder);
  if (status) status = written;
  return CampaignOutcome{std::move(campaign), status ? std::nullopt : std::optional{status.error()}};
}

}  // namespace lockstep::lab
