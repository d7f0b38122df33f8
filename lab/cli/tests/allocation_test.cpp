#include <nlohmann/json.hpp>

#include "lab/cli/tests/program.hpp"

namespace lockstep::cli {
namespace {

using Allocation = ProgramTest;
using testing::HasSubstr;

TEST_F(Allocation, AFindingStoresTheFailingAllocationAndReplays) {
  for (const char* arguments : {"--only out-of-memory --cases 1 --subject fault:out-of-memory-swallowed",
                                "--only replace-all-uses --cases 5 --subject fault:uses-lost-on-failure"}) {
    const Finished run = shell(fmt::format("lockstep check {} --on machine --out found --json report.json", arguments));
    ASSERT_EQ(run.status, 1) << run.out << run.err;
    const auto finding = nlohmann::json::parse(read("report.json"))["findings"][0];
    const auto file = finding["case"].get<std::string>();
    EXPECT_THAT(read(file), HasSubstr("\nfailing_allocation = "));
    const Finished replay = shell(finding["replay"]);
    EXPECT_EQ(replay.status, 1);
    EXPECT_THAT(replay.out, HasSubstr(finding["signature"].get<std::string>()));
    EXPECT_EQ(shell("lockstep check --on machine " + lab::shell_quoted(file)).status, 0);
  }
}

}  // namespace
}  // namespace lockstep::cli
