#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "corpora/piglit/opencl_value.hpp"

// The [config] and [test] sections of piglit's OpenCL program tests.
namespace lockstep::piglit {

struct OpenClArgument {
  std::uint32_t index = 0;
  ValueType type;
  bool is_buffer = false;
  std::uint64_t bytes = 0;
  Bytes contents;  // empty for NULL, which allocates local memory
  Tolerance tolerance;
};

using Extent = std::array<std::uint64_t, 3>;

struct OpenClTest {
  std::string name;
  std::string kernel;
  std::uint16_t dimensions = 1;
  Extent global_size{1, 1, 1};
  std::optional<Extent> local_size;
  Extent global_offset{};
  bool expect_failure = false;
  bool uses_images = false;
  std::vector<OpenClArgument> inputs;
  std::vector<OpenClArgument> outputs;
};

struct OpenClScript {
  std::string source_file;  // relative to the script; empty if the script is a comment in its own source
  std::vector<std::string> build_options;
  bool expect_build_failure = false;
  std::vector<OpenClTest> tests;
};

// Reads a .program_test file, or the "/*! ... !*/" comment of a .cl file.
Result<OpenClScript> parse_opencl_script(std::string_view text);

// Also works on a script that cannot be parsed.
std::size_t count_opencl_tests(std::string_view text);

}  // namespace lockstep::piglit
