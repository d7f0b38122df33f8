#pragma once

#include "recompiler/cfg/block_reader.hpp"

namespace lockstep::cfg {

// The graph of code that has calls or computed jumps. The reader has explored the entry.
Result<CodeGraph> follow_calls(const Shader& shader, BlockReader& reader);

}  // namespace lockstep::cfg
