#include <set>

#include <nlohmann/json.hpp>

#include "lab/cli/tests/program.hpp"

namespace lockstep::cli {
namespace {

using testing::HasSubstr;
using Controls = ProgramTest;

// Faults that public recompilers have shipped. Users name them, so the ids must stay.
constexpr std::array shipped{
    "extra-dword-not-counted",
    "sdwa-source-zeroed",
    "opcode-from-older-generation",
    "inline-int-zero-extended-64",
    "packed-inline-constant-replicated",
    "scc-not-written",
    "mask-op-stale-scc",
    "shift-count-unmasked",
    "mad64-product-truncated",
    "bfe-signed-not-extended",
    "integer-clamp-ignored",
    "min-max-nan-undefined",
    "clamp-passes-nan",
    "cvt-to-int-not-saturating",
    "denormal-mode-ignored",
    "mad-fused",
    "f16-write-clears-high-half",
    "cmpx-revives-lanes",
    "carry-out-ignores-exec",
    "scalar-op-masked-by-exec",
    "wave64-split-in-halves",
    "readlane-returns-own-lane",
    "dpp-invalid-source-written",
    "mbcnt-hi-constant-mask",
    "mask-branch-not-wave-wide",
    "branch-offset-overflow",
    "code-after-endpgm-dropped",
    "loop-phi-keeps-first-value",
    "idxen-drops-offen",
    "load-overwrites-own-address",
    "format-missing-components",
    "atomic-returns-without-glc",
    "lds-bounds-unchecked",
    "lds-wave-order-lost",
    "dce-drops-side-effect",
    "lane-spill-loses-mask",
    "cse-sees-through-phi",
    "f64-constant-wrong-width",
    "phi-input-not-dominating",
    "analysis-never-settles",
    "exponential-expression-walk",
    "deep-recursion-overflow",
};

TEST_F(Controls, EveryShippedKindOfFaultIsPlanted) {
  EXPECT_EQ(std::set<std::string>(shipped.begin(), shipped.end()).size(), 42U);
  const Finished listed = shell("lockstep controls --list");
  for (const std::string id : shipped) EXPECT_THAT(listed.out, HasSubstr("\n" + id + " "));
}

TEST_F(Controls, StoredCasesAreRedWithTheFaultAndGreenWithout) {
  const Finished run =
      shell("lockstep controls --fault carry-out-ignores-exec phi-input-not-dominating --out cases --json c.json");
  ASSERT_EQ(run.status, 0) << run.out << run.err;
  const auto faults = nlohmann::json::parse(read("c.json")).at("faults");
  ASSERT_EQ(faults.size(), 2U);
  EXPECT_EQ(faults[0].at("kind"), "wrong-result");
  EXPECT_LE(faults[0].at("instructions"), 5);
  EXPECT_EQ(faults[1].at("kind"), "invalid-module");
  for (const auto& fault : faults) {
    EXPECT_EQ(fault.at("caught"), true);
    EXPECT_THAT(fault.at("check").get<std::string>(), HasSubstr("execution"));
    EXPECT_GT(fault.at("cpu_seconds"), 0);
    const std::string replay = "lockstep check --on machine " + fault.at("case").get<std::string>();
    EXPECT_EQ(shell(replay + " --subject fault:" + fault.at("id").get<std::string>()).status, 1);
    EXPECT_EQ(shell(replay).status, 0);
  }
}

TEST_F(Controls, AMissFails) {
  expect_refusal("lockstep controls --fault ray-pointer-cut --time 1ms --json c.json", 1, "1 of 1 faults were missed");
  EXPECT_EQ(nlohmann::json::parse(read("c.json")).at("faults").at(0).at("caught"), false);
  expect_refusal("lockstep controls --fault mad-fused no-such", 2, "unknown fault 'no-such'");
}

}  // namespace
}  // namespace lockstep::cli
