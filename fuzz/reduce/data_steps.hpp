#pragma once

#include "fuzz/reduce/program_trials.hpp"

// The steps that leave the body as it is.
namespace lockstep::fuzz::shrink {

void shrink_input_sets(ProgramTrials& search);
void shrink_groups(ProgramTrials& search);
void shrink_threads(ProgramTrials& search);
// The wave size, the float mode, LDS, scratch and the registers that a launch sets.
void shrink_launch(ProgramTrials& search);
void shrink_regions(ProgramTrials& search);

// These need a frame.
void shrink_outputs(ProgramTrials& search);
void shrink_inputs(ProgramTrials& search);
void shrink_values(ProgramTrials& search);

}  // namespace lockstep::fuzz::shrink
