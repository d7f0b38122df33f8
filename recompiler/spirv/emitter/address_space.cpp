#include "recompiler/spirv/emitter/address_space.hpp"

namespace lockstep::spirv::emitter {
namespace {

using ir::Type;
using spv::Op;

Op atomic_instruction(ir::AtomicOp op) {
  switch (op) {
    case ir::AtomicOp::Exchange: return Op::OpAtomicExchange;
    case ir::AtomicOp::CompareExchange: return Op::OpAtomicCompareExchange;
    case ir::AtomicOp::Add: return Op::OpAtomicIAdd;
    case ir::AtomicOp::Sub: return Op::OpAtomicISub;
    case ir::AtomicOp::SMin: return Op::OpAtomicSMin;
    case ir::AtomicOp::UMin: return Op::OpAtomicUMin;
    case ir::AtomicOp::SMax: return Op::OpAtomicSMax;
    case ir::AtomicOp::UMax: return Op::OpAtomicUMax;
    case ir::AtomicOp::And: return Op::OpAtomicAnd;
    case ir::AtomicOp::Or: return Op::OpAtomicOr;
    case ir::AtomicOp::Xor: return Op::OpAtomicXor;
  }
  return Op::OpNop;
}

// How a run of bytes lies across its first dword and the next.
class Straddle {
 public:
  Straddle(FunctionWriter& code, const AddressSpace& space, const ByteRun& run)
      : code_(code), space_(space), run_(run) {
    const Id low = space.is_lds() ? run.address : code.word(Op::OpUConvert, {run.address});
    shift_ = code.word(Op::OpShiftLeftLogical, {code.word(Op::OpBitwiseAnd, {low, code.u32(3)}), code.u32(3)});
  }

  [[nodiscard]] Id shift() const { return shift_; }
  Id mask() { return code_.u32(~0U >> (32 - 8 * run_.bytes)); }
  Id into_first(Id bits) { return code_.word(Op::OpShiftLeftLogical, {bits, shift_}); }
  // A shift by 32 is undefined, so these two go in two steps.
  Id into_second(Id bits) { return by_the_rest(Op::OpShiftRightLogical, bits); }
  Id from_second(Id dword) { return by_the_rest(Op::OpShiftLeftLogical, dword); }

  Access first() { return {code_, space_, run_.address, run_.predicate}; }
  Access second() {
    const Id spills = code_.test(Op::OpUGreaterThan, {shift_, code_.u32(32 - 8 * run_.bytes)});
    const Type type = space_.is_lds() ? Type::U32 : Type::U64;
    const Id step = space_.is_lds() ? run_.step : code_.op(Op::OpUConvert, type, {run_.step});
    const Id address = code_.op(Op::OpIAdd, type, {run_.address, step});
    return {code_, space_, address, code_.test(Op::OpLogicalAnd, {run_.predicate, spills})};
  }

 private:
  Id by_the_rest(Op direction, Id bits) {
    return code_.word(direction,
                      {code_.word(direction, {bits, code_.u32(1)}), code_.word(Op::OpISub, {code_.u32(31), shift_})});
  }

  FunctionWriter& code_;
  const AddressSpace& space_;
  const ByteRun& run_;
  Id shift_ = 0;
};

// Only a swizzled buffer with a misaligned base has skewed dwords. That is rare, so such a run goes byte by byte.
class Skew {
 public:
  Skew(FunctionWriter& code, const ByteRun& run)
      : code_(code), run_(run), bytes_(code.word(Op::OpBitwiseAnd, {run.step, code.u32(3)})) {}

  Id is_there() { return code_.test(Op::OpINotEqual, {bytes_, code_.u32(0)}); }

  ByteRun where_absent() {
    const Id absent = code_.test(Op::OpIEqual, {bytes_, code_.u32(0)});
    return {run_.address, run_.step, code_.test(Op::OpLogicalAnd, {run_.predicate, absent}), run_.bytes};
  }

