#pragma once

#include <cstdint>
#include <optional>
#include <set>

#include "recompiler/rdna/opcode.hpp"

namespace lockstep::fuzz {

// What generated programs may use, for a subject that accepts less than everything.
struct Repertoire {
  // These are never drawn. Plain 32-bit moves, logic, sums, compares, branches, loads and stores hold a program
  // together, and occur regardless.
  std::set<rdna::Opcode> refused;
  std::optional<std::uint32_t> wave_size;
  std::uint32_t most_threads = 1024;  // in a group; one wave is always allowed
  bool partial_waves = true;
  bool several_groups = true;
  bool float_modes = true;
  bool modifiers = true;
  bool sdwa = true;
  bool dpp = true;
  bool masks_as_data = true;
  bool misaligned = true;
  bool irreducible_flow = true;
  bool far_branches = true;
  bool several_ends = true;

  [[nodiscard]] bool has(rdna::Opcode opcode) const { return !refused.contains(opcode); }
};

}  // namespace lockstep::fuzz
