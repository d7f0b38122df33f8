#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "recompiler/rdna/instruction.hpp"
#include "recompiler/support/bytes.hpp"

namespace lockstep::fuzz {

// An instruction, or a word that is none.
struct Line {
  Words words;
  std::optional<rdna::Instruction> instruction;
  std::optional<std::size_t> target;  // the line that it branches to
};

// Code whose branches name lines, so that they still arrive after lines have come and gone.
class Listing {
 public:
  explicit Listing(std::span<const std::uint32_t> code);

  [[nodiscard]] std::size_t size() const { return lines_.size(); }
  [[nodiscard]] const Line& operator[](std::size_t index) const { return lines_[index]; }

  // False, with nothing changed, if the instruction cannot be encoded or is the same.
  bool replace(std::size_t index, const rdna::Instruction& instruction);
  void retarget(std::size_t index, std::size_t target) { lines_[index].target = target; }
  // Branches within the run stay within it, and the others go to the line after it, which must exist.
  void insert(std::size_t at, const Listing& donor, std::size_t first, std::size_t count);
  void erase(std::size_t first, std::size_t count);

  // A branch whose target is out of reach keeps the offset that it had.
  [[nodiscard]] Words code() const;

 private:
  std::vector<Line> lines_;
};

}  // namespace lockstep::fuzz
