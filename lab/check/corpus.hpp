#pragma once

#include <vector>

#include "oracles/case/program_case.hpp"

namespace lockstep::lab {

// The programs of the built-in corpus, in the order of their files. A process assembles them once: it takes a second.
const Result<std::vector<ProgramCase>>& corpus_programs();

}  // namespace lockstep::lab
