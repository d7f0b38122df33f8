#pragma once

#include <string>

#include "lab/compare/input_result.hpp"
#include "lab/compare/input_set.hpp"

namespace lockstep::compare {

// What the tools, the validator and equiv said of an input. It may quote the shader.
std::string private_details(const InputResult& result);

// For an input that needs looking into, stores below `folder` what shows its verdict again, and notes that in `result`.
Status keep_files(const std::string& folder, const Options& options, const BySide<Side>& sides, const Input& input,
                  const BySide<Bytes>& modules, InputResult& result);

}  // namespace lockstep::compare
