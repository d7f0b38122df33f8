#include <nlohmann/json.hpp>

#include "lab/cli/tests/program.hpp"

namespace lockstep::cli {
namespace {

using testing::HasSubstr;
using testing::Not;

class CtestBuilds : public ProgramTest {
 protected:
  // Configures one project as base and as head. In it, t(NAME BASE HEAD PROPERTIES...) is a test of two scripts.
  void configure(const std::string& tests) const {
    write("CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.22)
project(tiny LANGUAGES NONE)
enable_testing()
function(t name base head)
  if(NOT ${SIDE} STREQUAL "absent")
    add_test(NAME "${name}" COMMAND sh -c "${${SIDE}}")
    set_tests_properties("${name}" PROPERTIES LABELS all ${ARGN})
  endif()
endfunction()
)" + tests);
    const Finished run = shell("for side in base head; do cmake -G Ninja -S . -B $side -DSIDE=$side || exit; done");
    ASSERT_EQ(run.status, 0) << run.err;
  }

  [[nodiscard]] nlohmann::json report(const std::string& arguments, int status) const {
    const Finished run = shell("lockstep redgreen --base base --head head --json r.json --markdown r.md " + arguments);
    EXPECT_EQ(run.status, status) << arguments << "\n" << run.out << run.err;
    return nlohmann::json::parse(read("r.json"));
  }

