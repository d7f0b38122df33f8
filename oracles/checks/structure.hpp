#pragma once

#include <cstdint>
#include <span>

#include "oracles/verdict.hpp"
#include "recompiler/cfg/structure.hpp"
#include "recompiler/cfg/structure_by_splitting.hpp"

namespace lockstep {

// Whether a structured form of the graph nests properly and, for every sequence of branch decisions, runs the nodes
// that the graph does. Shares no logic with either structurizer.
Verdict check_structure(const cfg::Graph& graph, const cfg::Layout& layout);

// Also holds the depth to SPIR-V's limit, and the growth to its budget. `words` has the size of each node.
Verdict check_structure(const cfg::Graph& graph, std::span<const std::uint32_t> words,
                        const cfg::Statements& statements);

}  // namespace lockstep
