#include <algorithm>
#include <memory>

#include "lab/campaign/campaign_job.hpp"
#include "lab/campaign/identity.hpp"
#include "lab/campaign/summary.hpp"
#include "lab/check/acceptance.hpp"
#include "lab/cli/check_printing.hpp"
#include "lab/cli/commands.hpp"
#include "lab/cli/shared_arguments.hpp"
#include "lab/cli/terminal.hpp"
#include "lab/inputs.hpp"
#include "oracles/subjects/replay_subject.hpp"
#include "oracles/subjects/runner_subject.hpp"
#include "recompiler/support/files.hpp"

namespace lockstep::cli {
namespace {

using lab::Campaign;
using lab::CampaignFinding;

constexpr std::chrono::minutes default_time{1};
constexpr std::size_t listed_reasons = 5;

struct Arguments {
  lab::CampaignOptions options;
  std::chrono::milliseconds time{-1};
  std::string json;
  std::string program;
};

void print_finding(const Campaign& campaign, const CampaignFinding& finding, const Arguments& arguments) {
  const bool fails = campaign.fails_on(finding);
  const char* const excuse = finding.known ? "known" : finding.in_base ? "in the base too" : "not reproduced";
  fmt::print("{} {}\n  found     in {} ({}); {} hit{}; {}\n",
             fails ? coloured("FINDING", Colour::Red) : coloured(excuse, Colour::Yellow), finding.signature,
             finding.name, finding.check, finding.hits, finding.hits == 1 ? "" : "s", to_string(finding.driver));
  if (finding.is_private) {
    fmt::print("  private   it comes from your files, so its code is only in its folder\n");
  } else if (fails) {
    fmt::print("{}", explanation_and_listing(finding.explanation, finding.listing));
  }
  const std::string replay = lab::replay_command(finding, arguments.options.out, arguments.program);
  fmt::print("  replay    {}\n\n", replay.empty() ? "none: the case could not be stored" : replay);
}

void print_undecided(const Campaign& campaign) {
  std::vector<std::pair<std::uint64_t, std::string>> reasons;
  for (const auto& [reason, count] : campaign.undecided) reasons.emplace_back(count, reason);
  std::ranges::sort(reasons, std::greater{});
  reasons.resize(std::min(reasons.size(), listed_reasons));
  for (const auto& [count, reason] : reasons) {
    fmt::print("{} {}: {}\n", coloured("undecided", Colour::Yellow),
               count == 1 ? "once" : fmt::format("{} times", count), reason);
  }
  if (!reasons.empty()) fmt::print("\n");
}

std::string where_it_ran(const lab::Campaign& campaign) {
  const std::string& subject = campaign.identity.subject;
  if (is_runner(subject) || is_replay(subject)) return "";
  return " on the machine and " + (campaign.device.empty() ? "no driver" : campaign.device);
}

void print_campaign(const Campaign& campaign, const Arguments& arguments) {
  for (const CampaignFinding& finding : campaign.findings) print_finding(campaign, finding, arguments);
  if (!std::ranges::all_of(campaign.findings, &CampaignFinding::is_private)) {
    const lab::CampaignOptions& options = arguments.options;
    fmt::print("To hand the findings to their maintainers:\n  {} export {} --out exported --subject {}{}\n\n",
               lab::shell_quoted(arguments.program), lab::shell_quoted(options.out), lab::shell_quoted(options.subject),
               options.terms.flags());
  }
  for (const std::string& entry : campaign.stale) {
    fmt::print("{} known finding, not seen in this campaign: {}\n", coloured("stale", Colour::Yellow), entry);
  }
  if (!campaign.stale.empty()) fmt::print("\n");
  print_undecided(campaign);
  const lab::CampaignIdentity& identity = campaign.identity;
  const std::string version = campaign.versions.contains("subject") ? campaign.versions.at("subject") : "";
  fmt::print("subject {}{}{}, seed {}, shard {}/{}, {} after {:.0f} s\n\n{}\n", identity.subject,
             lab::version_remark(version), where_it_ran(campaign), identity.seed, identity.shard.index,
             identity.shard.count, to_string(campaign.state), campaign.seconds, counts_table(campaign.checks));
  fmt::print("{}", lab::summary_text(campaign.probing));
}

Exit conclude(const Campaign& campaign, bool troubled) {
  const std::vector<CampaignFinding>& findings = campaign.findings;
  const auto failing = std::ranges::count_if(findings, [&](const auto& each) { return campaign.fails_on(each); });
  const std::string compared = campaign.programs.count() == 0
                                   ? fmt::format("{} cases", campaign.so_far().cases)
                                   : fmt::format("{} distinct programs", campaign.programs.count());
  if (failing != 0) {
    fmt::print("{}: {} finding{} in {}\n", coloured("FAILED", Colour::Red), failing, failing == 1 ? "" : "s", compared);
    return Exit::Finding;
  }
  if (troubled) return Exit::BadUsage;
  const bool waiting = std::ranges::any_of(findings, [](const auto& each) { return !each.examined && !each.known; });
  if (!campaign.decided || waiting) {
    fmt::print("{}: {}\n", coloured("UNDECIDED", Colour::Yellow),
               waiting ? "a failure is not examined yet; run the same command again"
                       : "no result of the subject could be compared");
    return Exit::Undecided;
  }
  if (const auto reason = lab::too_little_accepted(campaign.identity.subject, campaign.checks, campaign.probing)) {
    fmt::print("{}: {}\n", coloured("UNDECIDED", Colour::Yellow), *reason);
    return Exit::Undecided;
  }
  fmt::print("{}: no {}finding in {}\n", coloured("PASSED", Colour::Green), findings.empty() ? "" : "new ", compared);
  return Exit::Agreed;
}

Result<lab::CampaignOutcome> run_with_progress(const lab::CampaignOptions& options) {
  ProgressLine line{"cases"};
  const auto started = [&](const Campaign& campaign, bool resumed) {
    warn(campaign.warnings);
    line.note(fmt::format("{} the campaign in {}, seed {}", resumed ? "resuming" : "starting", options.out,
                          campaign.identity.seed));
  };
  const auto progress = [&](const Campaign& campaign, double done) {
    const lab::ProgressPoint now = campaign.so_far();
    line.show(fmt::format("{:.0f}%, {:.0f} s: {} cases, {} programs, {} opcodes, {} findings", 100 * done, now.seconds,
                          now.cases, now.programs, now.opcodes, now.findings));
  };
  const auto stored = [&](const CampaignFinding& finding) {
    line.note(fmt::format("stored {} as {}/{}", finding.signature, options.out, finding.file));
  };
  return lab::run_campaign(options, {started, progress, stored});
}

Result<Exit> run(Arguments& arguments) {
  lab::CampaignOptions& options = arguments.options;
  if (arguments.time.count() >= 0) options.time = arguments.time;
  if (!options.time && !options.cases) options.time = default_time;
  LOCKSTEP_ASSIGN(const lab::CampaignOutcome outcome, run_with_progress(options));
  const Campaign& campaign = outcome.campaign;
  std::vector<Error> troubles;
  if (outcome.trouble) troubles.push_back(*outcome.trouble);
  if (!arguments.json.empty()) {
    const Status written = write_text_file(arguments.json, summary_json(campaign, options.out, arguments.program));
    if (!written) troubles.push_back(written.error());
  }
  print_campaign(campaign, arguments);
  for (const Error& trouble : troubles) fmt::print(stderr, "lockstep: error: {}\n", trouble.message);
  if (!troubles.empty()) fmt::print(stderr, "lockstep: what is stored is intact, and the same command resumes\n");
  return conclude(campaign, !troubles.empty());
}

Argument shard_argument(lab::Shard& shard) {
  return {.names = "--shard",
          .placeholder = "I/N",
          .help = "Take part I of N disjoint parts of the seed's cases, from 1/N to N/N",
          .take = [&shard](const std::string& word) -> Status {
            LOCKSTEP_ASSIGN(shard, lab::parse_shard(word));
            return {};
          }};
}

}  // namespace

Command fuzz_command(const std::string& program) {
  const auto arguments = std::make_shared<Arguments>();
  arguments->program = program;
  lab::CampaignOptions& options = arguments->options;
  return {
      "fuzz",
      "Search for faults on all cores, and store each one reduced. The same folder resumes.",
      "lockstep fuzz --out campaign --cases 40 --only programs --no-driver\n"
      "# A night's work: lockstep fuzz --out night --time 8h --shard 3/8 --known known.txt",
      {
          texts("PATH", "", options.paths, "Your own cases or requests to mutate; findings from them are private"),
          output_folder("--out", options.out, "The campaign's folder").required(),
          duration("--time", arguments->time, "How long this run searches (default 1m)"),
          number("--cases", 1, unbounded, into(options.cases), "Stop when the campaign has had this many cases"),
          number("--seed", 0, unbounded, into(options.seed), "The seed of all cases (default: the folder's, or 1)"),
          number("--jobs", 1, 1024, into(options.jobs), "Processes to use (default: one for each core)"),
          shard_argument(options.shard),
          subject_argument(options.subject),
          float_argument(options.terms),
          deviations_argument(options.terms),
          truth_argument(options.terms),
          text("--base", "S", options.base, "Fail only on reproduced findings that this subject lacks"),
          text("--known", "FILE", options.known, "Signatures that do not fail the run"),
          texts("--only", "NAME", options.only, "Use only this source of cases; may be repeated"),
          text("--fuzzers", "DIR", options.fuzzers, "The libFuzzer targets (default: build/fuzz/fuzzers, if built)"),
          text("--corpus", "DIR", options.corpus, "Where libFuzzer keeps its inputs (default: corpus, in --out)"),
          flag("--no-driver", options.use_driver, "Run on the machine alone", false),
          device_argument(options.vulkan.device),
          duration("--timeout", options.vulkan.time_limit, "The driver's time for one module (default 60s)"),
          flag("--no-validation-layer", options.vulkan.validation, "Run Vulkan without its validation layer", false),
          json_argument(arguments->json),
      },
      [arguments] { return run(*arguments); }};
}

}  // namespace lockstep::cli
