#include <nlohmann/json.hpp>

#include "lab/campaign/campaign.hpp"
#include "lab/cli/tests/program.hpp"
#include "recompiler/support/random.hpp"

namespace lockstep::cli {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

const std::string hostile =
    "<script>alert(1)</script><img src=x onerror=\"alert(2)\">]]>&amp;'`|\x1b[31m\x01\xef\xbf\xbf";

lab::CampaignFinding finding_of(const std::string& signature, const std::string& folder = "findings/a") {
  return {.signature = signature,
          .check = "execution",
          .name = "program-7-12",
          .file = folder + "/case.toml",
          .explanation = "2 wrong words",
          .listing = "v_mad_f32 v2, v0, v1, v3\n",
          .lanes = {{"lane 5, word 0", 0x3f800000, 0x3f800001}},
          .instructions = 3,
          .replay_flags = " --on machine",
          .driver = lab::DriverLabel::Confirmed,
          .reduced = true,
          .hits = 2,
          .seconds = 4};
}

lab::CampaignFinding hostile_finding() {
  lab::CampaignFinding finding = finding_of(hostile);
  finding.check = finding.name = finding.replay_flags = finding.lanes[0].place = hostile;
  finding.explanation = finding.listing = "```\n# heading\n````\n</pre></details>" + hostile + std::string(500, '_');
  return finding;
}

// Shards 1 and 2 have half of their programs in common.
lab::Campaign shard_of(std::uint64_t index, std::uint64_t count, std::vector<lab::CampaignFinding> findings = {}) {
  lab::Campaign campaign{.identity = {.subject = "builtin", .seed = 7, .shard = {index, count}},
                         .state = lab::CampaignState::Ended,
                         .seconds = 10,
                         .cpu_seconds = 20,
                         .checks = {{"generated: execution", {100, 2 * findings.size(), 3, 1, 400}}},
                         .decided = true,
                         .opcodes = {{"v_mad_f32", 5}, {index == 1 ? "s_add_u32" : "s_sub_u32", 1}},
                         .progress = {{5, 50, 5, 1, 0}, {10, 104, 10, 2, 0}},
                         .findings = std::move(findings)};
  for (std::uint64_t program = 0; program < 10; ++program) campaign.programs.add(mix(program + 5 * index));
  return campaign;
}

class Report : public ProgramTest {
 protected:
  void store(const std::string& folder, const lab::Campaign& campaign) const {
    std::filesystem::create_directories(path(folder));
    write(folder + "/campaign.json", state_text(campaign));
    for (const lab::CampaignFinding& finding : campaign.findings) {
      const std::string place = std::filesystem::path{folder + "/" + finding.file}.parent_path();
      std::filesystem::create_directories(path(place));
      write(place + "/finding.json", finding_text(finding));
      write(folder + "/" + finding.file, finding.explanation + finding.listing);
    }
  }

  nlohmann::json merge(const std::string& arguments, int status) const {
    const Finished run = shell("lockstep report --out r --json r.json " + arguments);
    EXPECT_EQ(run.status, status) << run.out << run.err;
    return nlohmann::json::parse(read("r.json"));
  }

