// IR_OP(name, result, operand types, purity)
//
// The IR is the program of one lane. Every lane of a wave runs every instruction and takes every branch together:
// EXEC is plain data, and memory operations take a predicate.
//
// Types: Int is U32 or U64, Float is F32 or F64, and each stands for one type throughout an operation. Any is any one
// type. Given: the builder's caller names it. Purity: Pure may be merged, moved and dropped; Read may only be dropped;
// Effect stays. Operations marked "undefined" must not let such a result reach a branch, address, store or mask.
// clang-format off

// Constants belong to no block and are shared. `immediate` holds the bits.
IR_OP(Constant,      Given, (),                      Pure)
IR_OP(Phi,           Any,   (Variadic),              Pure)    // one operand for each predecessor, in their order
IR_OP(Identity,      Any,   (Any),                   Pure)
IR_OP(Select,        Any,   (Bool, Any, Any),        Pure)
IR_OP(Parameter,     Given, (),                      Pure)    // immediate: index
IR_OP(Call,          Given, (Variadic),              Pure)    // immediate: index in Program::helpers
IR_OP(CallReading,   Given, (Variadic),              Read)    // the same, for a helper that has a LoadGlobal

// Before SSA construction only. immediate: a small, dense variable number. Unwritten variables read as zero.
IR_OP(GetVariable,   Given, (),                      Read)
IR_OP(SetVariable,   Void,  (Any),                   Effect)

IR_OP(UserData,      U32,   (),                      Pure)    // immediate: index in Launch::user_sgprs
IR_OP(LaneId,        U32,   (),                      Pure)
IR_OP(WaveId,        U32,   (),                      Pure)    // within the guest workgroup
IR_OP(GroupId,       U32,   (),                      Pure)    // immediate: axis

IR_OP(LogicalAnd,    Bool,  (Bool, Bool),            Pure)
IR_OP(LogicalOr,     Bool,  (Bool, Bool),            Pure)
IR_OP(LogicalXor,    Bool,  (Bool, Bool),            Pure)
IR_OP(LogicalNot,    Bool,  (Bool),                  Pure)

IR_OP(Add,           Int,   (Int, Int),              Pure)
IR_OP(Sub,           Int,   (Int, Int),              Pure)
IR_OP(Mul,           Int,   (Int, Int),              Pure)
IR_OP(UDiv,          Int,   (Int, Int),              Pure)    // undefined for a zero divisor, even if then unused
IR_OP(And,           Int,   (Int, Int),              Pure)
IR_OP(Or,            Int,   (Int, Int),              Pure)
IR_OP(Xor,           Int,   (Int, Int),              Pure)
IR_OP(Not,           Int,   (Int),                   Pure)
IR_OP(Shl,           Int,   (Int, U32),              Pure)    // shifts: undefined from the width upward
IR_OP(LShr,          Int,   (Int, U32),              Pure)
IR_OP(AShr,          Int,   (Int, U32),              Pure)
IR_OP(UMin,          Int,   (Int, Int),              Pure)
IR_OP(UMax,          Int,   (Int, Int),              Pure)
IR_OP(SMin,          Int,   (Int, Int),              Pure)
IR_OP(SMax,          Int,   (Int, Int),              Pure)
IR_OP(BitCount,      U32,   (U32),                   Pure)
IR_OP(BitReverse,    U32,   (U32),                   Pure)
IR_OP(FindLsb,       U32,   (U32),                   Pure)    // all ones for zero
IR_OP(FindMsb,       U32,   (U32),                   Pure)    // all ones for zero
IR_OP(Equal,         Bool,  (Int, Int),              Pure)
IR_OP(NotEqual,      Bool,  (Int, Int),              Pure)
IR_OP(ULess,         Bool,  (Int, Int),              Pure)
IR_OP(ULessEqual,    Bool,  (Int, Int),              Pure)
IR_OP(SLess,         Bool,  (Int, Int),              Pure)
IR_OP(SLessEqual,    Bool,  (Int, Int),              Pure)
IR_OP(Pack,          U64,   (U32, U32),              Pure)    // low, high
IR_OP(Low,           U32,   (U64),                   Pure)
IR_OP(High,          U32,   (U64),                   Pure)
IR_OP(MakeQuad,      Quad,  (U32, U32, U32, U32),    Pure)
IR_OP(QuadPart,      U32,   (Quad),                  Pure)    // immediate: which dword

