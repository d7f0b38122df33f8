// Text from a user's keyboard or from a tool's output. Nothing is run.
#include <algorithm>

#include "fuzz/entries/parsers.hpp"
#include "gpu_exec/process/command_line.hpp"
#include "lab/campaign/identity.hpp"
#include "lab/compare/profile.hpp"
#include "lab/entries/entries.hpp"
#include "lab/equiv/equiv.hpp"
#include "lab/quantities.hpp"
#include "lab/report/text.hpp"
#include "oracles/subjects/replay_tool.hpp"
#include "recompiler/support/text.hpp"

namespace lockstep::lab {
namespace {

using fuzz::EntryResult;
using fuzz::round_trip;

template <class T>
Result<T> or_refusal(std::optional<T> value) {
  return value ? Result<T>{*value} : bad_input("it is no such value");
}

EntryResult as_option_value(std::string_view word) {
  return fuzz::together({
      round_trip(word, parse_shard, [](const Shard& shard) { return fmt::format("{}/{}", shard.index, shard.count); }),
      round_trip(word, equiv::parse_float_tolerance, [](const auto& floats) { return to_string(floats); }),
      round_trip(
          word, [](std::string_view text) { return or_refusal(parse_number(text)); },
          [](std::uint64_t number) { return fmt::format("{:#x}", number); }),
      round_trip(
          word, [](std::string_view text) { return or_refusal(parse_duration(std::string{text})); },
          [](std::chrono::milliseconds time) { return fmt::format("{}ms", time.count()); }),
      fuzz::read_or_refused(or_refusal(parse_size(word))),
  });
}

EntryResult as_command(std::string_view text) {
  const Result<process::CommandLine> line = process::split_command_line(text);
  if (!line) return fuzz::refused(line.error());
  const Result<process::CommandLine> again = process::split_command_line(to_string(*line));
  if (!again || *again != *line) return {Verdict::mismatch("round-trip", "the command is printed as another")};
  if (process::substitute(*line, {{"{in}", "{in}"}}) != *line) {
    return {Verdict::mismatch("round-trip", "a placeholder that stands for itself has changed the command")};
  }
  return {Verdict::agree()};
}

EntryResult as_tool_output(std::string_view text) {
  replay_tool::failed_phase(text);
  replay_tool::unknown_flag({.arguments = {"tool", "--flag"}}, text);
  compare::names_function("run", text);
  const auto is_control = [](unsigned char letter) { return letter < ' ' || letter == 0x7f; };
  if (std::ranges::any_of(report::public_line(text), is_control)) {
    return {Verdict::mismatch("unprintable", "a line that is fit to publish has a control character")};
  }
  return {Verdict::unsupported("any text is a tool's output")};
}

}  // namespace

EntryResult command_line_entry(fuzz::Input bytes) {
  const std::string_view text = fuzz::as_text(bytes);
  return fuzz::together({as_command(text), as_option_value(first_line(text)), as_tool_output(text)});
}

}  // namespace lockstep::lab
