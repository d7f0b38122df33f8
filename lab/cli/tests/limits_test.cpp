// Input past the limits is refused for what it is, and not because time or memory ran out.
#include "lab/cli/tests/program.hpp"

namespace lockstep::cli {
namespace {

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define LOCKSTEP_MAPS_SHADOW_MEMORY
#elif defined(__has_feature)
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define LOCKSTEP_MAPS_SHADOW_MEMORY
#endif
#endif

#ifdef LOCKSTEP_MAPS_SHADOW_MEMORY
// A sanitizer maps terabytes, so it has to do the capping itself.
constexpr const char* caps =
    "ulimit -t 20; export ASAN_OPTIONS=$ASAN_OPTIONS:max_allocation_size_mb=200:hard_rss_limit_mb=600; ";
#else
constexpr const char* caps = "ulimit -t 3; ulimit -v 200000; ";
#endif

std::string repeated(const std::string& text, int count) {
  std::string all;
  while (count-- > 0) all += text;
  return all;
}

class Limits : public ProgramTest {
 protected:
  void expect_capped_refusal(const std::string& command, const std::string& words) const {
    expect_refusal(caps + command, 2, words);
  }
  void expect_refused_file(const std::string& name, const std::string& text, const std::string& words) const {
    write(name, text);
    expect_capped_refusal("lockstep check --on machine " + name, words);
  }

  const std::string program_ = "format = 1\nkind = \"program\"\n";
};

TEST_F(Limits, SparseGiants) {
  const auto giant = [&](const std::string& name, const std::string& start, const std::string& words) {
    write(name, start);
    std::filesystem::resize_file(path(name), 3ULL << 30);
    expect_capped_refusal("lockstep inspect " + name, name + ": " + words);
  };
  for (const char* name : {"a.toml", "a.req", "a.log", "a.spv"}) giant(name, "", "not text");
  giant("b.toml", program_, "not text");
  giant("b.spv", "\x03\x02\x23\x07", "larger than the limit of 256000000 bytes");
  giant("b.co", "\177ELF", "larger than the limit");
  giant("b.req", "5SPA", "larger than the limit");
  expect_capped_refusal("lockstep rows a.log a.log", "a.log: larger than the limit");
}

TEST_F(Limits, EndlessFiles) {
  write("body.s", "s_nop 0");
  for (const std::string command : {"check", "inspect", "rows body.s", "equiv /dev/zero", "compile -o out",
                                    "opt -o out --pass redundancy", "check --deviations", "fuzz --out out --known"}) {
    expect_capped_refusal("lockstep " + command + " /dev/zero", "/dev/zero: it is a device");
  }
  expect_capped_refusal("cat /dev/zero | lockstep check /dev/stdin", "/dev/stdin: not text");
}

TEST_F(Limits, AssemblyThatMultipliesItself) {
  write("rows.txt", "0 0 0 0");
  for (const std::string text :
       {".rept 4000000\ns_nop 0\n.endr", ".REPT 3000\n.rept 3000\nv_nop\n.endr\n.endr", "big: .fill 1000000000, 4, 0",
        ".space 0x7fffffffffff", ".org 0x40000000", ".rept 1<<30\ns_nop 0\n.endr", ".fill (1000 * 1000 << 3), 4"}) {
    write("body.s", "s_nop 0\n" + text);
    expect_capped_refusal("lockstep rows body.s rows.txt", "body.s: line 2: the code passes the limit of 4000000");
  }
}

TEST_F(Limits, SmallCountsWithLargeParts) {
  write("rows.txt", "0 0 0 0");
  for (const std::string count : {"1<<30>>29", "(1<<30)*0", "1<<30 & 3", "(1<<30) - (1<<30)", "1<<32<<32"}) {
    write("body.s", ".rept " + count + "\ns_nop 0\n.endr\nv_mov_b32 v10, 1");
    EXPECT_EQ(shell("lockstep rows body.s rows.txt").status, 0) << count;
  }
}

TEST_F(Limits, CountsInACase) {
  const std::string code = "[[input]]\n[code]\nwords = \"bf810000";
  const std::string region = program_ + "[[region]]\nname = \"a\"\naddress = 0\nsize = ";
  expect_refused_file("a.toml", program_ + code + "*250000000\"", "line 5: `code.words`");
  expect_refused_file("a.toml", program_ + code + "*4000001\"", "past the limit of 4000000 words");
  expect_refused_file("a.toml", region + "1073741828\n" + code + "\"", "line 6: `region.size`");
  expect_refused_file("a.toml",
                      region +
                          "4\n[[input]]\n[[input.memory]]\nregion = \"a\"\nwords = \"0x0*200000000 0x1*200000000\"\n" +
                          code + "\"",
                      "past the limit of 1 GiB");
  expect_refused_file("a.toml", "format = 1\nkind = \"module\"\n[[input]]\n[module]\nwords = \"0x0*64000001\"",
                      "past the limit of 64000000 words");
}

TEST_F(Limits, Ids) {
  expect_refused_file("a.spvasm", "OpCapability Shader\nOpMemoryModel Logical GLSL450\n%4000000000 = OpTypeVoid\n",
                      "the limit is 64000000");
  ASSERT_TRUE(write_file(path("a.spv"), to_bytes(Words{0x07230203, 0x10300, 0, 64'000'001, 0, 0x20011, 1})));
  expect_capped_refusal("lockstep equiv a.spv a.spv", "a.spv: word 3: the id bound is 64000001");
}

TEST_F(Limits, DeepToml) {
  for (const std::string& text :
       {"a = " + repeated("[", 100000), "a = " + repeated("{a = ", 100000), "[" + repeated("a.", 100000) + "a]"}) {
    expect_refused_file("a.toml", program_ + text, "a.toml: line 3: ");
  }
  expect_refused_file("a.toml",
                      program_ + "a = " + repeated("[{" + repeated("a.", 1900) + "a = [\n", 80) + repeated("]}]", 80),
                      "a.toml: line 4: keys nest");
}

}  // namespace
}  // namespace lockstep::cli
