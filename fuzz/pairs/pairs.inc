// PAIR(name) lists the pair that name_pair() returns. Its Pair::name is the same, with dashes for underscores.

// The IR's use lists
PAIR(replace_all_uses)
PAIR(use_lists)

// Dominators
PAIR(dominators)

// The structurizer
PAIR(structurizer)

// Redundancy elimination
PAIR(redundancy)

// The specializer
PAIR(specializer)
PAIR(cast_reuse)

// Removal of dead items
PAIR(helper_removal)
PAIR(constant_removal)

// Whole compiles
PAIR(pass_lists)

// Float lowerings
PAIR(float_lowerings)

// Ray intersection
PAIR(ray_function)
