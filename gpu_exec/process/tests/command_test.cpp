#include <csignal>
#include <filesystem>

#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include "gpu_exec/process/conversation.hpp"
#include "gpu_exec/process/scratch_directory.hpp"
#include "recompiler/support/files.hpp"

namespace lockstep::process {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::StartsWith;

template <class T>
std::string complaint(const Result<T>& result) {
  return result ? "" : result.error().message;
}

TEST(CommandLine, SplitsAsAShellWould) {
  EXPECT_THAT(*split_words(R"( a\ b 'c "d' "e\"\\\n\$" '' x'|'y"$" a#b *.s )"),
              ElementsAre("a b", "c \"d", R"(e"\\n$)", "", "x|y$", "a#b", "*.s"));
  EXPECT_THAT(*split_words("a \\\n b\\\nc\n"), ElementsAre("a", "bc"));
  const auto line = *split_command_line("A=1 B='x y' tool C=2");
  EXPECT_THAT(line.environment, ElementsAre("A=1", "B=x y"));
  EXPECT_THAT(line.arguments, ElementsAre("tool", "C=2"));
  EXPECT_THAT(split_command_line("'A=1' tool")->arguments, ElementsAre("A=1", "tool"));
}

TEST(CommandLine, NamesWhatItCannotDo) {
  for (const auto& [text, cause] : Placeholders{{"a | b", "column 3 is a pipe"},
                                                {"a 2>b", "redirection"},
                                                {"a && b", "list"},
                                                {"a \"$HOME\"", "expansion"},
                                                {"a `b`", "expansion"},
                                                {"a 'b", "column 3 is never closed"},
                                                {"a \"b\\", "never closed"},
                                                {"a \\", "backslash"},
                                                {"A=1", "no program"},
                                                {" ", "no program"}}) {
    EXPECT_THAT(complaint(split_command_line(text)), HasSubstr(cause)) << text;
  }
}

TEST(CommandLine, SubstitutesOnceAndPrintsWhatItWouldRead) {
  const auto line = substitute(*split_command_line("LOG={out}.log t --in={in} {out} {other}"),
                               {{"{in}", "it's {out} $x"}, {"{out}", "a b"}});
  EXPECT_THAT(line.arguments, ElementsAre("t", "--in=it's {out} $x", "a b", "{other}"));
  EXPECT_THAT(line.environment, ElementsAre("LOG=a b.log"));
  EXPECT_TRUE(mentions(line, "{other}"));
  EXPECT_FALSE(mentions(line, "{in}"));
  EXPECT_EQ(*split_command_line(to_string(line)), line);
}

TEST(CommandLine, AnchorsRelativePaths) {
  const std::string here = fs::current_path().string();
  const auto line = *parse_command("LD_LIBRARY_PATH=ci:/none ./ci/lab README.md --x=ci/test docs -o README.md no.txt");
  EXPECT_THAT(line.environment, ElementsAre("LD_LIBRARY_PATH=" + here + "/ci:/none"));
  EXPECT_THAT(line.arguments, ElementsAre(here + "/ci/lab", here + "/README.md", "--x=" + here + "/ci/test", "docs",
                                          "-o", "README.md", "no.txt"));
  EXPECT_THAT(parse_command("PATH=ci lab")->arguments, ElementsAre(here + "/ci/lab"));
  EXPECT_THAT(complaint(find_program("./README.md")), HasSubstr("not executable"));
  EXPECT_THAT(complaint(find_program("./ci")), HasSubstr("folder"));
  EXPECT_THAT(complaint(find_program("no-such-program")), HasSubstr("PATH"));
}

TEST(ScratchDirectory, GoesWithItsContentsButNotWithWhatTheyLinkTo) {
  const auto outer = *ScratchDirectory::create();
  ASSERT_TRUE(write_text_file(outer.file("kept"), "x"));
  std::string path;
  {
    const auto inner = *ScratchDirectory::create(outer.path());
    path = inner.path();
    fs::create_directories(inner.file("locked/deep"));
    fs::create_directory_symlink(outer.path(), inner.file("link"));
    fs::permissions(inner.file("locked"), fs::perms::none);
  }
  EXPECT_FALSE(fs::exists(path));
  EXPECT_TRUE(fs::exists(outer.file("kept")));
  EXPECT_THAT(complaint(ScratchDirectory::create(outer.file("none"))), HasSubstr("none"));
}

class Running : public testing::Test {
 protected:
  [[nodiscard]] Command shell(const std::string& script) const {
    return {.line = {.arguments = {"sh", "-c", script}}, .directory = folder_.path()};
  }

  // Leaves a daemon in a session of its own, and its pid in a file.
  [[nodiscard]] Command with_daemon(const std::string& then) const {
    return shell("(setsid sh -c 'echo $$ >new; mv new pid; exec sleep 600' &); until [ -e pid ]; do sleep 0.01; done;" +
                 then);
  }
  [[nodiscard]] bool daemon_started() const { return fs::exists(folder_.file("pid")); }
  [[nodiscard]] bool daemon_lives() const { return kill(std::stoi(*read_text_file(folder_.file("pid"))), 0) == 0; }

  ScratchDirectory folder_ = *ScratchDirectory::create();
  Launcher launcher_;
};

TEST_F(Running, GivesTheDirectoryEnvironmentStreamsAndStatus) {
  Command command = shell("cat; echo $A $HOME; touch here; echo bad >&2; exit 3");
  command.line.environment = {"A=1", "HOME=h", "A=2"};
  const RunResult result = launcher_.run(command);
  EXPECT_EQ(describe(result), "exited with status 3");
  EXPECT_EQ(result.output, "2 h\n");
  EXPECT_EQ(result.errors, "bad\n");
  EXPECT_TRUE(fs::exists(folder_.file("here")));
  EXPECT_EQ(launcher_.run(shell("ls /proc/$$/fd; true")).output, "0\n1\n2\n");
}

TEST_F(Running, ACrashLeavesNoCore) {
  EXPECT_THAT(describe(launcher_.run(shell("ulimit -c unlimited; kill -SEGV $$"))), HasSubstr("signal 11"));
  EXPECT_TRUE(fs::is_empty(folder_.path()));
}

TEST_F(Running, SaysWhyAProgramDidNotStart) {
  const std::string script = folder_.file("script");
  for (const auto& [text, cause] : Placeholders{{"true\n", "#!"}, {"#!/no/such/shell\n", "interpreter"}}) {
    ASSERT_TRUE(write_text_file(script, text));
    fs::permissions(script, fs::perms::owner_all);
    const RunResult result = launcher_.run({.line = {.arguments = {script}}});
    EXPECT_EQ(result.ending, Ending::NotStarted);
    EXPECT_THAT(describe(result), HasSubstr(cause));
  }
  EXPECT_THAT(launcher_.run({.line = {.arguments = {"true"}}, .directory = script}).errors, HasSubstr("cannot enter"));
  EXPECT_EQ(launcher_.run(shell("exit 127")).ending, Ending::Exited);
}

TEST_F(Running, KeepsBothEndsOfAFlood) {
  Command command = shell("echo first; head -c 5000000 /dev/zero; echo last");
  command.capture_bytes = 100;
  const std::string output = launcher_.run(command).output;
  EXPECT_THAT(output, testing::AllOf(StartsWith("first"), HasSubstr("[4999911 bytes left out]"), EndsWith("last\n")));
  command = shell("yes >&2");
  command.timeout = 50ms;
  EXPECT_EQ(launcher_.run(command).ending, Ending::TimedOut);
  command.timeout = {};
  command.output_cap = 1 << 20;
  EXPECT_EQ(launcher_.run(command).ending, Ending::Flooded);
}

TEST_F(Running, PeakMemoryIsTheCommandsOwn) {
  const Bytes ballast(200 << 20, 1);
  EXPECT_LT(launcher_.run(shell("true")).peak_bytes, 50U << 20);
  const RunResult large = launcher_.run(shell("dd if=/dev/zero of=/dev/null bs=64M count=1; true"));
  EXPECT_GT(large.peak_bytes, 63U << 20);
  EXPECT_LT(large.peak_bytes, ballast.size() / 2);
  EXPECT_GT(large.cpu_seconds, 0);
  EXPECT_LT(launcher_.run(shell("true")).peak_bytes, 50U << 20);
}

TEST_F(Running, TheCapCountsDescendantsTogether) {
  Command command = shell("for i in 1 2 3; do (setsid dd if=/dev/zero bs=30M count=1 | sleep 600 &); done; sleep 600");
  command.memory_cap = 70 << 20;
  EXPECT_EQ(launcher_.run(command).ending, Ending::OutOfMemory);
  command.line = shell("dd if=/dev/zero of=/dev/null bs=30M count=1").line;
  EXPECT_TRUE(launcher_.run(command).succeeded());
}

TEST_F(Running, ADaemonEndsWithItsCommand) {
  EXPECT_TRUE(launcher_.run(with_daemon("true")).succeeded());
  EXPECT_FALSE(daemon_lives());
}

TEST_F(Running, AnInterruptionIsNoResult) {
  EXPECT_EQ(launcher_.run(with_daemon("sleep 600"), [&] { return daemon_started(); }).ending, Ending::Interrupted);
  EXPECT_FALSE(daemon_lives());
  EXPECT_EQ(launcher_.run(shell("echo again")).output, "again\n");
}

TEST_F(Running, NothingOutlivesOurSigkill) {
  const pid_t victim = fork();
  ASSERT_GE(victim, 0);
  if (victim == 0) {
    launcher_.run(with_daemon("sleep 600"), [&] { return daemon_started() && raise(SIGKILL) == 0; });
    _exit(1);
  }
  int status = 0;
  waitpid(victim, &status, 0);
  ASSERT_TRUE(WIFSIGNALED(status));
  for (int tries = 0; tries < 6000 && daemon_lives(); ++tries) usleep(10'000);
  EXPECT_FALSE(daemon_lives());
}

TEST_F(Running, AConversationCarriesLinesAndMoreThanABufferHolds) {
  const auto talk = *Conversation::start(shell("cat; echo bye; exit 4"));
  const std::string large(3 << 20, 'x');
  ASSERT_TRUE(talk->write("one\ntwo\r\n" + large));
  EXPECT_EQ(talk->read_line(), "one");
  EXPECT_EQ(talk->read_line(), "two");
  EXPECT_TRUE(talk->read(large.size()) == large);
  const RunResult result = talk->end();
  EXPECT_EQ(result.code, 4);
  EXPECT_EQ(result.output, "bye\n");
}

TEST_F(Running, AConversationSaysWhyItFailed) {
  auto talk = *Conversation::start(shell("read x; echo oops >&2; kill -ABRT $$"));
  ASSERT_TRUE(talk->write("go\n"));
  EXPECT_FALSE(talk->read_line());
  EXPECT_FALSE(talk->write("more\n"));
  const RunResult crash = talk->end();
  EXPECT_EQ(crash.code, SIGABRT);
  EXPECT_EQ(crash.errors, "oops\n");

  Command silent = shell("cat >/dev/null");
  silent.timeout = 30ms;
  talk = *Conversation::start(silent);
  EXPECT_FALSE(talk->read_line());
  EXPECT_EQ(talk->end().ending, Ending::TimedOut);

  talk = *Conversation::start(shell("cat /dev/zero"));
  EXPECT_FALSE(talk->read_line(1000));
}

}  // namespace
}  // namespace lockstep::process
