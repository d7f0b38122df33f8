#pragma once

#include "recompiler/ir/expr.hpp"

// Bit manipulation that the scalar and vector units share. Each takes U32 or U64 unless it says otherwise, and is
// defined for every input.
namespace lockstep::translate {

using ir::Expr;

struct Halves {
  Expr low;
  Expr high;
};

inline unsigned bit_width(Expr value) { return value.type() == ir::Type::U64 ? 64 : 32; }

// Looks through Pack, so that a register pair that is only moved or masked never becomes a 64-bit value.
Halves split(Expr wide);

// A bitwise operation, one dword at a time: the form in which the passes recognise lane masks.
template <class Operation>
Expr per_dword(Expr a, Expr b, Operation operation) {
  if (bit_width(a) == 32) return operation(a, b);
  const Halves x = split(a);
  const Halves y = split(b);
  return pack(operation(x.low, y.low), operation(x.high, y.high));
}

Expr is_nonzero(Expr value);
Expr choose(Expr condition, Expr if_true, Expr if_false);  // a Select for each dword

Expr extend(Expr narrow, bool is_signed);  // U32 to U64
Expr field(Expr value, unsigned offset, unsigned width, bool is_signed = false);
// `offset` is taken modulo the width of `value`; a field that runs past the top is cut there.
Expr variable_field(Expr value, Expr offset, Expr width, bool is_signed);
Expr insert_field(Expr into, Expr value, unsigned offset, unsigned width);  // U32 only
Expr field_mask(Expr one, Expr width, Expr offset);                         // has the type of `one`
Expr pack_shorts(Expr low, Expr high);                                      // ignores the upper half of each

// The count is taken modulo the width.
Expr wrapping_shift(ir::Op op, Expr value, Expr count);
Expr multiply_high(Expr a, Expr b, bool is_signed);  // U32 only
Expr reverse_bits(Expr value);

// These give a U32; the last three give all ones when there is no such bit.
Expr count_ones(Expr value);
Expr first_one_from_bottom(Expr value);
Expr first_one_from_top(Expr value);
Expr first_unlike_sign(Expr value);

// A U32 sum or difference, and whether it carried or borrowed. The incoming Bool may be absent.
struct Carried {
  Expr value;
  Expr carry;
};
Carried add_with_carry(Expr a, Expr b, Expr carry_in = {});
Carried subtract_with_borrow(Expr a, Expr b, Expr borrow_in = {});

// In the order of the vector compare opcodes.
enum class Relation : std::uint8_t { Never, Less, Equal, LessEqual, Greater, NotEqual, GreaterEqual, Always };
Expr compare(Relation relation, Expr a, Expr b, bool is_signed);

}  // namespace lockstep::translate
