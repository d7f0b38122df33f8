#pragma once

#include <span>

#include "fuzz/probing/questioner.hpp"
#include "fuzz/programs/repertoire.hpp"

namespace lockstep::fuzz {

// Adds those of the opcodes that the subject does not take to `learned.refused`, and the forms that it does not take on
// the others to `learned.refused_forms`. The probes have the frame of `learned`.
void probe_opcodes(std::span<const rdna::Opcode> opcodes, Questioner& questioner, Repertoire& learned);

// Sets `learned.most_memory_instructions`, if the subject has a limit that a generated program could reach.
void probe_memory_limit(Questioner& questioner, Repertoire& learned);

}  // namespace lockstep::fuzz