// The host's own floats, never contracted and never folded by us. Target says how far they can be trusted.
IR_OP(Bitcast,       Given, (Any),                   Pure)    // U32 and F32, U64 and F64
IR_OP(FAdd,          Float, (Float, Float),          Pure)
IR_OP(FSub,          Float, (Float, Float),          Pure)
IR_OP(FMul,          Float, (Float, Float),          Pure)
IR_OP(FDiv,          Float, (Float, Float),          Pure)
IR_OP(Fma,           Float, (Float, Float, Float),   Pure)
IR_OP(FSqrt,         Float, (Float),                 Pure)
IR_OP(FFloor,        Float, (Float),                 Pure)
IR_OP(FMin,          Float, (Float, Float),          Pure)    // undefined for NaN
IR_OP(FMax,          Float, (Float, Float),          Pure)    // undefined for NaN
IR_OP(FLess,         Bool,  (Float, Float),          Pure)
IR_OP(FEqual,        Bool,  (Float, Float),          Pure)
IR_OP(IsNan,         Bool,  (Float),                 Pure)
IR_OP(FConvert,      Given, (Float),                 Pure)
IR_OP(UToF,          Given, (U32),                   Pure)
IR_OP(SToF,          Given, (U32),                   Pure)
IR_OP(FToU,          U32,   (Float),                 Pure)    // undefined out of range
IR_OP(FToS,          U32,   (Float),                 Pure)    // undefined out of range

// Across the lanes of a wave. In wave32 the high half of a mask is zero from Ballot, and ignored by LaneBit.
IR_OP(Ballot,        U64,   (Bool),                  Pure)
IR_OP(LaneBit,       Bool,  (U32, U32),              Pure)    // this lane's bit of a mask given as low, high
IR_OP(Shuffle,       U32,   (U32, U32),              Pure)    // value, lane to read it from (below the wave size)

// Aligned dwords; the last operand is the predicate. With it false, outside every region, or past the LDS allocation,
// a load gives zero and a store does nothing.
IR_OP(LoadScalar,    U32,   (U64, Bool),             Pure)    // hardware does not keep these coherent with stores
IR_OP(LoadGlobal,    U32,   (U64, Bool),             Read)
IR_OP(StoreGlobal,   Void,  (U64, U32, Bool),        Effect)
IR_OP(LoadShared,    U32,   (U32, Bool),             Read)    // by byte offset
IR_OP(StoreShared,   Void,  (U32, U32, Bool),        Effect)

// One to four bytes (the immediate) at any address, zero-extended. Bytes that pass the end of their dword go on in the
// one that lies `step` bytes above it. In global memory the low two bits of `step` are no part of that distance: they
// say how far past a multiple of four those dwords start. The operands are (address, step, predicate) or
// (address, step, data, predicate). A store's immediate may also be `one_of_several_dwords`.
IR_OP(LoadGlobalBytes,  U32,  (U64, U32, Bool),      Read)
IR_OP(StoreGlobalBytes, Void, (U64, U32, U32, Bool), Effect)
IR_OP(LoadSharedBytes,  U32,  (U32, U32, Bool),      Read)
IR_OP(StoreSharedBytes, Void, (U32, U32, U32, Bool), Effect)

// Aligned to their width; they give the old value. Atomics take (address, data, comparand, predicate), and have an
// AtomicOp as their immediate. Updates take (address, a, b, predicate), and store helper(old, a, b), where the
// immediate is the helper's index.
IR_OP(AtomicGlobal,  Int,   (U64, Int, Int, Bool),   Effect)
IR_OP(AtomicShared,  Int,   (U32, Int, Int, Bool),   Effect)
IR_OP(UpdateGlobal,  Int,   (U64, Int, Int, Bool),   Effect)
IR_OP(UpdateShared,  Int,   (U32, Int, Int, Bool),   Effect)

// Orders the memory accesses of all lanes of this wave. One stands before each guest memory instruction until a pass
// drops those that separate no write from another access.
IR_OP(WaveFence,     Void,  (),                      Effect)
// Waits until every wave of the group has reached some barrier or has ended, and orders their memory accesses.
IR_OP(Barrier,       Void,  (),                      Effect)

// The last value of every block is one of these.
IR_OP(Jump,          Void,  (),                      Effect)
IR_OP(Branch,        Void,  (Bool),                  Effect)  // successors: true, false; they differ
IR_OP(Return,        Void,  (Variadic),              Effect)  // a helper's result, or nothing
