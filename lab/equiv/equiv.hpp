#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "recompiler/support/result.hpp"

namespace lockstep::equiv {

// Which differences between two float values do not count. By default every bit counts.
struct FloatTolerance {
  bool nan_payloads = false;
  bool zero_signs = false;
  std::uint32_t ulps = 0;
  bool integer_words = false;  // 32-bit integers count as floats too, for modules that store floats as their bits
};

// Reads "exact", or a list such as "nan,zero,ulp=4,words".
Result<FloatTolerance> parse_float_tolerance(std::string_view text);
std::string to_string(const FloatTolerance& tolerance);

struct Options {
  std::uint64_t seed = 1;
  FloatTolerance floats;
  // Scales the limits on inputs and on executed instructions. Work is counted, never timed, so a seed fixes the
  // verdict.
  std::uint32_t effort = 1;
  std::uint32_t subgroup_size = 32;
};

enum class Verdict : std::uint8_t { Equivalent, Different, Undecided };

std::string_view name_of(Verdict verdict);

// Blocks of both modules together that ran in an input whose effects were compared.
struct Coverage {
  std::uint64_t blocks = 0;
  std::uint64_t blocks_run = 0;
  std::uint64_t differing_blocks = 0;
  std::uint64_t differing_blocks_run = 0;
};

struct Report {
  Verdict verdict = Verdict::Undecided;
  bool is_by_testing = false;  // false when the modules' text alone gave the verdict
  // One line, without the verdict's name. It holds no names, constants or values from the modules, so it can be posted.
  std::string summary;
  // Private: the first differing value, or what stood in the way. It may take several lines, or be empty.
  std::string detail;
  std::uint64_t inputs = 0;  // whose effects were compared
  Coverage coverage;
  // Private: the text of a file for `lockstep equiv --replay`, when running the modules showed a difference.
  std::optional<std::string> input_file;
};

// Words are in the host's byte order. A module that is malformed, or that the machine cannot run, is `Undecided`.
Report compare_modules(std::span<const std::uint32_t> a, std::span<const std::uint32_t> b, const Options& options);

// Runs the one input of a Report::input_file. Fails only if that text is not such a file, or does not fit the modules.
Result<Report> replay_input(std::span<const std::uint32_t> a, std::span<const std::uint32_t> b,
                            std::string_view input_file, const Options& options);

}  // namespace lockstep::equiv
