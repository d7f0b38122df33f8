#include "oracles/checks/difference.hpp"

#include <bit>
#include <cstdlib>

namespace lockstep {
namespace {

bool is_nan(std::uint32_t bits) { return (bits & 0x7fffffff) > 0x7f800000; }

// Neighbouring floats get neighbouring numbers.
std::int64_t float_rank(std::uint32_t bits) {
  const std::int64_t magnitude = bits & 0x7fffffff;
  return bits >> 31 != 0 ? -magnitude : magnitude;
}

bool satisfies(const Expectation& expectation, std::uint32_t expected, std::uint32_t actual) {
  if (expected == actual) return true;
  if (is_nan(expected) || is_nan(actual)) return expectation.any_nan && is_nan(expected) && is_nan(actual);
  return expectation.ulps != 0 && std::abs(float_rank(expected) - float_rank(actual)) <= expectation.ulps;
}

void note_wrong(Comparison& comparison, const WordDifference& difference) {
  if (comparison.wrong_words++ == 0) comparison.wrong = difference;
}

// Returns which words of the region are expected; empty if none is.
std::vector<bool> compare_expected(const InputSet& input, std::size_t region, const Bytes& actual, Comparison& result) {
  std::vector<bool> covered;
  for (const Expectation& expectation : input.expected) {
    if (expectation.region != region) continue;
    covered.resize(actual.size() / 4);
    for (std::size_t i = 0; i < expectation.words.size(); ++i) {
      const std::uint64_t offset = expectation.offset + 4 * i;
      const auto word = load<std::uint32_t>(actual, offset);
      covered[offset / 4] = true;
      if (!satisfies(expectation, expectation.words[i], word)) {
        note_wrong(result, {region, offset, expectation.words[i], word});
      }
    }
  }
  return covered;
}

std::string hex_and_float(std::uint32_t bits) {
  if (!is_nan(bits)) return fmt::format("0x{:08x}  {}", bits, std::bit_cast<float>(bits));
  return fmt::format("0x{:08x}  {}nan ({})", bits, bits >> 31 != 0 ? "-" : "",
                     (bits & 0x400000) != 0 ? "quiet" : "signalling");
}

std::string describe_writer(const Launch& launch, const std::optional<interp::Writer>& writer) {
  if (!writer) return "none: the program should leave this word as it was";
  return fmt::format("{} of wave {} in group {} (thread {}), by the store at offset 0x{:x}", writer->lane, writer->wave,
                     writer->group, writer->wave * launch.wave_size + writer->lane, 4 * writer->instruction);
}

}  // namespace

Comparison compare_memory(const std::vector<Region>& regions, const InputSet& input, const interp::Outcome& truth,
                          const Memory& actual) {
  Comparison result;
  for (std::size_t region = 0; region < actual.size(); ++region) {
    if (regions[region].scratch) continue;
    const std::vector<bool> covered = compare_expected(input, region, actual[region], result);
    if (truth.memory[region] == actual[region]) continue;
    for (std::uint64_t offset = 0; offset < actual[region].size(); offset += 4) {
      const WordDifference word{region, offset, load<std::uint32_t>(truth.memory[region], offset),
                                load<std::uint32_t>(actual[region], offset)};
      if (word.expected == word.actual || (!covered.empty() && covered[offset / 4])) continue;
      if (((word.expected ^ word.actual) & ~truth.open[region][offset / 4]) != 0) {
        note_wrong(result, word);
      } else if (!result.open) {
        result.open = word;
      }
    }
  }
  return result;
}

std::string describe(const ProgramCase& program, interp::Options options, std::size_t input,
                     const Comparison& comparison) {
  const WordDifference& word = comparison.wrong.value();
  const Shader& shader = program.shader;
  const Region& region = shader.regions[word.region];
  options.watch = region.address + word.offset;
  const interp::Outcome watched = interp::run(shader, initial_memory(shader, program.inputs[input]), options);
  return fmt::format(
      "input     set {} of {}, with {} wrong word{}\n"
      "lane      {}\n"
      "location  {} + 0x{:x} (address 0x{:x})\n"
      "expected  {}\n"
      "actual    {}",
      input + 1, program.inputs.size(), comparison.wrong_words, comparison.wrong_words == 1 ? "" : "s",
      describe_writer(shader.launch, watched.watched_writer), region.name, word.offset, region.address + word.offset,
      hex_and_float(word.expected), hex_and_float(word.actual));
}

}  // namespace lockstep
