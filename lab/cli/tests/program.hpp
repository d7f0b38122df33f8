#pragma once

#include <array>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <string>

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/wait.h>

#include "lab/inputs.hpp"
#include "recompiler/support/files.hpp"

namespace lockstep::cli {

struct Finished {
  int status = -1;
  std::string out;
  std::string err;
};

// Runs the real programs, through a shell, in a folder of the test's own.
class ProgramTest : public testing::Test {
 protected:
  void SetUp() override {
    folder_ = (std::filesystem::temp_directory_path() / "lockstep-test-XXXXXX").string();
    ASSERT_NE(mkdtemp(folder_.data()), nullptr);
  }
  void TearDown() override { std::filesystem::remove_all(folder_); }

  [[nodiscard]] std::string path(const std::string& name) const { return folder_ + "/" + name; }
  void write(const std::string& name, std::string_view text) const { ASSERT_TRUE(write_text_file(path(name), text)); }
  [[nodiscard]] std::string read(const std::string& name) const {
    const auto bytes = read_file(path(name));
    return bytes ? std::string(bytes->begin(), bytes->end()) : bytes.error().message;
  }

  // The programs are on the PATH, and $SOURCE is the root of the source tree.
  [[nodiscard]] Finished shell(const std::string& command) const {
    const auto programs = std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path() / "bin";
    const std::string line = fmt::format("SOURCE=$PWD; PATH={}:$PATH; cd {} && ({}\n) >.stdout 2>.stderr",
                                         lab::shell_quoted(programs.string()), lab::shell_quoted(folder_), command);
    const int status = std::system(line.c_str());
    return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, read(".stdout"), read(".stderr")};
  }

  void expect_refusal(const std::string& command, int status, const std::string& words) const {
    const Finished run = shell(command);
    EXPECT_EQ(run.status, status) << command << "\n" << run.out << run.err;
    EXPECT_THAT(run.out + run.err, testing::HasSubstr(words)) << command;
  }

 private:
  std::string folder_;
};

}  // namespace lockstep::cli
