#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "fuzz/probing/questioner.hpp"
#include "fuzz/programs/repertoire.hpp"

namespace lockstep::fuzz {

// The default is what our own recompiler gets: everything, with nothing asked.
struct Learned {
  Repertoire repertoire;
  std::set<rdna::Opcode> left_out;         // by the user; they are among the refused, and nothing brings them back
  bool has_frame = true;                   // if not, the subject took no probe, and the repertoire has all the rest
  std::vector<bool Repertoire::*> partly;  // features that are off, though some of their probes were accepted
  std::string first_refusal;
  bool gave_up = false;  // the subject hung too often, and what was not asked counts as accepted
  std::uint64_t questions = 0;
  std::uint32_t programs_asked = 0;  // whole generated programs, once all was learned
  std::uint32_t programs_accepted = 0;
  std::vector<FailedProbe> failures;
};

// The probes follow from the answers alone, not from a seed, so one subject always gives one repertoire.
Learned learn_repertoire(const Ask& ask, const std::set<rdna::Opcode>& left_out = {});

// Probes are few and acceptance depends on context, so one case in this many goes beyond what was learned.
inline constexpr std::uint32_t beyond_period = 16;

// The repertoire of one case. Beyond what was learned, it has one more feature, or all forms, or all opcodes.
// Twice as many cases have a feature that is partly accepted.
Repertoire repertoire_for_case(const Learned& learned, std::uint64_t seed, std::uint64_t index);

}  // namespace lockstep::fuzz
