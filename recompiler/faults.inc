// Faults that can be planted in the recompiler, to prove that the lab's checks can fail.
// FAULT(enumerator, id, wrong behaviour)

// Floats
FAULT(MadFused, "mad-fused", "v_mad_f32 and v_mac_f32 round once, as a fused multiply-add does")

// The IR's use lists

// Dominators
FAULT(DominatorsNoLastPass, "dominators-no-last-pass", "a dominator that Lengauer-Tarjan defers is never resolved")
FAULT(PostDominatorsOneExit, "post-dominators-one-exit", "post-dominators count only the first exit")

// The structurizer

// Redundancy elimination
FAULT(RedundancyNoRollback, "redundancy-no-rollback", "redundancy elimination reuses values from sibling blocks")

// The specializer

// Removal of helpers and constants

// Pass lists
FAULT(NoneStillOptimizes, "none-still-optimizes", "the list `none` is not honoured after specialization")
