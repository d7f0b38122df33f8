#pragma once

#include <functional>
#include <span>

#include "lab/compare/input_result.hpp"
#include "recompiler/support/bytes.hpp"

namespace lockstep::compare {

using CompareModules =
    std::function<equiv::Report(std::span<const std::uint32_t>, std::span<const std::uint32_t>, const equiv::Options&)>;

// Judges two outputs whose bytes differ: validity, interface and opcode counts, and then behaviour. An empty output
// stands for none, and the other is then only validated. The work is done in a child process, so a crash or a runaway
// gives Undecided, with what was found until then.
Result<Judgement> examine(const Bytes& base_output, const Bytes& head_output, const Options& options,
                          const CompareModules& compare_modules = equiv::compare_modules);

}  // namespace lockstep::compare
