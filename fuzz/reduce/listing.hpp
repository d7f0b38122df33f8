#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "recompiler/rdna/instruction.hpp"
#include "recompiler/support/bytes.hpp"

// Code in a form that can be edited: branches and addresses point at lines, and get their offsets back on assembly.
namespace lockstep::fuzz::shrink {

struct Line {
  Words words;
  std::optional<rdna::Instruction> instruction;  // none for data
  std::size_t repeats = 1;                       // padding is one line
  // Of a branch, or of the addition that follows s_getpc_b64. The size of the listing stands for its end.
  std::optional<std::size_t> target;
  std::optional<std::int64_t> outside;  // for such an addition that leaves the code: bytes from the code's start

  [[nodiscard]] bool is(rdna::Opcode opcode) const { return instruction && instruction->opcode == opcode; }
  [[nodiscard]] bool branches() const;
};

using Listing = std::vector<Line>;

Listing list_code(const Words& code);

// Nothing, if no encoding holds it. The one that it names is tried first, and then the long one.
std::optional<Line> line_of(rdna::Instruction instruction);

// Nothing, if a branch cannot reach. `start` is the word at which the listing will stand.
std::optional<Words> assemble(const Listing& listing, std::size_t start = 0);

std::size_t word_offset(const Listing& listing, std::size_t line);
std::uint64_t count_instructions(const Listing& listing);

// What pointed into the run then points behind it.
Listing without(Listing listing, std::size_t first, std::size_t end);
// What pointed out of the run then points at its end.
Listing only(const Listing& listing, std::size_t first, std::size_t end);
// What pointed at line `at` then points at the first new line.
Listing with_lines(Listing listing, std::size_t at, const Listing& lines);

}  // namespace lockstep::fuzz::shrink
