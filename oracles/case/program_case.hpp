#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "recompiler/shader.hpp"

namespace lockstep {

// The contents of guest memory, indexed as Shader::regions is.
using Memory = std::vector<Bytes>;

// What a region starts with: the literal words first, and after them seeded words or the fill.
struct Contents {
  Words words;
  std::optional<std::uint64_t> seed;
  std::uint32_t fill = 0;

  bool operator==(const Contents&) const = default;
};

// Words that memory must end with, on a word that comes from outside the lab. They override the interpreter's marks.
struct Expectation {
  std::size_t region = 0;
  std::uint64_t offset = 0;  // in bytes
  Words words;
  std::uint32_t ulps = 0;  // read as f32, a word may be this far from the expected one
  bool any_nan = false;    // an expected f32 NaN accepts every f32 NaN

  bool operator==(const Expectation&) const = default;
};

struct InputSet {
  std::vector<Contents> contents;  // one for each region
  std::vector<Expectation> expected;

  bool operator==(const InputSet&) const = default;
};

// How a stored finding was found, so that it can be replayed the same way.
struct FindingNote {
  std::string check;
  std::string signature;
  std::string subject;
  std::string target;
  std::optional<std::uint64_t> failing_allocation;

  bool operator==(const FindingNote&) const = default;
};

// A shader and the inputs to run it on. One compile serves all of them.
struct ProgramCase {
  std::string name;
  std::string description;
  Shader shader;
  std::vector<InputSet> inputs;
  std::optional<FindingNote> finding;
  bool is_private = false;  // derived from a user's files, so its code stays out of reports

  bool operator==(const ProgramCase&) const = default;
};

Bytes initial_bytes(const Contents& contents, std::uint64_t size);
Memory initial_memory(const Shader& shader, const InputSet& input);

}  // namespace lockstep
