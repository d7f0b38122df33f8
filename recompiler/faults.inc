// Faults that can be planted in the recompiler, to prove that the lab's checks can fail.
// FAULT(enumerator, id, wrong behaviour)

// Decoding
FAULT(ExtraDwordNotCounted, "extra-dword-not-counted", "the second dword of SDWA, DPP, v_fmaak and v_fmamk is read as an instruction")
FAULT(SdwaSourceZeroed, "sdwa-source-zeroed", "the first source of an SDWA instruction is zero")
FAULT(OpcodeFromOlderGeneration, "opcode-from-older-generation", "VOP2 opcode 0x2b runs as v_ldexp_f32")
FAULT(InlineIntZeroExtended64, "inline-int-zero-extended-64", "a 64-bit scalar inline integer has a zero high dword")
FAULT(PackedInlineConstantReplicated, "packed-inline-constant-replicated", "an inline float fills both halves of a packed operand")

// Scalar and integer instructions
FAULT(SccNotWritten, "scc-not-written", "s_not_b32 and s_lshl4_add_u32 leave SCC as it was")
FAULT(MaskOpStaleScc, "mask-op-stale-scc", "64-bit logic and saveexec leave SCC as it was")
FAULT(ShiftCountUnmasked, "shift-count-unmasked", "s_lshr_b32 hands its whole count to the host")
FAULT(Mad64ProductTruncated, "mad64-product-truncated", "v_mad_u64_u32 cuts the product to 32 bits")
FAULT(BfeSignedNotExtended, "bfe-signed-not-extended", "v_bfe_i32 does not extend the sign")
FAULT(IntegerClampIgnored, "integer-clamp-ignored", "integer VOP3 adds and multiply-adds ignore clamp")

// EXEC and other lanes
FAULT(CmpxRevivesLanes, "cmpx-revives-lanes", "v_cmpx can switch on lanes that were off")
FAULT(CarryOutIgnoresExec, "carry-out-ignores-exec", "inactive lanes set their carry bits")
FAULT(ScalarOpMaskedByExec, "scalar-op-masked-by-exec", "only active lanes see the result of a scalar instruction")
FAULT(Wave64SplitInHalves, "wave64-split-in-halves", "on 32-wide subgroups, ballots and shuffles see only their half of a wave64")
FAULT(ReadlaneReturnsOwnLane, "readlane-returns-own-lane", "v_readlane_b32 gives each lane its own value")
FAULT(DppInvalidSourceWritten, "dpp-invalid-source-written", "without bound_ctrl, a lane whose source is outside the row still writes")
FAULT(MbcntHiConstantMask, "mbcnt-hi-constant-mask", "v_mbcnt_hi_u32_b32 takes the sign of an inline constant as its mask")

// Control flow
FAULT(MaskBranchNotWaveWide, "mask-branch-not-wave-wide", "branches on VCCZ and EXECZ test only the host subgroup's bits")
FAULT(BranchOffsetOverflow, "branch-offset-overflow", "a branch offset is scaled to bytes in 16 bits")
FAULT(CodeAfterEndpgmDropped, "code-after-endpgm-dropped", "a branch past the first s_endpgm ends the program")

// Memory
FAULT(IdxenDropsOffen, "idxen-drops-offen", "a buffer access with idxen and offen forgets the offset register")
FAULT(LoadOverwritesOwnAddress, "load-overwrites-own-address", "a load reads its address again after each dword that it writes")
FAULT(FormatMissingComponents, "format-missing-components", "components that a format lacks come from the bytes that follow")
FAULT(AtomicReturnsWithoutGlc, "atomic-returns-without-glc", "a buffer atomic returns the old value even without glc")
FAULT(LdsBoundsUnchecked, "lds-bounds-unchecked", "LDS accesses past the allocation go to the workgroup array")
FAULT(LdsWaveOrderLost, "lds-wave-order-lost", "the LDS accesses of a one-wave group get no host barrier")

// IR passes
FAULT(LoopPhiKeepsFirstValue, "loop-phi-keeps-first-value", "constant propagation keeps the first value of a loop's phi")
FAULT(DceDropsSideEffect, "dce-drops-side-effect", "dead-code removal deletes 16-bit stores and unused 64-bit atomics")
FAULT(LaneSpillLosesMask, "lane-spill-loses-mask", "a mask that went through v_writelane_b32 and v_readlane_b32 has no lane set")
FAULT(CseSeesThroughPhi, "cse-sees-through-phi", "value numbering gives a phi the number of its first input")

// Validity
FAULT(F64ConstantWrongWidth, "f64-constant-wrong-width", "the f64 constant 1.0 of a reciprocal is written as one word")
FAULT(PhiInputNotDominating, "phi-input-not-dominating", "an OpPhi takes the value of its taken arm on both edges")

// Compile cost
FAULT(AnalysisNeverSettles, "analysis-never-settles", "constant propagation starts a phi afresh whenever another phi feeds it")
FAULT(ExponentialExpressionWalk, "exponential-expression-walk", "the search for an address's alignment revisits shared operands without bound")
FAULT(DeepRecursionOverflow, "deep-recursion-overflow", "SSA renaming recurses along the dominator tree")

// Floats
FAULT(MinMaxNanUndefined, "min-max-nan-undefined", "min and max leave a NaN operand to the host's FMin and FMax")
FAULT(ClampPassesNan, "clamp-passes-nan", "clamp leaves a NaN to the host's FMin and FMax")
FAULT(CvtToIntNotSaturating, "cvt-to-int-not-saturating", "conversions to 32-bit integers are the host's bare ones")
FAULT(DenormalModeIgnored, "denormal-mode-ignored", "f32 denormals are kept in every mode")
FAULT(F16WriteClearsHighHalf, "f16-write-clears-high-half", "a 16-bit VOP1 result clears the upper half of its register")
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
