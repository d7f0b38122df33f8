#pragma once

#include <cstdint>

#include "recompiler/ir/program.hpp"
#include "recompiler/options.hpp"

// Each pass takes a valid function and leaves one. All but the first need SSA form with every block reachable.
// Their order is in compile.cpp.
namespace lockstep::passes {

struct Context {
  const ir::Program& program;
  std::uint32_t wave_size = 32;
  Algorithms algorithms;
  Fault fault{};
};

using Pass = void (*)(ir::Function& function, const Context& context);

// Turns variables into values, with a phi only where a variable is live. Drops unreachable blocks.
void construct_ssa(ir::Function& function, const Context& context);

// Computes each LaneBit from the conditions that its mask was made of, so that the mask and its Ballot may die.
// Ends with order_canonically.
void lower_lane_masks(ir::Function& function, const Context& context);

// Finds constants, through phis and loops too, and drops the branches and blocks that they rule out.
void propagate_constants(ir::Function& function, const Context& context);

// Applies algebraic identities and removes phis that merge one value.
void simplify(ir::Function& function, const Context& context);

// Replaces each pure value by an equal one that dominates it.
void number_values(ir::Function& function, const Context& context);

// Replaces Select(c, x, y) by x where the result matters only in lanes in which c holds.
void bypass_selects(ir::Function& function, const Context& context);

// Removes the values that no effect depends on.
void remove_dead_code(ir::Function& function, const Context& context);

// Keeps a WaveFence only where it separates a write from another access to the same address space.
void remove_needless_fences(ir::Function& function, const Context& context);

// Joins a block to its only predecessor where it is that block's only successor.
void merge_blocks(ir::Function& function, const Context& context);

// Rebuilds the function so that order, ids and use lists follow from its data flow alone, and not from the order in
// which pure values were made. Pure values may stand anywhere in their block beforehand. Unused ones are left out.
void order_canonically(ir::Function& function, const Context& context);

// Drops uncalled helpers, and orders the rest by first call, callees first.
void keep_called_helpers(ir::Program& program);

}  // namespace lockstep::passes
