#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "recompiler/cfg/graph.hpp"
#include "recompiler/options.hpp"

namespace lockstep::cfg {

// One line of a program of nested selections and do-while loops. Control only ever falls from line to line: an edge
// that nesting cannot express leaves its target in a variable, `next`, for a later line to test.
struct Statement {
  enum class Kind : std::uint8_t {
    Run,        // runs `node`, which takes one of its successors
    IfTaken,    // opens a selection on whether the node just run took `node`
    IfNext,     // opens a selection on whether `next` is `node`
    Else,       // starts its other arm, if it has one
    EndIf,      // the selection's own merge block
    LoopBegin,  // opens the loop whose head is `node`
    LoopEnd,    // repeats it while `next` is `node`
    SetNext,    // sets `next` to `node`, which is no_node for a return
    SetTaken,   // sets `next` to the successor that `node`, just run, took
  };

  Kind kind = Kind::Run;
  std::uint32_t node = no_node;

  [[nodiscard]] bool opens() const { return kind == Kind::IfTaken || kind == Kind::IfNext || kind == Kind::LoopBegin; }
  [[nodiscard]] bool closes() const { return kind == Kind::EndIf || kind == Kind::LoopEnd; }
};

// A node that was cloned has several Run statements. Each comes after those of all nodes that dominate it.
using Statements = std::vector<Statement>;

// SPIR-V allows 1,023 levels, but drivers keep far shorter stacks of lane masks.
inline constexpr std::uint32_t max_nesting = 64;

// `words` estimates each node's size. One clone has at most 256 words, and all together at most 1,024 or a quarter of
// the graph's, whichever is more. Gives nothing for a graph that is irreducible, branches more than two ways or would
// nest too deeply; reach flags take those. Near-linear: the graph is analysed once before cloning and once after.
std::optional<Statements> structure_by_splitting(const Graph& graph, std::span<const std::uint32_t> words, Fault fault);

}  // namespace lockstep::cfg
