#pragma once

#include "recompiler/options.hpp"
#include "recompiler/translate/wave.hpp"

namespace lockstep::translate {

// The formatted loads and stores of MUBUF and MTBUF.
void lower_formatted(Wave& wave, const rdna::Instruction& instruction, const CompileOptions& options);

}  // namespace lockstep::translate
