#include "fuzz/mutators/listing.hpp"

#include <algorithm>
#include <utility>

#include "recompiler/rdna/codec.hpp"

namespace lockstep::fuzz {
namespace {

bool branches(const rdna::Instruction& instruction) {
  return (rdna::info(instruction.opcode).effects & rdna::Branches) != 0;
}

// With one more for the end.
std::vector<std::int64_t> starts_of(const std::vector<Line>& lines) {
  std::vector<std::int64_t> starts{0};
  for (const Line& line : lines) starts.push_back(starts.back() + std::ssize(line.words));
  return starts;
}

}  // namespace

Listing::Listing(std::span<const std::uint32_t> code) {
  for (std::size_t index = 0; index < code.size(); index += lines_.back().words.size()) {
    const Result<rdna::Instruction> instruction = rdna::decode(code, index);
    const auto words = code.subspan(index, instruction ? instruction->words : 1);
    lines_.push_back({{words.begin(), words.end()}, instruction ? std::optional{*instruction} : std::nullopt});
  }
  const std::vector<std::int64_t> starts = starts_of(lines_);
  for (std::size_t index = 0; index < size(); ++index) {
    Line& line = lines_[index];
    if (!line.instruction || !branches(*line.instruction)) continue;
    const std::int64_t word = starts[index + 1] + static_cast<std::int16_t>(line.instruction->simm16);
    const auto found = std::lower_bound(starts.begin(), starts.end() - 1, word);
    if (found != starts.end() - 1 && *found == word) line.target = found - starts.begin();
  }
}

bool Listing::replace(std::size_t index, const rdna::Instruction& instruction) {
  Line& line = lines_[index];
  Words words;
  if (!rdna::encode(instruction, words) || words == line.words) return false;
  line.instruction = *rdna::decode(words, 0);
  line.words = std::move(words);
  if (!branches(instruction)) line.target.reset();
  return true;
}

void Listing::insert(std::size_t at, const Listing& donor, std::size_t first, std::size_t count) {
  const auto taken = std::span{donor.lines_}.subspan(first, count);
  std::vector<Line> run(taken.begin(), taken.end());
  for (Line& line : run) {
    if (line.target) line.target = at + std::min(*line.target - first, count);
  }
  for (Line& line : lines_) {
    if (line.target && *line.target > at) *line.target += count;
  }
  lines_.insert(lines_.begin() + static_cast<std::ptrdiff_t>(at), run.begin(), run.end());
}

void Listing::erase(std::size_t first, std::size_t count) {
  const auto start = lines_.begin() + static_cast<std::ptrdiff_t>(first);
  lines_.erase(start, start + static_cast<std::ptrdiff_t>(count));
  for (Line& line : lines_) {
    if (line.target && *line.target > first) *line.target -= std::min(count, *line.target - first);
  }
}

Words Listing::code() const {
  const std::vector<std::int64_t> starts = starts_of(lines_);
  Words code;
  for (std::size_t index = 0; index < size(); ++index) {
    const Line& line = lines_[index];
    code.insert(code.end(), line.words.begin(), line.words.end());
    if (!line.target) continue;
    const std::int64_t offset = starts[*line.target] - starts[index + 1];
    if (std::in_range<std::int16_t>(offset))
      code.back() = (code.back() & 0xffff0000) | static_cast<std::uint16_t>(offset);
  }
  return code;
}

}  // namespace lockstep::fuzz
