#pragma once

#include <functional>
#include <vector>

#include "fuzz/reduce/registers.hpp"
#include "fuzz/reduce/trials.hpp"

// The steps that need nothing but code. Each returns whether it changed something.
namespace lockstep::fuzz::shrink {

struct CodeSteps {
  const Trials& trials;
  const Listing& code;
  std::function<bool(Listing)> offer;  // if the failure stays, `code` becomes this

  [[nodiscard]] bool remove_lines() const;
  // Makes branches unconditional, and padding short.
  [[nodiscard]] bool simplify_flow() const;
  [[nodiscard]] bool remove_modifiers() const;
  // Reads a lane mask with a select where it was copied as a number, which a subject may get wrong by itself.
  [[nodiscard]] bool select_on_masks() const;
  // Where one of a few plain opcodes fails as well, the opcode was not the point. This keeps signatures together.
  [[nodiscard]] bool use_plain_opcodes() const;

  [[nodiscard]] bool replace(std::size_t line, const rdna::Instruction& instruction) const;
};

bool is_plain(rdna::Opcode opcode);

// An instruction with the modifiers of one source done beforehand, by moves into the pair of VGPRs at `temp`.
struct SplitSource {
  Listing moves;
  Line rest;
};
std::optional<SplitSource> split_source(const rdna::Instruction& instruction, unsigned source, Operand temp);

}  // namespace lockstep::fuzz::shrink
