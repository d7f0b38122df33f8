#pragma once

#include "oracles/machine/run/registers.hpp"

// The steps across the active lanes of each subgroup of `width` lanes.
namespace lockstep::machine {

void run_first_lane(const Step& step, Registers& registers, std::uint32_t width);
void run_ballot(const Step& step, Registers& registers, std::uint32_t width);
void run_shuffle(const Step& step, Registers& registers, std::uint32_t width);
void run_scan(const Step& step, Registers& registers);

// One application of a two-operand kernel.
std::uint64_t combine(const Step& step, std::uint64_t left, std::uint64_t right);

}  // namespace lockstep::machine