  // Each test is named after the result that it must have.
  static void expect_named_results(const nlohmann::json& report, std::size_t count) {
    EXPECT_EQ(report["tests"].size(), count);
    for (const auto& test : report["tests"]) {
      EXPECT_THAT(test["name"].get<std::string>(), testing::StartsWith(test["result"].get<std::string>())) << test;
    }
  }
};

TEST_F(CtestBuilds, TellsChangesApartAndNeverCountsASkip) {
  configure(R"(
t(fixed false true)
t(broken true "kill -SEGV $$")
t(both-failing false false)
t(both-passing true true)
t(flaky true "rm mark || ! touch mark")
t(skipped-77 "exit 77" true)
t(skipped-code false "exit 5" SKIP_RETURN_CODE 5)
t(skipped-output false "echo '[  SKIPPED ]'" SKIP_REGULAR_EXPRESSION "\\[  SKIPPED \\]")
t(skipped-disabled false true DISABLED ON)
t(skipped-new absent false)
t(skipped-gone false absent)
t(skipped-file false true REQUIRED_FILES nowhere)
add_test(NAME skipped-unbuilt COMMAND ${CMAKE_BINARY_DIR}/program)
add_test(NAME skipped-launched COMMAND ${CMAKE_COMMAND} -E env ${CMAKE_BINARY_DIR}/program)
)");
  ASSERT_EQ(shell("cp /bin/true head/program").status, 0);
  expect_named_results(report("", 1), 14);
  EXPECT_THAT(read("r.md"), HasSubstr("| `fixed` | fails 3/3 (status 1) | passes 3/3 | fixed |"));
  EXPECT_THAT(read("r.md"), HasSubstr("NOT loaded"));
  for (const auto& [arguments, status] :
       std::vector<std::pair<std::string, int>>{{"--tests 'fixed|skipped-77|passing'", 0},
                                                {"--tests 'fixed|both-failing'", 1},
                                                {"--tests 'fixed|both-failing' --require no-regression", 0},
                                                {"--tests 'fixed|flaky'", 3},
                                                {"--tests 'fixed|skipped-new'", 3},
                                                {"--tests 'skipped-(77|unbuilt)' --require no-regression", 3},
                                                {"--tests passing", 3},
                                                {"--tests passing --require no-regression", 0},
                                                {"--tests fixed --require-layer", 3}}) {
    std::ignore = report(arguments, status);
  }
  expect_refusal("lockstep redgreen --base base --head head --tests nothing", 2, "no test");
  expect_refusal("lockstep redgreen --base base --head head --tests '(a'", 2, "not a regular expression");
  expect_refusal("lockstep redgreen --base base --head ./base/", 2, "same folder");
  expect_refusal("lockstep redgreen --base . --head head", 2, "not a CTest build folder");
  expect_refusal("lockstep redgreen --base builtin --head reference", 2, "no such folder");
  expect_refusal("lockstep redgreen --base builtin --head reference --runs 2 a.toml", 2, "--runs is for");
}

TEST_F(CtestBuilds, KeepsToTheTestsPropertiesAndInterleavesTheSides) {
  configure(R"(
t(fixed-pass "echo no" "echo yes && false" PASS_REGULAR_EXPRESSION "^y.s")
t(fixed-fail "echo a{1}" true FAIL_REGULAR_EXPRESSION "a{1}")
t(fixed-inverted true false WILL_FAIL ON)
t(fixed-environment false "test $A$ANYPS5_NO_SHADER_CACHE = x1" ENVIRONMENT "A=x\;ANYPS5_NO_SHADER_CACHE=0")
t(fixed-modified false "test $B$HOME = p:q" ENVIRONMENT B=q
  ENVIRONMENT_MODIFICATION "B=path_list_prepend:p\;HOME=unset:")
t(fixed-fixture false "rm made" FIXTURES_REQUIRED good)
t(skipped-fixture false true FIXTURES_REQUIRED bad)
t(setup "touch made" "touch made" FIXTURES_SETUP good)
t(bad-setup false true FIXTURES_SETUP bad)
t(both-passing "echo b >>../order" "echo h >>../order")
)");
  expect_named_results(report("--tests '^(fixed|skipped|both)'", 0), 8);
  EXPECT_EQ(read("order"), "b\nh\nh\nb\nb\nh\n");
}

TEST_F(CtestBuilds, OutlivesHangsAndFloodsAndPublishesNoOutput) {
  configure(R"(
t(fixed-hang "sleep 600" true TIMEOUT 2)
t(broken-flood true "cat /dev/zero")
t("both-failing <b>| /home/someone/x" "echo RecompileRequest: c2VjcmV0 && false" false)
)");
  expect_named_results(report("--runs 1", 1), 3);
  EXPECT_THAT(read("r.md"), HasSubstr("timed out"));
  for (const char* words : {"someone", "c2VjcmV0", "<b>"}) EXPECT_THAT(read("r.md"), Not(HasSubstr(words)));
  EXPECT_THAT(read("r.json"), Not(HasSubstr("someone")));
}

TEST_F(CtestBuilds, FindsNewVuidsUnderTheRealLayer) {
  // A buffer of size 0 breaks a rule. The program itself asks for no layer, and passes either way.
  write("buffer.c", R"(#include <stdlib.h>
#include <vulkan/vulkan.h>
int main(int argc, char** argv) {
  VkInstance instance; VkPhysicalDevice gpu; VkDevice device; VkBuffer buffer; uint32_t count = 1; float priority = 1;
  if (vkCreateInstance(&(VkInstanceCreateInfo){VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO}, 0, &instance)) return 77;
  if (vkEnumeratePhysicalDevices(instance, &count, &gpu) < 0 || count == 0) return 77;
  VkDeviceQueueCreateInfo queue = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, 0, 0, 0, 1, &priority};
  if (vkCreateDevice(gpu, &(VkDeviceCreateInfo){VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, 0, 0, 1, &queue}, 0, &device))
    return 77;
  VkBufferCreateInfo info = {VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, 0, 0, atoi(argv[1]), 1};
  vkCreateBuffer(device, &info, 0, &buffer);
  return 0;
})");
  if (shell("cc buffer.c -lvulkan -o buffer && ./buffer 4").status != 0) GTEST_SKIP() << "no C compiler or no Vulkan";
  configure(R"(
t(new "../buffer 4" "../buffer 0")
t(old "../buffer 0 && false" "../buffer 0")
t(hidden "VK_INSTANCE_LAYERS= ../buffer 0" "VK_INSTANCE_LAYERS= ../buffer 0")
)");
  const nlohmann::json added = report("--runs 1 --tests new", 1);
  EXPECT_EQ(added["new_vuids"], nlohmann::json::array({"VUID-VkBufferCreateInfo-size-00912"}));
  EXPECT_EQ(added["validation_layer"], (nlohmann::json{{"base", true}, {"head", true}}));
  EXPECT_TRUE(report("--runs 1 --tests old --require-layer", 0)["new_vuids"].empty());
  EXPECT_EQ(report("--runs 1 --tests hidden", 3)["validation_layer"]["head"], false);
  EXPECT_THAT(read("r.md"), HasSubstr("NOT loaded in 1 of the 1 test that used Vulkan"));
}

}  // namespace
}  // namespace lockstep::cli
