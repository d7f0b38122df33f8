#pragma once

#include <concepts>
#include <cstdint>

#include "recompiler/ir/builder.hpp"

// Integer and logical operations on Expr. An integer on the right takes the type of the left. Operators are unsigned;
// &, | and ^ also serve for Bool.
namespace lockstep::ir {

template <class T>
concept ExprOrInteger = std::same_as<T, Expr> || std::integral<T>;

inline Expr like(Expr /*model*/, Expr value) { return value; }
inline Expr like(Expr model, std::integral auto bits) {
  return model.builder->constant(model.type(), static_cast<std::uint64_t>(bits));
}

inline Expr unary(Op op, Expr a) { return a.builder->emit(op, {a}); }
inline Expr binary(Op op, Expr a, ExprOrInteger auto b) { return a.builder->emit(op, {a, like(a, b)}); }
inline Expr shift(Op op, Expr a, Expr count) { return a.builder->emit(op, {a, count}); }
inline Expr shift(Op op, Expr a, std::integral auto count) {
  return count == 0 ? a : shift(op, a, a.builder->u32(static_cast<std::uint32_t>(count)));
}

Expr operator+(Expr a, ExprOrInteger auto b) { return binary(Op::Add, a, b); }
Expr operator-(Expr a, ExprOrInteger auto b) { return binary(Op::Sub, a, b); }
Expr operator*(Expr a, ExprOrInteger auto b) { return binary(Op::Mul, a, b); }
Expr operator&(Expr a, ExprOrInteger auto b) { return binary(a.type() == Type::Bool ? Op::LogicalAnd : Op::And, a, b); }
Expr operator|(Expr a, ExprOrInteger auto b) { return binary(a.type() == Type::Bool ? Op::LogicalOr : Op::Or, a, b); }
Expr operator^(Expr a, ExprOrInteger auto b) { return binary(a.type() == Type::Bool ? Op::LogicalXor : Op::Xor, a, b); }
inline Expr operator~(Expr a) { return unary(Op::Not, a); }
inline Expr operator!(Expr a) { return unary(Op::LogicalNot, a); }
Expr operator<<(Expr a, ExprOrInteger auto count) { return shift(Op::Shl, a, count); }
Expr operator>>(Expr a, ExprOrInteger auto count) { return shift(Op::LShr, a, count); }
Expr ashr(Expr a, ExprOrInteger auto count) { return shift(Op::AShr, a, count); }

Expr eq(Expr a, ExprOrInteger auto b) { return binary(Op::Equal, a, b); }
Expr ne(Expr a, ExprOrInteger auto b) { return binary(Op::NotEqual, a, b); }
Expr ult(Expr a, ExprOrInteger auto b) { return binary(Op::ULess, a, b); }
Expr ule(Expr a, ExprOrInteger auto b) { return binary(Op::ULessEqual, a, b); }
Expr ugt(Expr a, ExprOrInteger auto b) { return ult(like(a, b), a); }
Expr uge(Expr a, ExprOrInteger auto b) { return ule(like(a, b), a); }
Expr slt(Expr a, ExprOrInteger auto b) { return binary(Op::SLess, a, b); }
Expr sle(Expr a, ExprOrInteger auto b) { return binary(Op::SLessEqual, a, b); }
Expr sgt(Expr a, ExprOrInteger auto b) { return slt(like(a, b), a); }
Expr sge(Expr a, ExprOrInteger auto b) { return sle(like(a, b), a); }
Expr umin(Expr a, ExprOrInteger auto b) { return binary(Op::UMin, a, b); }
Expr umax(Expr a, ExprOrInteger auto b) { return binary(Op::UMax, a, b); }
Expr smin(Expr a, ExprOrInteger auto b) { return binary(Op::SMin, a, b); }
Expr smax(Expr a, ExprOrInteger auto b) { return binary(Op::SMax, a, b); }

Expr select(Expr condition, Expr if_true, ExprOrInteger auto if_false) {
  return condition.builder->emit(Op::Select, {condition, if_true, like(if_true, if_false)});
}
Expr select(Expr condition, std::integral auto if_true, Expr if_false) {
  return select(condition, like(if_false, if_true), if_false);
}

inline Expr pack(Expr low, Expr high) { return low.builder->emit(Op::Pack, {low, high}); }
inline Expr low(Expr wide) { return unary(Op::Low, wide); }
inline Expr high(Expr wide) { return unary(Op::High, wide); }
inline Expr make_quad(Expr x, Expr y, Expr z, Expr w) { return x.builder->emit(Op::MakeQuad, {x, y, z, w}); }
inline Expr quad_part(Expr quad, unsigned index) { return quad.builder->emit(Op::QuadPart, {quad}, index); }
inline Expr zero_extend(Expr narrow) { return pack(narrow, narrow.builder->u32(0)); }
inline Expr sign_extend(Expr narrow) { return pack(narrow, ashr(narrow, 31)); }
inline Expr to_u32(Expr condition) { return select(condition, condition.builder->u32(1), 0); }

}  // namespace lockstep::ir
