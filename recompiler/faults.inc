// Faults that can be planted in the recompiler, to prove that the lab's checks can fail.
// FAULT(enumerator, id, wrong behaviour)

// Floats
FAULT(MadFused, "mad-fused", "v_mad_f32 and v_mac_f32 round once, as a fused multiply-add does")

// The IR's use lists

// Dominators

// The structurizer

// Redundancy elimination
FAULT(RedundancyNoRollback, "redundancy-no-rollback", "redundancy elimination reuses values from sibling blocks")

// The specializer

// Removal of helpers and constants

// Pass lists
