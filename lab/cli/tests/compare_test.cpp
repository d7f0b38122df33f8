#include <map>

#include <nlohmann/json.hpp>

#include "lab/cli/tests/program.hpp"
#include "lab/compare/tests/modules.hpp"

namespace lockstep::cli {
namespace {

using nlohmann::json;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using Verdicts = std::map<std::string, std::string>;

class Compare : public ProgramTest {
 protected:
  void SetUp() override {
    ProgramTest::SetUp();
    std::filesystem::create_directories(path("in"));
    std::filesystem::create_directories(path("tmp"));
    put("add.spv", compare::adding());
    put("double.spv", compare::doubling());
    put("canary.spv", compare::storing_canary());
    put("invalid.spv", compare::ill_typed());
  }

  void put(const std::string& name, const Words& module) const {
    ASSERT_TRUE(write_file(path(name), to_bytes(module)));
  }
  void inputs(const std::vector<std::string>& names) const {
    for (const std::string& name : names) put("in/" + name, compare::adding());
  }

  // A tool that copies its input, but for the arms of a `case` on the input's name. $T is the test's folder.
  void tool(const std::string& name, const std::string& arms = "") const {
    write(name, fmt::format("#!/bin/sh\nT={}\ncase ${{1##*/}} in\n{}\n*) cp \"$1\" \"$2\" ;;\nesac\n",
                            lab::shell_quoted(path("")), arms));
    std::filesystem::permissions(path(name), std::filesystem::perms::owner_all);
  }

  static std::string command(const std::string& arguments) {
    return "TMPDIR=$PWD/tmp lockstep compare --base './base {in} {out}' --head './head {in} {out}' --json r.json "
           "--markdown r.md --runs 2 in " +
           arguments;
  }
  void expect_status(const std::string& line, int status) const { expect_refusal(line, status, ""); }

  [[nodiscard]] json report() const { return json::parse(read("r.json")); }
  [[nodiscard]] Verdicts verdicts() const {
    Verdicts found;
    const json all = report();
    for (const json& input : all["inputs"]) found[input["path"].get<std::string>()] = input["verdict"];
    return found;
  }

  void make_requests() const {
    ASSERT_EQ(
        shell("cp $SOURCE/lab/cli/tests/replay_stand_in.sh agc_shader_replay && cp agc_shader_replay 're named' && "
              "mkdir in/a in/b && echo notes >in/notes.txt && "
              "(printf NVNQQ; base64 -w0 add.spv) >in/a/x.req && (printf NVNQQ; base64 -w0 canary.spv) >in/b/x.req && "
              "cp in/a/x.req 'in/y z.req'")
            .status,
        0);
  }
};

TEST_F(Compare, GivesEachVerdictAndPostsNoContents) {
  inputs({"same", "alike", "other", "invalid", "crash", "silent", "new", "neither"});
  tool("base", "new | neither) echo canary_name; exit 1 ;;");
  tool("head", R"(alike) cp $T/double.spv "$2" ;; other) cp $T/canary.spv "$2" ;; invalid) cp $T/invalid.spv "$2" ;;
                  crash) echo canary_name >&2; kill -SEGV $$ ;; silent) ;; neither) exit 1 ;;)");
  const Finished run = shell(command(""));
  EXPECT_EQ(run.status, 1) << run.err;
  EXPECT_EQ(verdicts(), (Verdicts{{"in/same", "identical"},
                                  {"in/alike", "equivalent"},
                                  {"in/other", "different"},
                                  {"in/invalid", "different"},
                                  {"in/crash", "lost"},
                                  {"in/silent", "lost"},
                                  {"in/new", "gained"},
                                  {"in/neither", "both-failed"}}));
  EXPECT_LT(run.out.find("Correctness"), run.out.find("Time and memory"));
  for (const std::string& text : {read("r.md"), read("r.json"), run.out, run.err}) {
    EXPECT_THAT(text, AllOf(Not(HasSubstr("canary")), Not(HasSubstr("3405691582")), Not(HasSubstr("cafebabe"))));
  }
  EXPECT_THAT(read("r.md"), AllOf(HasSubstr(shell("sha256sum head").out.substr(0, 64)), HasSubstr("8 supplied"),
                                  HasSubstr("Machine: "), HasSubstr("Not checked"), HasSubstr("signal 11")));
  EXPECT_THAT(shell("cat lockstep-compare/*/*-crash/details.txt").out, HasSubstr("canary_name"));
  expect_status("sh -c \"$(grep '^lockstep equiv.*--replay' lockstep-compare/*/*-other/details.txt)\"", 1);
  EXPECT_TRUE(std::filesystem::is_empty(path("tmp")));
}

