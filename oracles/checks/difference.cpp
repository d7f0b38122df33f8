#include "oracles/checks/difference.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "oracles/interpreter/lenient_run.hpp"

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

// Sorts the words that differ in one input set.
class Comparer {
 public:
  Comparer(const std::vector<Region>& regions, const interp::Outcome& truth, const Memory& actual,
           const interp::LenientRun* lenient)
      : regions_(regions), truth_(truth), actual_(actual), lenient_(lenient) {}

  Comparison run(const InputSet& input) && {
    for (std::size_t region = 0; region < actual_.size(); ++region) {
      if (regions_[region].scratch) continue;
      const std::vector<bool> covered = compare_expected(input, region);
      if (truth_.memory[region] != actual_[region]) compare_rest(region, covered);
    }
    return std::move(result_);
  }

 private:
  [[nodiscard]] WordDifference word_at(std::size_t region, std::uint64_t offset) const {
    return {region, offset, load<std::uint32_t>(truth_.memory[region], offset),
            load<std::uint32_t>(actual_[region], offset)};
  }
  [[nodiscard]] std::uint32_t open_changes(const WordDifference& word) const {
    return (word.expected ^ word.actual) & truth_.open[word.region][word.offset / 4];
  }

  // Returns which words of the region are expected; empty if none is.
  std::vector<bool> compare_expected(const InputSet& input, std::size_t region) {
    std::vector<bool> covered;
    for (const Expectation& expectation : input.expected) {
      if (expectation.region != region) continue;
      covered.resize(actual_[region].size() / 4);
      for (std::size_t i = 0; i < expectation.words.size(); ++i) {
        const WordDifference word = word_at(region, expectation.offset + 4 * i);
        covered[word.offset / 4] = true;
        if (satisfies(expectation, expectation.words[i], word.actual)) continue;
        // Deviations start from the interpreter's value, so they cannot excuse a word that it does not give.
        const bool excusable = satisfies(expectation, expectation.words[i], word.expected) && open_changes(word) == 0;
        if (!excusable || !excuse(word)) note_wrong({region, word.offset, expectation.words[i], word.actual});
      }
    }
    return covered;
  }

  void compare_rest(std::size_t region, const std::vector<bool>& covered) {
    for (std::uint64_t offset = 0; offset < actual_[region].size(); offset += 4) {
      const WordDifference word = word_at(region, offset);
      if (word.expected == word.actual || (!covered.empty() && covered[offset / 4])) continue;
      if (open_changes(word) != (word.expected ^ word.actual) && !excuse(word)) {
        note_wrong(word);
      } else if (open_changes(word) != 0 && !result_.open) {
        result_.open = word;
      }
    }
  }

  bool excuse(const WordDifference& word) {
    if (lenient_ == nullptr) return false;
    // A truth from hardware has made choices of its own.
    const interp::Standing standing =
        std::max(lenient_->standing(word.region, word.offset, actual_[word.region]),
                 lenient_->standing(word.region, word.offset, truth_.memory[word.region]));
    if (standing == interp::Standing::Allowed) result_.deviates = true;
    if (standing == interp::Standing::Unknown && result_.unexplained.empty()) {
      result_.unexplained = fmt::format("{} + 0x{:x} differs, but is computed from results that may deviate",
                                        regions_[word.region].name, word.offset);
    }
    return standing != interp::Standing::Wrong;
  }

  void note_wrong(const WordDifference& difference) {
    if (result_.wrong_words++ == 0) result_.wrong = difference;
  }

  const std::vector<Region>& regions_;
  const interp::Outcome& truth_;
  const Memory& actual_;
  const interp::LenientRun* lenient_;
  Comparison result_;
};

interp::LenientRun run_leniently(const ProgramCase& program, const Truth& truth, std::size_t input) {
  return {program.shader, initial_memory(program.shader, program.inputs[input]), truth.options, truth.deviations};
}

// The plain run finished, so this is the deviations' doing.
std::string why_unfinished(const interp::Outcome& lenient) {
  if (lenient.ending == interp::Ending::OutOfFuel) return "following its deviations needs more --fuel";
  return "a deviation may change the course of the program, at " + lenient.reason.substr(0, lenient.reason.find(": "));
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
  return Comparer(regions, truth, actual, nullptr).run(input);
}

Comparison compare_result(const ProgramCase& program, const Truth& truth, std::size_t input, const Memory& actual) {
  const std::vector<Region>& regions = program.shader.regions;
  Comparison exact = compare_memory(regions, program.inputs[input], truth.outcomes[input], actual);
  if (!exact.wrong || truth.deviations.empty()) return exact;
  const interp::LenientRun lenient = run_leniently(program, truth, input);
  if (lenient.outcome.ending != interp::Ending::Finished) {
    return {.unexplained = "memory differs, but " + why_unfinished(lenient.outcome)};
  }
  return Comparer(regions, truth.outcomes[input], actual, &lenient).run(program.inputs[input]);
}

std::optional<std::string> steered_by_deviation(const ProgramCase& program, const Truth& truth) {
  for (std::size_t input = 0; input < program.inputs.size() && !truth.deviations.empty(); ++input) {
    if (truth.outcomes[input].ending != interp::Ending::Finished) continue;
    const interp::LenientRun lenient = run_leniently(program, truth, input);
    if (lenient.outcome.ending != interp::Ending::Finished) return why_unfinished(lenient.outcome);
  }
  return std::nullopt;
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
