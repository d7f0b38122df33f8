#pragma once

#include "fuzz/programs/draft.hpp"
#include "oracles/case/program_case.hpp"

// What every generated program has around its body: regions, a prologue that defines each data register and slot, and
// the stores.
namespace lockstep::fuzz {

// It lacks code and inputs. The regions are the input, the output, and then work and scratch if the plan has them.
ProgramCase empty_case(const Plan& plan);

// One word in `edge_odds` is an edge value. The words come from a seed, so that they do not use up a fuzzer's bytes.
InputSet make_input_set(std::uint64_t seed, const Plan& plan, std::uint32_t edge_odds);

void add_prologue(Draft& draft);

// LDS and scratch are gone when the program ends.
void checksum_slots(Draft& draft);

// Stores registers to each thread's own output, from word `at`.
void add_stores(Draft& draft, rdna::Operand first, unsigned at, unsigned words);

}  // namespace lockstep::fuzz