TEST_F(Compare, ReplayCommandsCallTheProgramAsItWasCalled) {
  const Finished run = shell(
      "ln -s \"$(command -v lockstep)\" ours && ./ours compare --cases 1 --kind case --runs 0 "
      "--base 'lockstep compile {in} -o {out}' --head 'lockstep compile {in} -o {out} --opt full' "
      "--require identical");
  EXPECT_EQ(run.status, 1) << run.out << run.err;
  EXPECT_THAT(run.out, HasSubstr("./ours equiv "));
}

TEST_F(Compare, RequireMovesTheGate) {
  inputs({"a"});
  tool("base");
  tool("head", R"(a) cp $T/double.spv "$2" ;;)");
  expect_status(command(""), 0);
  EXPECT_FALSE(std::filesystem::exists(path("lockstep-compare")));
  expect_status(command("--require identical"), 1);

  Words newer = compare::adding();
  newer[1] = 0x00010900;
  put("double.spv", newer);
  expect_refusal(command(""), 3, "too new");
  expect_status(command("--require no-difference"), 0);

  tool("base", "a) exit 1 ;;");
  expect_refusal(command("--require no-difference"), 3, "nothing was compared");
}

TEST_F(Compare, NamesANonDeterministicSide) {
  inputs({"harmless", "harmful", "flaky", "unsteady-base"});
  const auto later = [](const std::string& name, const std::string& action) {
    return fmt::format(R"({0}) if [ -e $T/{0} ]; then {1}; else touch $T/{0}; cp "$1" "$2"; fi ;;)", name, action);
  };
  tool("base", later("unsteady-base", R"(cp $T/canary.spv "$2")"));
  tool("head", later("harmless", R"(cp $T/double.spv "$2")") + later("harmful", R"(cp $T/canary.spv "$2")") +
                   later("flaky", "exit 1"));
  expect_refusal(command(""), 1, "head is non-deterministic on 3 inputs");
  EXPECT_EQ(verdicts(), (Verdicts{{"in/harmless", "undecided"},
                                  {"in/harmful", "different"},
                                  {"in/flaky", "lost"},
                                  {"in/unsteady-base", "undecided"}}));
}

TEST_F(Compare, AHangIsAResult) {
  inputs({"a"});
  tool("base", "a) exit 1 ;;");
  tool("head", "a) sleep 1000 ;;");
  expect_status(command("--timeout 300ms"), 3);
  EXPECT_THAT(report()["inputs"][0]["head"]["failure"].get<std::string>(), Not(HasSubstr("exited")));
}

TEST_F(Compare, AlternatesInNewDirectoriesWithEachSidesSettings) {
  inputs({"a"});
  tool("one", R"sh(a) echo "$WHO$3$(ls -A)" >>$T/order; touch litter; cp "$1" "$2" ;;)sh");
  const std::string both = "lockstep compare in --runs 3 --base './one {in} {out}' --head './one {in} {out}' ";
  const Finished run = shell(both + "--base-env WHO=b --head-env WHO=h --head-flags -x --head-label mine");
  EXPECT_THAT(run.out, HasSubstr("head (mine)"));
  EXPECT_THAT(run.err, Not(HasSubstr("same in every way")));
  EXPECT_EQ(read("order"), "b\nh-x\nh-x\nb\nb\nh-x\nh-x\nb\n");
  expect_refusal(both, 0, "same in every way");
}

TEST_F(Compare, TakesAnyFileNameAndEscapesIt) {
  inputs({"a b;$(c) {out}", "x|`y`<b>\n# @z\xff"});
  tool("base");
  tool("head");
  expect_status(command(""), 0);
  EXPECT_EQ(report()["counts"]["identical"], 2);
  EXPECT_THAT(read("r.md"), HasSubstr(R"(| `in/x\x7c\x60y\x60\x3cb>\x0a# @z\xff` |)"));
  EXPECT_THAT(shell("HOME=$PWD " + command("--head-flags $PWD/add.spv >/dev/null; cat r.md r.json")).out,
              AllOf(HasSubstr("~/head"), Not(HasSubstr("lockstep-test-"))));
}

