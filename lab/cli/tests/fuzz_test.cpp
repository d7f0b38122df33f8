#include <nlohmann/json.hpp>

#include "lab/campaign/campaign.hpp"
#include "lab/campaign/known.hpp"
#include "lab/cli/tests/program.hpp"
#include "recompiler/support/random.hpp"

namespace lockstep::cli {
namespace {

using nlohmann::json;
using testing::HasSubstr;
using testing::Not;

class Fuzz : public ProgramTest {
 protected:
  // A campaign on a program that the fault breaks, as it does most of its mutants.
  [[nodiscard]] std::string faulty() const {
    const Finished made = shell(
        "[ -e mad.toml ] || { lockstep check --on machine --opcodes v_mad_f32 --cases 40 "
        "--subject fault:mad-fused --out found; mv $(ls found/*.toml | head -1) mad.toml; }");
    EXPECT_EQ(made.status, 0) << made.out << made.err;
    return "lockstep fuzz mad.toml --only own-programs --subject fault:mad-fused --jobs 1 ";
  }

  [[nodiscard]] json report(const std::string& folder) const { return json::parse(read(folder + "/report.json")); }

  const std::string clean_ = "lockstep fuzz --no-driver --only sweeps --jobs 2 ";
};

TEST_F(Fuzz, EverySourceRunsAndTheDriverGetsASample) {
  const Finished run = shell("lockstep fuzz --out a --cases 150 --json a.json");
  ASSERT_EQ(run.status, 0) << run.out << run.err;
  for (const char* row :
       {"generated: exec", "sweeps: exec", "mutants: exec", "requests: ", "driver: exec", "pair: dominators"}) {
    EXPECT_THAT(run.out, HasSubstr(row));
  }
  const json summary = json::parse(read("a.json"));
  EXPECT_GT(summary["programs"], 100);
  EXPECT_GT(summary["opcodes"], 100);
  EXPECT_EQ(summary["counts"]["mismatch"], 0);
  EXPECT_EQ(summary["state"], "ended");
}

TEST_F(Fuzz, ResumingAndJobsChangeNoCountAndShardsShareNoProgram) {
  ASSERT_EQ(shell(clean_ + "--out whole --cases 80 --seed 5 --shard 1/2").status, 0);
  ASSERT_EQ(shell(clean_ + "--out other --cases 80 --seed 5 --shard 2/2").status, 0);
  ASSERT_EQ(shell(clean_ + "--out parts --cases 30 --seed 5 --shard 1/2").status, 0);
  ASSERT_EQ(shell("lockstep fuzz --no-driver --only sweeps --jobs 1 --out parts --cases 80 --shard 1/2").status, 0);
  EXPECT_EQ(report("parts")["checks"], report("whole")["checks"]);

  const lab::DistinctCount whole = lab::read_campaign(path("whole"))->programs;
  const lab::DistinctCount other = lab::read_campaign(path("other"))->programs;
  EXPECT_EQ(lab::read_campaign(path("parts"))->programs.smallest, whole.smallest);
  lab::DistinctCount both = whole;
  both.merge(other);
  EXPECT_GT(other.count(), 60);
  EXPECT_EQ(both.count(), whole.count() + other.count());
}

TEST_F(Fuzz, AFindingIsReducedStoredOnceAndKeepsCounting) {
  const Finished run = shell(faulty() + "--out a --cases 12");
  ASSERT_EQ(run.status, 1) << run.out << run.err;
  EXPECT_THAT(run.out, Not(HasSubstr("s_endpgm")));
  const lab::Campaign campaign = *lab::read_campaign(path("a"));
  ASSERT_FALSE(campaign.findings.empty());
  std::uint64_t hits = 0;
  for (const lab::CampaignFinding& each : campaign.findings) hits += each.hits;
  EXPECT_EQ(hits, campaign.total().mismatch);
  EXPECT_GT(hits, campaign.findings.size());

  const lab::CampaignFinding& finding = campaign.findings.front();
  EXPECT_THAT(finding.signature, HasSubstr("wrong-result: v_mad_f32"));
  EXPECT_THAT(finding.file, testing::StartsWith("private/"));
  EXPECT_LE(finding.instructions, 5);
  EXPECT_FALSE(finding.lanes.empty());
  EXPECT_EQ(finding.driver, lab::DriverLabel::Confirmed);
  EXPECT_EQ(shell(report("a")["findings"][0]["replay"]).status, 1);
  EXPECT_EQ(shell("lockstep check --on machine a/" + finding.file).status, 0);

  const std::string again = faulty() + "--no-driver --out a --cases 12 ";
  EXPECT_EQ(shell(again).status, 1);
  write("known.txt", read("a/signatures.txt") + "crash: long mended\n");
  expect_refusal(again + "--known known.txt", 0, "stale known finding, not seen in this campaign: crash: long mended");
  write("known.txt", "format = 1\ncrash*\n");
  EXPECT_EQ(shell(again + "--known known.txt").status, 1);
}

TEST_F(Fuzz, OnlyWhatTheBaseLacksFails) {
  expect_refusal(faulty() + "--no-driver --out a --cases 6 --base fault:mad-fused", 0, "in the base too");
  expect_refusal(faulty() + "--no-driver --out b --cases 6 --base builtin", 1, "driver cannot run");
}

TEST_F(Fuzz, AKilledRunLosesNoFindingAndSigtermWritesTheReport) {
  const std::string run = faulty() + "--no-driver --out a ";
  const Finished killed =
      shell(run + "--time 1h 2>log & until grep -q stored log || ! kill -0 $!; do sleep 0.05; done;" + run +
            "--time 1s; kill -9 $!; wait $!; true");
  EXPECT_THAT(killed.err, HasSubstr("another campaign is running"));
  const lab::Campaign left = *lab::read_campaign(path("a"));
  ASSERT_FALSE(left.findings.empty());
  EXPECT_EQ(left.state, lab::CampaignState::Running);
  const std::string stored = read("a/" + left.findings[0].file);

  const Finished stopped = shell(run +
                                 "--time 1h --json a.json 2>log2 & until grep -q resuming log2 || ! kill -0 $!;"
                                 "do sleep 0.05; done; kill $!; wait $!");
  EXPECT_EQ(stopped.status, 1);
  EXPECT_EQ(json::parse(read("a.json"))["state"], "interrupted");
  EXPECT_THAT(read("a.json"), HasSubstr(left.findings[0].signature));
  EXPECT_EQ(read("a/" + left.findings[0].file), stored);
}

TEST_F(Fuzz, JobsAndDriversThatAreKilledAreNoFinding) {
  const Finished run = shell(
      "lockstep fuzz --only sweeps --jobs 2 --out a --cases 450 2>log & main=$!;"
      "until grep -q starting log || ! kill -0 $main; do sleep 0.02; done; sleep 0.3;"
      "for job in $(cat /proc/$main/task/*/children); do kill -9 $(cat /proc/$job/task/*/children); done;"
      "kill -9 $(cat /proc/$main/task/*/children); wait $main");
  EXPECT_EQ(run.status, 0) << run.out << read("log");
  EXPECT_GT(report("a")["programs"], 400);
}

TEST_F(Fuzz, AFullDiskDamagesNothing) {
  const std::string run = faulty() + "--no-driver --out a ";
  ASSERT_EQ(shell(run + "--cases 6").status, 1);
  const std::string before = shell("find a -type f | sort | xargs cksum").out;
  const Finished full = shell("(ulimit -f 0; " + run + "--cases 12; echo status $?) 2>&1 | cat");
  EXPECT_THAT(full.out, HasSubstr("cannot write it"));
  EXPECT_THAT(full.out, HasSubstr("status 1"));
  EXPECT_EQ(shell("find a -type f | sort | xargs cksum").out, before);
  EXPECT_EQ(shell(run + "--cases 7").status, 1);
}

TEST_F(Fuzz, AFolderHoldsOneCampaign) {
  ASSERT_EQ(shell(clean_ + "--out a --cases 3").status, 0);
  expect_refusal(clean_ + "--out a --seed 2", 2, "its seed is 1, not 2");
  expect_refusal(clean_ + "--out a --subject reference", 2, "its subject is 'builtin'");
  expect_refusal(clean_ + "--out a --shard 2/2", 2, "it is shard 1/1");
  expect_refusal(clean_ + "--out a --base reference", 2, "its base is none");
  expect_refusal(clean_ + "--out a --only programs", 2, "choice of sources");
  expect_refusal("cp $(command -v lockstep) rebuilt && echo >>rebuilt && ./rebuilt fuzz --only sweeps --out a", 2,
                 "the subject has changed");
  expect_refusal(clean_ + "--out b --shard 0/2", 2, "from 1 to N");
  expect_refusal(clean_ + "--out b --known missing.txt", 2, "missing.txt");
  write("a/campaign.json", R"({"format": 2})");
  expect_refusal(clean_ + "--out a", 2, "format 2");
}

TEST_F(Fuzz, WithoutVulkanItSaysSoAndWithoutAComparisonItExits3) {
  expect_refusal("VK_ICD_FILENAMES=none VK_DRIVER_FILES=none lockstep fuzz --only sweeps --out a --cases 5", 0,
                 "no Vulkan driver");
  write("idle.toml", "format = 1\nkind = 'program'\n[[input]]\n[code]\nassembly = 's_endpgm'\n");
  expect_refusal("lockstep fuzz idle.toml --no-driver --only own-programs --out b --cases 3", 3, "UNDECIDED");
}

TEST_F(Fuzz, ALibFuzzerTargetsCrashIsAFinding) {
  write("fuzz_parser", R"(#!/bin/sh
for word; do case $word in -exact_artifact_path=*) printf bad >"${word#*=}";; esac; done
echo 'SUMMARY: AddressSanitizer: heap-buffer-overflow /src/parse.cpp:12:3 in parse(char const*)' >&2
exit 1
)");
  const Finished run = shell("chmod +x fuzz_parser; " + clean_ + "--out a --cases 60 --fuzzers .");
  ASSERT_EQ(run.status, 1) << run.out << run.err;
  const json finding = report("a")["findings"].at(0);
  EXPECT_EQ(finding["signature"], "fuzz_parser: heap-buffer-overflow in parse");
  EXPECT_EQ(read(finding["case"]), "bad");
}

TEST_F(Fuzz, LeavesOutTheTargetThatJudgesTheDriver) {
  write("fuzz_hosts", "#!/bin/sh\n");
  expect_refusal("chmod +x fuzz_hosts; " + clean_ + "--out a --cases 60 --fuzzers .", 2, "that a campaign runs");
}

TEST(KnownFindings, AStarStandsForAnyText) {
  lab::Campaign campaign{.findings = {{"wrong-result: v_add_f32 dpp"}, {"wrong-result: v_add_f32"}, {"crash"}}};
  lab::mark_known(campaign, {"wrong-result: * dpp", "cras", "*a*h", "crash*crash"});
  EXPECT_TRUE(campaign.findings[0].known);
  EXPECT_FALSE(campaign.findings[1].known);
  EXPECT_TRUE(campaign.findings[2].known);
  EXPECT_THAT(campaign.stale, testing::ElementsAre("cras", "crash*crash"));
}

TEST(DistinctCount, StaysBoundedAndClose) {
  lab::DistinctCount count;
  for (std::uint64_t i = 0; i < 400'000; ++i) count.add(mix(i / 2));
  EXPECT_EQ(count.smallest.size(), lab::DistinctCount::capacity);
  EXPECT_NEAR(static_cast<double>(count.count()), 200'000, 5000);
}

}  // namespace
}  // namespace lockstep::cli