  ByteRun byte(std::uint32_t index) {
    const Id start = code_.word(Op::OpISub, {code_.word(Op::OpUConvert, {run_.address}), bytes_});
    const Id in_dword = code_.word(Op::OpBitwiseAnd, {start, code_.u32(3)});
    const Id spills = code_.test(Op::OpUGreaterThan, {in_dword, code_.u32(3 - index)});
    const Id far = code_.word(Op::OpISub, {code_.word(Op::OpISub, {run_.step, bytes_}), code_.u32(4 - index)});
    const Id distance =
        code_.op(Op::OpUConvert, Type::U64, {code_.word(Op::OpSelect, {spills, far, code_.u32(index)})});
    return {code_.op(Op::OpIAdd, Type::U64, {run_.address, distance}), run_.step, run_.predicate, 1, Reach::OneDword};
  }

 private:
  FunctionWriter& code_;
  const ByteRun& run_;
  Id bytes_;
};

Id load_skewed(FunctionWriter& code, const AddressSpace& space, const ByteRun& run) {
  Skew skew(code, run);
  const Id usual = load_bytes(code, space, skew.where_absent());
  const Selection rare = code.begin_if(skew.is_there());
  Id bits = code.u32(0);
  for (std::uint32_t index = 0; index < run.bytes; ++index) {
    const Id byte = load_bytes(code, space, skew.byte(index));
    bits = code.word(Op::OpBitwiseOr, {bits, code.word(Op::OpShiftLeftLogical, {byte, code.u32(8 * index)})});
  }
  return code.word(Op::OpBitwiseOr, {usual, code.end_if_or_zero(rare, bits)});
}

void store_skewed(FunctionWriter& code, const AddressSpace& space, const ByteRun& run, Id data) {
  Skew skew(code, run);
  store_bytes(code, space, skew.where_absent(), data);
  const Selection rare = code.begin_if(skew.is_there());
  for (std::uint32_t index = 0; index < run.bytes; ++index) {
    const Id byte = code.word(Op::OpShiftRightLogical, {data, code.u32(8 * index)});
    store_bytes(code, space, skew.byte(index), byte);
  }
  code.end_if(rare);
}

}  // namespace

Access::Access(FunctionWriter& code, const AddressSpace& space, Id address, Id predicate) : code_(code), space_(space) {
  if (!space.is_lds()) {
    index_ = code.word(Op::OpFunctionCall, {space.translate, address});
    if (predicate != 0) index_ = code.word(Op::OpSelect, {predicate, index_, code.u32(0)});
    return;
  }
  index_ = code.word(Op::OpShiftRightLogical, {address, code.u32(2)});
  inside_ = code.test(Op::OpULessThan, {index_, code.u32(space.lds_words)});
  if (space.lds_base != 0) index_ = code.word(Op::OpIAdd, {space.lds_base, index_});
  if (predicate != 0) inside_ = code.test(Op::OpLogicalAnd, {predicate, inside_});
}

Id Access::load() { return read(false); }
Id Access::load_part() { return read(true); }

void Access::store(Id data) {
  const Selection selection = begin_if_inside();
  code_.effect(Op::OpStore, {pointer(), data});
  code_.end_if(selection);
}

// Another lane may store the same bytes as another piece of this guest instruction, and a plain store would race.
void Access::store_among_parts(Id data) {
  const Selection selection = begin_if_inside();
  code_.effect(Op::OpAtomicStore, {pointer(), scope(), relaxed(), data});
  code_.end_if(selection);
}

// Clears the zeros and sets the ones, so that lanes which store the same bytes never disturb each other.
void Access::store_part(Id data, Id mask) {
  const Selection selection = begin_if_inside();
  const Id place = pointer();
  const Id kept = code_.word(Op::OpBitwiseOr, {data, code_.word(Op::OpNot, {mask})});
  code_.word(Op::OpAtomicAnd, {place, scope(), relaxed(), kept});
  code_.word(Op::OpAtomicOr, {place, scope(), relaxed(), code_.word(Op::OpBitwiseAnd, {data, mask})});
  code_.end_if(selection);
}

Id Access::atomic(ir::AtomicOp op, Type type, Id data, Id comparand) {
  const Selection selection = begin_if_inside();
  const Op opcode = atomic_instruction(op);
  const Id old = op == ir::AtomicOp::CompareExchange
                     ? code_.op(opcode, type, {pointer(type), scope(), relaxed(), relaxed(), data, comparand})
                     : code_.op(opcode, type, {pointer(type), scope(), relaxed(), data});
  return code_.end_if_or_zero(selection, old, type);
}

// No lane waits for another: an exchange fails only because some other one has succeeded. The first guess is zero,
// and a wrong guess brings back what is there.
Id Access::update(Id helper, Type type, Id a, Id b) {
  const Selection selection = begin_if_inside();
  const Id place = pointer(type);
  const Variable guess = code_.variable(type);
  code_.store(guess, code_.module().constant(type, 0));
  const Loop loop = code_.begin_loop();
  const Id expected = code_.load(guess);
  const Id wanted = code_.op(Op::OpFunctionCall, type, {helper, expected, a, b});
  const Id found =
      code_.op(Op::OpAtomicCompareExchange, type, {place, scope(), relaxed(), relaxed(), wanted, expected});
  code_.store(guess, found);
  code_.end_loop(loop, code_.test(Op::OpINotEqual, {found, expected}));
  return code_.end_if_or_zero(selection, code_.load(guess), type);
}

Selection Access::begin_if_inside() {
  return code_.begin_if(space_.is_lds() ? inside_ : code_.test(Op::OpINotEqual, {index_, code_.u32(0)}));
}

Id Access::pointer(Type type) {
  if (space_.storage == spv::StorageClass::Workgroup)
    return code_.word_pointer(space_.storage, {space_.dwords, index_});
  if (type == Type::U32) return code_.word_pointer(space_.storage, {space_.dwords, code_.u32(0), index_});
  const Id pointer_type = code_.module().pointer_type(space_.storage, code_.module().type(type));
  return code_.op(Op::OpAccessChain, pointer_type,
                  {space_.qwords, code_.u32(0), code_.word(Op::OpShiftRightLogical, {index_, code_.u32(1)})});
}

Id Access::read(bool atomically) {
  const auto fetch = [&] {
    return atomically ? code_.word(Op::OpAtomicLoad, {pointer(), scope(), relaxed()})
                      : code_.word(Op::OpLoad, {pointer()});
  };
  if (!space_.is_lds()) return fetch();
  const Selection selection = begin_if_inside();
  return code_.end_if_or_zero(selection, fetch());
}

Id load_bytes(FunctionWriter& code, const AddressSpace& space, const ByteRun& run) {
  if (run.reach == Reach::SkewedDwords) return load_skewed(code, space, run);
  Straddle straddle(code, space, run);
  Id bits = code.word(Op::OpShiftRightLogical, {straddle.first().load_part(), straddle.shift()});
  if (run.reach == Reach::TwoDwords) {
    bits = code.word(Op::OpBitwiseOr, {bits, straddle.from_second(straddle.second().load_part())});
  }
  return run.bytes == 4 ? bits : code.word(Op::OpBitwiseAnd, {bits, straddle.mask()});
}

void store_bytes(FunctionWriter& code, const AddressSpace& space, const ByteRun& run, Id data) {
  if (run.reach == Reach::SkewedDwords) return store_skewed(code, space, run, data);
  Straddle straddle(code, space, run);
  Access first = straddle.first();
  const auto store_parts = [&] {
    const Id mask = straddle.into_first(straddle.mask());
    first.store_part(straddle.into_first(data), mask);
    if (run.reach == Reach::OneDword) return;
    Access second = straddle.second();
    const Id second_mask = straddle.into_second(straddle.mask());
    second.store_part(straddle.into_second(data), second_mask);
  };
  if (run.bytes < 4) return store_parts();
  const Selection aligned = code.begin_if(code.test(Op::OpIEqual, {straddle.shift(), code.u32(0)}));
  first.store_among_parts(data);
  code.begin_else(aligned);
  store_parts();
  code.end_if(aligned);
}

}  // namespace lockstep::spirv::emitter