TEST_F(Compare, KnowsTheReplayTool) {
  make_requests();
  const std::string both = "lockstep compare --base ./agc_shader_replay --head './re named' --runs 1 --json r.json in ";
  const Finished run = shell(both + "--head-flags --maintenance8 --head-env 'STAND_IN_REFUSES=y z.req' --details");
  EXPECT_EQ(run.status, 1) << run.err;
  EXPECT_EQ(verdicts(), (Verdicts{{"in/a/x.req", "identical"}, {"in/b/x.req", "identical"}, {"in/y z.req", "lost"}}));
  EXPECT_NE(report()["inputs"][0]["head"]["sha256"], report()["inputs"][1]["head"]["sha256"]);
  EXPECT_THAT(run.out,
              AllOf(HasSubstr("(recompile failed)"), HasSubstr("unsupported instruction"), Not(HasSubstr("NVNQQ"))));
  EXPECT_FALSE(std::filesystem::exists(path("shader_cache")));
  expect_refusal(both + "--base-env STAND_IN_LACKS=--spv", 2, "has no flag --spv");
}

TEST_F(Compare, GeneratesInputsThatTheCommandsCanRead) {
  const std::string compile = "'lockstep compile {in} -o {out}'";
  expect_status(fmt::format("lockstep compare --base {0} --head {0} --base-flags '--algorithms reference' --cases 2 "
                            "--runs 0 --json r.json --markdown r.md",
                            compile),
                0);
  EXPECT_EQ(verdicts(), (Verdicts{{"case-1-000000.toml", "identical"}, {"case-1-000001.toml", "identical"}}));
  EXPECT_THAT(read("r.md"), HasSubstr("2 generated from seed 1"));
  expect_refusal("lockstep compare --base 'cp {in} {out}' --head 'cp {in} {out}' --cases 1 --runs 1", 0, "module-1-");
}

// Head interrupts the comparison in its third run on `b`, which is the second timed pair.
TEST_F(Compare, ResumesOnlyWhatIsUnchanged) {
  inputs({"a", "b", "c"});
  tool("base", R"(a) echo >>$T/runs-of-a; cp "$1" "$2" ;;)");
  tool("head", R"sh(b) echo >>$T/runs-of-b
                  if [ $(wc -l <$T/runs-of-b) = 3 ]; then kill -INT $(cat $T/pid); sleep 1000; fi; cp "$1" "$2" ;;)sh");
  write("start", "echo $$ >pid; exec env " + command(""));
  expect_refusal("sh start", 3, "--resume");
  EXPECT_EQ(verdicts(), (Verdicts{{"in/a", "identical"}}));
  EXPECT_EQ(report()["complete"], false);

  expect_refusal(command("--resume --head-env A=1"), 2, "the head command changed");
  expect_refusal(command("--resume --seed 2"), 2, "the settings changed");
  expect_refusal("cp canary.spv in/c; " + command("--resume"), 2, "the inputs changed");
  expect_refusal("cp add.spv in/c; cp base old; echo >>base; " + command("--resume"), 2, "the base binary changed");
  expect_status("cp old base; printf '{\"torn' >>$(echo lockstep-compare/*/journal); " + command("--resume"), 0);
  EXPECT_EQ(report()["counts"]["identical"], 3);
  EXPECT_EQ(read("runs-of-a").size(), 3U);
  EXPECT_EQ(read("runs-of-b").size(), 5U);  // a new warm-up, and the one pair that was missing
  expect_refusal(command("--resume"), 2, "no unfinished comparison");
}

TEST_F(Compare, RefusesWhatCannotWork) {
  inputs({"a"});
  tool("base");
  tool("head", R"(a) cp "$1" "$2"; echo >>"$1" ;;)");
  expect_refusal(command(""), 2, "changed during the comparison");
  expect_refusal(command("missing"), 2, "missing: cannot read it");
  expect_refusal(command("--markdown nowhere/r.md"), 2, "nowhere/r.md: cannot write it");
  expect_refusal(command("--memory-cap 12"), 2, "not a size");
  expect_refusal(command("--head-env A"), 2, "not NAME=value");
  expect_refusal("lockstep compare --base 'cat {in}' --head cat in", 2, "--base: the command lacks {out}");
  expect_refusal("lockstep compare --base 'cp {in} {out}' --head cat in", 2,
                 "--head: the command lacks {in} and {out}");
  expect_refusal("lockstep compare --base 'cp {in} {out}' --head 'cp {in} {out}'", 2, "no inputs");
}

}  // namespace
}  // namespace lockstep::cli
