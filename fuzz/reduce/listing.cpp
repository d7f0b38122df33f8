#include "fuzz/reduce/listing.hpp"

#include <algorithm>

#include "fuzz/reduce/trials.hpp"
#include "recompiler/rdna/codec.hpp"

namespace lockstep::fuzz::shrink {
namespace {

using enum rdna::Opcode;

constexpr std::size_t shortest_padding = 16;

bool adds_to_program_counter(const Listing& listing, std::size_t at) {
  if (at == 0 || !listing[at - 1].is(s_getpc_b64) || !listing[at].is(s_add_u32)) return false;
  const auto& sources = listing[at].instruction->src;
  const auto is_source = [&](rdna::Operand operand) { return sources[0] == operand || sources[1] == operand; };
  return is_source(rdna::operand::literal) && is_source(listing[at - 1].instruction->dst);
}

// With one more for the end.
std::vector<std::int64_t> starts_of(const Listing& listing) {
  std::vector<std::int64_t> starts{0};
  for (const Line& line : listing) {
    starts.push_back(starts.back() + static_cast<std::int64_t>(line.words.size() * line.repeats));
  }
  return starts;
}

void find_targets(Listing& listing) {
  const std::vector<std::int64_t> starts = starts_of(listing);
  const auto line_at = [&](std::int64_t word) -> std::optional<std::size_t> {
    const auto found = std::ranges::lower_bound(starts, word);
    if (found == starts.end() || *found != word) return std::nullopt;
    return found - starts.begin();
  };
  for (std::size_t at = 0; at < listing.size(); ++at) {
    Line& line = listing[at];
    if (line.branches()) line.target = line_at(starts[at + 1] + static_cast<std::int16_t>(line.instruction->simm16));
    if (!adds_to_program_counter(listing, at)) continue;
    const std::int64_t byte = 4 * starts[at] + static_cast<std::int32_t>(line.instruction->literal);
    if (byte % 4 == 0 && byte / 4 != starts.back()) line.target = line_at(byte / 4);
    if (!line.target) line.outside = byte;
  }
}

Listing with_padding_joined(Listing listing) {
  std::vector<bool> is_target(listing.size() + 1);
  for (const Line& line : listing) {
    if (line.target) is_target[*line.target] = true;
  }
  Listing joined;
  std::vector<std::size_t> places(listing.size() + 1);
  for (std::size_t first = 0; first < listing.size();) {
    std::size_t end = first + 1;
    while (end < listing.size() && !is_target[end] && listing[end].words == listing[first].words) ++end;
    const bool padding = end - first >= shortest_padding && !listing[first].branches();
    for (std::size_t at = first; at < (padding ? first + 1 : end); ++at) {
      places[at] = joined.size();
      joined.push_back(std::move(listing[at]));
    }
    if (padding) joined.back().repeats = end - first;
    first = end;
  }
  places.back() = joined.size();
  for (Line& line : joined) {
    if (line.target) line.target = places[*line.target];
  }
  return joined;
}

}  // namespace

bool Line::branches() const { return instruction && (rdna::info(instruction->opcode).effects & rdna::Branches) != 0; }

Listing list_code(const Words& code) {
  Listing listing;
  for (std::size_t at = 0; at < code.size(); at += listing.back().words.size()) {
    Line& line = listing.emplace_back();
    if (const auto decoded = rdna::decode(code, at)) line.instruction = *decoded;
    const auto words = std::span{code}.subspan(at, line.instruction ? line.instruction->words : 1);
    line.words.assign(words.begin(), words.end());
  }
  find_targets(listing);
  return with_padding_joined(std::move(listing));
}

std::optional<Line> line_of(rdna::Instruction instruction) {
  Line line;
  if (!rdna::encode(instruction, line.words)) {
    instruction.encoding = rdna::Format::Vop3;
    if (!rdna::encode(instruction, line.words)) return std::nullopt;
  }
  line.instruction = *rdna::decode(line.words, 0);
  return line;
}

std::optional<Words> assemble(const Listing& listing, std::size_t start) {
  const std::vector<std::int64_t> starts = starts_of(listing);
  Words code;
  for (std::size_t at = 0; at < listing.size(); ++at) {
    const Line& line = listing[at];
    for (std::size_t i = 0; i < line.repeats; ++i) code.insert(code.end(), line.words.begin(), line.words.end());
    if (line.target && line.branches()) {
      const std::int64_t offset = starts[*line.target] - starts[at + 1];
      if (offset != static_cast<std::int16_t>(offset)) return std::nullopt;
      code.back() = (code.back() & 0xffff0000) | static_cast<std::uint16_t>(offset);
    } else if (line.target) {
      code.back() = static_cast<std::uint32_t>(4 * (starts[*line.target] - starts[at]));
    } else if (line.outside) {
      code.back() = static_cast<std::uint32_t>(*line.outside - 4 * (starts[at] + static_cast<std::int64_t>(start)));
    }
  }
  return code;
}

std::size_t word_offset(const Listing& listing, std::size_t line) {
  return static_cast<std::size_t>(starts_of(listing)[line]);
}

std::uint64_t count_instructions(const Listing& listing) {
  std::uint64_t count = 0;
  for (const Line& line : listing) count += line.repeats;
  return count;
}

Listing without(Listing listing, std::size_t first, std::size_t end) {
  erase_run(listing, first, end);
  for (Line& line : listing) {
    if (line.target && *line.target > first) line.target = std::max(*line.target, end) - (end - first);
  }
  return listing;
}

Listing only(const Listing& listing, std::size_t first, std::size_t end) {
  const auto run = std::span{listing}.subspan(first, end - first);
  Listing part(run.begin(), run.end());
  for (Line& line : part) {
    if (line.target) line.target = *line.target >= first && *line.target < end ? *line.target - first : part.size();
  }
  return part;
}

Listing with_lines(Listing listing, std::size_t at, const Listing& lines) {
  for (Line& line : listing) {
    if (line.target && *line.target > at) *line.target += lines.size();
  }
  listing.insert(listing.begin() + static_cast<std::ptrdiff_t>(at), lines.begin(), lines.end());
  return listing;
}

}  // namespace lockstep::fuzz::shrink