  [[nodiscard]] std::vector<std::string> documents() const {
    return {read("r/index.html"), read("r/summary.md"), read("r/junit.xml")};
  }
  [[nodiscard]] bool has(const std::string& program) const { return shell("command -v " + program).status == 0; }
};

TEST_F(Report, SumsShardsAndKeepsTheSmallestCaseOfASignature) {
  lab::CampaignFinding smaller = finding_of("wrong-result: v_mad_f32");
  smaller.instructions = 1;
  smaller.listing = "the smaller\n";
  store("all/a", shard_of(1, 2, {finding_of(smaller.signature), finding_of("crash", "findings/b")}));
  store("all/b", shard_of(2, 2, {smaller}));
  const auto json = merge("all/b all/a", 1);
  EXPECT_EQ(json["counts"], (nlohmann::json{{"agree", 200}, {"mismatch", 6}, {"inconclusive", 6}, {"unsupported", 2}}));
  EXPECT_EQ(json["programs"], 15);
  EXPECT_EQ(json["opcodes"], 3);
  EXPECT_EQ(json["cpu_seconds"], 40);
  ASSERT_EQ(json["findings"].size(), 2);
  EXPECT_EQ(json["findings"][1]["instructions"], 1);
  EXPECT_EQ(json["findings"][1]["hits"], 4);
  EXPECT_THAT(read(json["findings"][1]["case"]), HasSubstr("the smaller"));
  EXPECT_THAT(documents(),
              testing::Each(AllOf(HasSubstr("the smaller"), HasSubstr("0x3f800001"), HasSubstr("confirmed"),
                                  HasSubstr("lockstep check cases/wrong-result-v_mad_f32-"))));
  EXPECT_THAT(read("r/index.html"), HasSubstr("<span>208</span>")) << "the chart ends at the sum of the shards";
  EXPECT_EQ(merge("all", 1), json);
}

TEST_F(Report, OnlyNewFindingsFail) {
  lab::Campaign first = shard_of(1, 2, {finding_of("crash")});
  lab::Campaign second = shard_of(2, 2);
  first.findings[0].known = true;
  first.stale = {"mended"};
  second.stale = {"crash", "mended"};
  store("a", first);
  store("b", second);
  EXPECT_EQ(merge("a b", 0)["stale"], nlohmann::json::array({"mended"}));
  EXPECT_THAT(read("r/junit.xml"), HasSubstr(R"(name="lockstep" tests="2" failures="0" errors="0" skipped="1")"));

  first.identity.base = second.identity.base = "reference";
  first.findings[0].known = false;
  first.findings[0].in_base = true;
  store("a", first);
  store("b", second);
  EXPECT_EQ(merge("a b", 0)["findings"][0]["standing"], "also in base");
  second.findings = {finding_of("crash")};
  store("b", second);
  EXPECT_EQ(merge("a b", 1)["findings"][0]["standing"], "new");
}

TEST_F(Report, AGapIsNeverAPass) {
  store("a", shard_of(2, 6));
  store("b", shard_of(5, 6));
  merge("a b never-started", 3);
  EXPECT_THAT(documents(), testing::Each(HasSubstr("shards 1, 3-4, 6 of 6 are missing")));

  const auto expect_gap = [&](const std::string& words, const auto& change) {
    lab::Campaign campaign = shard_of(1, 1);
    change(campaign);
    store("c", campaign);
    expect_refusal("lockstep report c --out r", 3, words);
  };
  expect_gap("was killed", [](lab::Campaign& campaign) { campaign.state = lab::CampaignState::Running; });
  expect_gap("no result", [](lab::Campaign& campaign) { campaign.decided = false; });
  expect_gap("stored no finding", [](lab::Campaign& campaign) { campaign.checks[0].counts.mismatch = 1; });

  store("b", shard_of(5, 6, {finding_of("crash")}));
  expect_refusal("lockstep report a b --out r", 1, "1 new finding; shards 1, 3-4, 6 of 6 are missing");
}

TEST_F(Report, RefusesWhatDoesNotBelongTogether) {
  store("a", shard_of(1, 2));
  store("b", shard_of(2, 2));
  store("twin", shard_of(1, 2));
  store("third", shard_of(2, 3));
  lab::Campaign other = shard_of(2, 2);
  other.identity.seed = 8;
  store("other", other);
  expect_refusal("lockstep report a twin --out r", 2, "both shard 1/2");
  expect_refusal("lockstep report a other --out r", 2, "the seed is '7' in one and '8' in the other");
  expect_refusal("lockstep report a third --out r", 2, "number of shards");
  expect_refusal("lockstep report a b typo --out r", 2, "typo: there is no campaign.json");
  expect_refusal("lockstep report a b --out r --controls a/campaign.json", 2, "lockstep controls --json");
  expect_refusal("lockstep report a b --out a/campaign.json", 2, "a/campaign.json");
  write("b/campaign.json", "{\"format\": 1, \"ident");
  expect_refusal("lockstep report a b --out r", 2, "b/campaign.json");
  EXPECT_FALSE(std::filesystem::exists(path("r")));
}

TEST_F(Report, AMissedControlFails) {
  store("a", shard_of(1, 1));
  const std::string caught = R"({"id": "mad-fused", "caught": true, "check": "execution", "cpu_seconds": 0.5})";
  write("good.json", R"({"format": 1, "faults": [)" + caught + "]}");
  write("bad.json", R"({"format": 1, "faults": [)" + caught + R"(, {"id": "sly", "caught": false, "check": null}]})");
  merge("a --controls good.json", 0);
  EXPECT_THAT(documents(), testing::Each(HasSubstr("mad-fused")));
  expect_refusal("lockstep report a --out r --controls bad.json", 1, "1 planted fault not caught");
  EXPECT_THAT(read("r/junit.xml"), HasSubstr("<failure message=\"not caught\">"));
}

TEST_F(Report, PrivateStaysPrivateAndStillCounts) {
  lab::CampaignFinding secret = finding_of("wrong-result", "private/p");
  secret.explanation = secret.listing = secret.lanes[0].place = "SECRET";
  lab::CampaignFinding open = finding_of("crash");
  open.explanation = "#0 (/home/carol/bin/tool+0x12)\t/Users/carol/x [/home/carol]";
  lab::Campaign campaign = shard_of(1, 1, {open, secret});
  campaign.identity.subject = "runner:/home/carol/run";
  campaign.warnings = {"could not load NVNQQSECRET"};
  store("a", campaign);
  merge("a", 1);
  EXPECT_EQ(shell("grep -rE 'SECRET|carol' r r.json").out, "");
  EXPECT_THAT(documents(), testing::Each(AllOf(HasSubstr("(~/bin/tool+0x12)"), HasSubstr("private files"))));

  store("b", shard_of(1, 1, {secret}));
  std::filesystem::remove_all(path("b/private"));
  const auto json = merge("b", 1);
  EXPECT_EQ(json["findings"][0]["private"], true);
  EXPECT_TRUE(json["findings"][0]["case"].is_null());
}

TEST_F(Report, TextStaysText) {
  lab::Campaign campaign = shard_of(1, 2, {hostile_finding()});
  campaign.identity.subject = campaign.device = campaign.checks[0].name = hostile;
  campaign.warnings = {hostile};
  campaign.undecided = {{hostile, 1}};
  campaign.versions = {{hostile, hostile}};
  store("a", campaign);
  merge("a \"$(printf 'bad\\377\\n<b>')\"", 1);
  EXPECT_THAT(documents(),
              testing::Each(AllOf(Not(HasSubstr("\x1b")), Not(HasSubstr("\xff")), HasSubstr("\\x1b[31m"))));
  EXPECT_THAT(read("r/index.html"), AllOf(Not(HasSubstr("<script")), HasSubstr("bad\\xff\\x0a&lt;b&gt;")));

  if (!has("xmllint") || !has("cmark-gfm")) GTEST_SKIP() << "xmllint or cmark-gfm is not installed";
  EXPECT_THAT(shell("xmllint --xpath 'string(//failure/../@name)' r/junit.xml").out,
              HasSubstr("<script>alert(1)</script><img src=x onerror=\"alert(2)\">]]>&amp;'`|\\x1b"));
  EXPECT_THAT(shell("cmark-gfm --unsafe -e table -e autolink r/summary.md").out,
              AllOf(HasSubstr("<table>"), HasSubstr("&lt;script&gt;"), Not(HasSubstr("<script")),
                    Not(HasSubstr("<img")), Not(HasSubstr("<h1"))));
}

TEST_F(Report, TheSummaryFitsGitHub) {
  lab::Campaign campaign = shard_of(1, 1);
  for (int number = 0; number < 100; ++number) {
    auto& finding =
        campaign.findings.emplace_back(finding_of(std::to_string(number), fmt::format("findings/{}", number)));
    finding.listing = fmt::format("{0:_<999}\n{0:_<999}\n{0:_<999}\n{0:_<999}\n{0:_<999}\n{0:_<999}\n", "");
    finding.explanation = finding.listing;
  }
  store("a", campaign);
  merge("a", 1);
  EXPECT_GT(read("r/index.html").size(), 1 << 20);
  EXPECT_LT(read("r/summary.md").size(), 1 << 20);
  EXPECT_THAT(read("r/summary.md"), AllOf(HasSubstr("more in `index.html`"), HasSubstr("### Checks")));
}

TEST_F(Report, ABrowserShowsItWideAndNarrow) {
  if (!has("chromium")) GTEST_SKIP() << "chromium is not installed";
  store("a", shard_of(1, 1, {hostile_finding(), finding_of("crash", "findings/b")}));
  merge("a", 1);
  write("probe.html",
        R"(<iframe src="r/index.html" width="340"></iframe><iframe src="r/index.html" width="1280"></iframe>
<script>onload = () => document.body.textContent = Array.from(document.querySelectorAll('iframe'), frame => {
  const page = frame.contentDocument, all = query => Array.from(page.querySelectorAll(query));
  return [frame.width, 'findings', all('#findings > .finding').length, 'foreign', all('script, img, link').length,
          'overflow', page.documentElement.scrollWidth - page.documentElement.clientWidth,
          'charts', all('polyline').filter(line => line.getBoundingClientRect().height > 50).length,
          'literal', all('summary code')[0].textContent.startsWith('<' + 'script>alert(1)')].join(' ');
}).join('; ')</script>)");
  // Chromium's sandbox does not start in a container. No name resolves, so the browser reaches nothing but these files.
  const Finished run = shell(
      "HOME=$PWD chromium --headless --no-sandbox --disable-gpu --disable-background-networking --no-proxy-server "
      "--host-resolver-rules='MAP * ~NOTFOUND' --allow-file-access-from-files --user-data-dir=profile "
      "--dump-dom \"file://$PWD/probe.html\"");
  EXPECT_THAT(run.out, HasSubstr("340 findings 2 foreign 0 overflow 0 charts 3 literal true; "
                                 "1280 findings 2 foreign 0 overflow 0 charts 3 literal true"))
      << run.err;
}

// Without --machines, parallel starts local processes only.
TEST_F(Report, GnuParallelRunsShardsAndResumesThem) {
  if (shell("parallel --version | grep GNU").status != 0) GTEST_SKIP() << "GNU parallel is not installed";
  const std::string recipe =
      "HOME=$PWD \"$SOURCE/ci/fuzz-parallel\" \"it's night\" --lockstep lockstep --shards 2 --no-driver --jobs 1 "
      "--only programs --time 10m ";
  const auto verdicts_after = [&](const std::string& arguments) {
    const Finished run = shell(recipe + arguments);
    EXPECT_EQ(run.status, 0) << run.out << run.err;
    const auto json = nlohmann::json::parse(read("it's night/report/report.json"));
    EXPECT_EQ(json["shards"].size(), 2);
    return json["counts"]["agree"].get<int>();
  };
  const int first = verdicts_after("--seed 5 --cases 4");
  EXPECT_GT(first, 4);
  EXPECT_GT(verdicts_after("--seed 5 --cases 20"), first);
  expect_refusal(recipe + "--seed 6 --cases 4", 3, "not every shard ran");
}

}  // namespace
}  // namespace lockstep::cli
