#include "corpora/piglit/opencl_runner.hpp"

#include <gmock/gmock.h>

#include "corpora/piglit/opencl_script.hpp"
#include "gpu_exec/process/scratch_directory.hpp"
#include "lab/hosts.hpp"
#include "recompiler/support/files.hpp"

namespace lockstep::piglit {
namespace {

using Kind = Outcome::Kind;
using testing::ElementsAre;
using testing::HasSubstr;

OpenClArgument output_of(const std::string& text) {
  const Result<OpenClScript> script = parse_opencl_script("[test]\narg_out: 0 buffer " + text);
  if (script) return script->tests.at(0).outputs.at(0);
  ADD_FAILURE() << script.error().message;
  return {};
}

bool accepts(const std::string& expected, const std::string& actual) {
  const OpenClArgument output = output_of(expected);
  return wrong_values(output.type, output.contents, output_of(actual).contents, output.tolerance).empty();
}

TEST(OpenClScript, LaysOutValuesAsOpenClDoes) {
  EXPECT_THAT(output_of("char3[2] repeat -1 0x10").contents, ElementsAre(255, 16, 255, 0, 16, 255, 16, 0));
  EXPECT_THAT(to_words(output_of("half[2] 1.5 \\\n -inf # two").contents), ElementsAre(0xfc003e00));
  EXPECT_THAT(to_words(output_of("double[1] -0x1p1").contents), ElementsAre(0, 0xc0000000));
  EXPECT_NE(output_of("int[4] random").contents, Bytes(16));
  for (const char* bad : {"int[2] 1", "int[1] 1.5", "int5[1] 1", "int 1", "int[0] repeat 1", "int[1] repeat",
                          "int[1] NULL", "int[1] 1 tolerance", "int[1] 1\ncolour: red"}) {
    EXPECT_FALSE(parse_opencl_script(std::string("[test]\narg_out: 0 buffer ") + bad)) << bad;
  }
}

TEST(OpenClScript, HoldsValuesToTheirTolerance) {
  EXPECT_TRUE(accepts("float[1] 1 tolerance 2 ulp", "uint[1] 0x3f800002"));
  EXPECT_FALSE(accepts("float[1] 1 tolerance 2 ulp", "uint[1] 0x3f800003"));
  EXPECT_TRUE(accepts("float[1] 1 tolerance 0.5", "float[1] 1.5"));
  EXPECT_FALSE(accepts("float[1] 1 tolerance 0.5", "float[1] 0.25"));
  EXPECT_TRUE(accepts("float[2] nan 0", "float[2] -nan -0"));
  EXPECT_FALSE(accepts("float[1] inf tolerance 9 ulp", "uint[1] 0x7f7fffff"));
  EXPECT_FALSE(accepts("float[1] 1 tolerance 1e30", "float[1] nan"));
  EXPECT_TRUE(accepts("char[1] -1 tolerance 2", "char[1] 1"));
  EXPECT_FALSE(accepts("uchar[1] 255 tolerance 2", "uchar[1] 1"));
  EXPECT_FALSE(accepts("long[1] 0x7fffffffffffffff", "long[1] 0x7ffffffffffffffe"));
  EXPECT_TRUE(accepts("int3[1] 1 2 3", "int4[1] 1 2 3 9"));
  EXPECT_FALSE(accepts("int3[1] 1 2 3", "int4[1] 1 2 4 0"));
}

// Arguments of each kind and alignment, hidden ones, a constant table, and a call that uses the caller's stack.
constexpr std::string_view source = R"(/*!
[config]
build_options: -D STEP=100
kernel_name: mix
global_size: 4 0 0
local_size: 2 0 0
global_offset: 1000 0 0
arg_in: 0 char -1
arg_in: 2 buffer int[2] NULL
arg_in: 3 int2 10 20
[test]
arg_in: 1 buffer int[4] 3 2 1 0
arg_out: 1 buffer int[4] 1132 1137 1132 1131
[test]
arg_in: 1 buffer int[4] repeat 0
arg_out: 1 buffer int[4] 1128 1129 1130 0
[test]
arg_in: 1 image uchar4 0 0 0 0
[test]
kernel_name: absent
!*/
constant int table[] = {0, 2, 8, 4};
__attribute__((noinline)) void add(int* sum, int index) { *sum += table[index]; }
kernel void mix(char small, global int* data, local int* shared, int2 pair) {
  const uint lane = __builtin_amdgcn_workitem_id_x();
  const uint id = 2 * __builtin_amdgcn_workgroup_id_x() + lane;
  shared[lane] = small + pair.x + pair.y;
  __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup");
  __builtin_amdgcn_s_barrier();
  int sum = shared[1 - lane] + small + STEP + id + ((constant ulong*)__builtin_amdgcn_implicitarg_ptr())[5];
  add(&sum, data[id]);
  data[id] = sum;
})";

class OpenClFile : public testing::TestWithParam<std::string> {};

TEST_P(OpenClFile, RunsWhatClangCompiles) {
  const auto command = process::parse_command("clang-19 -x cl -target amdgcn-amd-amdhsa -mcpu=gfx1013 -O2 -nogpulib");
  if (!command || !process::find_program("ld.lld-19")) GTEST_SKIP() << "clang-19 or lld-19 is not installed";
  const auto folder = *process::ScratchDirectory::create();
  const std::unique_ptr<Host> host = GetParam() == "interp" ? nullptr : *lab::open_host({.on = GetParam()});
  OpenClCompiler compiler(*command, folder.path());
  const auto run = [&](std::string_view text) {
    EXPECT_TRUE(write_text_file(folder.file("test.cl"), text));
    return *OpenClRunner{compiler, host.get()}.run_file(folder.file("test.cl"));
  };

  const std::vector<Outcome> outcomes = run(source);
  ASSERT_EQ(outcomes.size(), count_opencl_tests(source));
  EXPECT_EQ(outcomes[0].kind, Kind::Passed) << outcomes[0].reason;
  EXPECT_THAT(outcomes[1].reason, HasSubstr("gives 46b for 0: the first is component 3 of argument 1"));
  EXPECT_EQ(outcomes[2].kind, Kind::Skipped);
  EXPECT_THAT(outcomes[3].reason, HasSubstr("no kernel named 'absent'"));
  if (host) return;
  EXPECT_THAT(run("/*!\n[test]\n!*/ nonsense").at(0).reason, HasSubstr("no code: the compiler refuses it: error"));
  EXPECT_EQ(run("/*!\nexpect_build_fail: true\n[test]\n!*/ nonsense").at(0).kind, Kind::Passed);
}

INSTANTIATE_TEST_SUITE_P(Hosts, OpenClFile, testing::Values("interp", "machine"));

}  // namespace
}  // namespace lockstep::piglit
