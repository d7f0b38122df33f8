#pragma once

#include <span>
#include <vector>

#include "lab/equiv/declarations.hpp"
#include "lab/equiv/live_code.hpp"

namespace lockstep::equiv {

// One of the two modules that are compared.
struct Side {
  explicit Side(const spirv::Module& of) : module(of), declarations(of), code(of) {}

  const spirv::Module& module;
  Declarations declarations;
  LiveCode code;
};

// A value that follows from its operands alone is hashed by them, wherever and however often it is computed. Every
// other instruction is an event, which keeps its place in its block.
struct BlockHashes {
  std::vector<Hash> events;              // by block: all of them in order, and the terminator without its targets
  std::vector<std::vector<Hash>> edges;  // by block and successor: the condition, the target, and what its phis get
  std::vector<Hash> event_at;            // by handle; 0 for what is no event
  std::vector<Hash> values;              // by id, without the decorations of ids that functions define
};

// `names` has one for each block. If no two are equal, equal hashes mean equal values in executions that went through
// blocks of the same names with the same events. Without names, the hashes only say what blocks look like.
BlockHashes hash_blocks(const Side& side, std::span<const Hash> names = {});

}  // namespace lockstep::equiv
