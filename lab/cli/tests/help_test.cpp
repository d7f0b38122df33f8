#include <regex>
#include <vector>

#include "lab/cli/tests/program.hpp"
#include "recompiler/support/text.hpp"

namespace lockstep::cli {
namespace {

using testing::HasSubstr;

// The lines under a heading of a help text.
std::string section(const std::string& help, const std::string& heading) {
  const std::size_t start = help.find("\n" + heading + ":\n");
  if (start == std::string::npos) return "";
  const std::string rest = help.substr(start + heading.size() + 3);
  return rest.substr(0, rest.find("\n\n")) + "\n";
}

class Help : public ProgramTest {
 protected:
  [[nodiscard]] std::vector<std::string> commands() const {
    std::vector<std::string> names;
    const std::string list = section(shell("lockstep --help").out, "Commands");
    for (const std::string_view line : lines_of(list)) {
      if (line.size() > 2 && line[2] != ' ') names.emplace_back(split(line, " ").front());
    }
    EXPECT_THAT(names, testing::IsSupersetOf({"check", "doctor"}));
    return names;
  }

  void expect_working_example(const std::string& program) const {
    const Finished help = shell(program + " --help");
    EXPECT_EQ(help.status, 0) << program;
    const std::string example = section(help.out, "Example");
    EXPECT_THAT(example, HasSubstr(program));
    const Finished run = shell("set -e; cd $(mktemp -d -p .)\n" + example);
    EXPECT_EQ(run.status, 0) << example << run.out << run.err;
  }
};

TEST_F(Help, EveryExampleWorksInAnEmptyFolder) {
  for (const char* program : {"lockstep", "lockstep-runner", "lockstep-adapter"}) expect_working_example(program);
  for (const std::string& command : commands()) expect_working_example("lockstep " + command);
}

TEST_F(Help, TheManualListsEveryCommandWithExactlyItsFlags) {
  const Result<std::string> manual = read_text_file("docs/commands.md");
  ASSERT_TRUE(manual);
  const auto flags_in = [](const std::string& text, const std::regex& pattern) {
    std::vector<std::string> flags;
    for (std::sregex_iterator at{text.begin(), text.end(), pattern}, end; at != end; ++at) flags.push_back((*at)[1]);
    std::erase(flags, "--help");
    return flags;
  };
  const std::regex in_help{"\n  (?:-., )?(--[-a-z0-9]+)"};
  const std::regex in_manual{"(--[-a-z0-9]+)"};
  const std::string table = manual->substr(manual->find("\n## Flags of each command"));
  for (const std::string& command : commands()) {
    EXPECT_THAT(manual->substr(0, manual->size() - table.size()), HasSubstr("| `" + command));
    const std::size_t row = table.find("\n| `" + command + "` |");
    ASSERT_NE(row, std::string::npos) << command;
    EXPECT_THAT(flags_in(std::string{first_line(std::string_view{table}.substr(row + 1))}, in_manual),
                testing::UnorderedElementsAreArray(flags_in(shell("lockstep help " + command).out, in_help)))
        << "in docs/commands.md, for " << command;
  }
}

TEST_F(Help, AMistypedWordIsNamedWithTheNearestRightOne) {
  expect_refusal("lockstep chek", 2, "there is no command 'chek'; did you mean 'check'?");
  expect_refusal("lockstep CHECK", 2, "did you mean 'check'?");
  expect_refusal("lockstep xyzzy", 2, "there is no command 'xyzzy'\nSee `lockstep --help`");
  expect_refusal("lockstep fuzz --otu=night", 2, "fuzz has no flag '--otu'");
  expect_refusal("lockstep check -seed 3", 2, "did you mean '--seed'?");
  expect_refusal("lockstep rows a b --wave", 2, "did you mean '--wave64'?");
  expect_refusal("lockstep rows a b c", 2, "no place for the argument 'c'");
  expect_refusal("lockstep compile a", 2, "--output is required");
  expect_refusal("lockstep check --no-reduce=false", 2, "no-reduce");
  expect_refusal("lockstep", 2, "Commands:");
  expect_refusal("lockstep-adapter --falt x", 2, "there is no flag '--falt'");
  expect_refusal("lockstep-runner a.co 32", 2, "it takes 5 arguments, not 2");
}

}  // namespace
}  // namespace lockstep::cli
