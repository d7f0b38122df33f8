// Faults that can be planted in the recompiler, to prove that the lab's checks can fail.
// FAULT(enumerator, id, wrong behaviour)

// Floats
FAULT(MadFused, "mad-fused", "v_mad_f32 and v_mac_f32 round once, as a fused multiply-add does")
FAULT(SecondNanWins, "second-nan-wins", "float arithmetic on two NaNs gives the second")
FAULT(HalfMinMaxZerosEqual, "half-min-max-zeros-equal", "f16 min and max do not put -0 below +0")
FAULT(HostProductNotFlushed, "host-product-not-flushed", "an f32 product just below the least normal is not flushed")

// Ray intersection
FAULT(RayVariantsShared, "ray-variants-shared", "ray intersections with and without a16 call the same function")
FAULT(RayPointerCut, "ray-pointer-cut", "the shared ray intersection is passed only the low half of a 64-bit node pointer")

// The IR's use lists
FAULT(UsesWrongOrder, "uses-wrong-order", "replacing all uses appends them first to last")
FAULT(UsesExactGrowth, "uses-exact-growth", "replacing all uses grows a list by just what it needs")
FAULT(UsesLostOnFailure, "uses-lost-on-failure", "replacing all uses clears an operand before it has secured room")
FAULT(UsesDroppedUnordered, "uses-dropped-unordered", "dropping a use fills its place with the last one")

// Allocation failures
FAULT(OutOfMemorySwallowed, "out-of-memory-swallowed", "a compile that runs out of memory gives an empty module")

// Dominators
FAULT(DominatorsNoLastPass, "dominators-no-last-pass", "a dominator that Lengauer-Tarjan defers is never resolved")
FAULT(PostDominatorsOneExit, "post-dominators-one-exit", "post-dominators count only the first exit")

// The structurizer
FAULT(StructurizerForgetsReturns, "structurizer-forgets-returns", "the structurizer runs a merge block even after a return")
FAULT(StructurizerIgnoresBudget, "structurizer-ignores-budget", "the structurizer goes on cloning when its growth budget is spent")

// Redundancy elimination
FAULT(RedundancyNoRollback, "redundancy-no-rollback", "redundancy elimination reuses values from sibling blocks")

// The specializer
FAULT(SpecializerSwappedSubtract, "specializer-swapped-subtract", "the specializer folds a - b to b - a")
FAULT(SpecializerMergesPhi, "specializer-merges-phi", "the specializer takes a phi's last live input for all of them")
FAULT(CastReuseAcrossBlocks, "cast-reuse-across-blocks", "a cast or NaN test is reused in another block")
FAULT(CastReuseIgnoresGroups, "cast-reuse-ignores-groups", "a result that a group decorates counts as undecorated")

// Removal of helpers and constants
FAULT(HelpersCallsIgnored, "helpers-calls-ignored", "helper removal keeps the entry points, but not what they call")
FAULT(HelpersKeptByDeadCallers, "helpers-kept-by-dead-callers", "a call from a removed function keeps a helper")
FAULT(ConstantsPartsDropped, "constants-parts-dropped", "constant removal deletes the parts of a live composite")
FAULT(ConstantsOneRound, "constants-one-round", "the parts of a removed composite constant stay")

// Pass lists
FAULT(NoneStillOptimizes, "none-still-optimizes", "the list `none` is not honoured after specialization")
