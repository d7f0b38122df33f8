#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "recompiler/ir/value.hpp"

// The facts in ops.inc, as data.
namespace lockstep::ir {

enum class Purity : std::uint8_t { Pure, Read, Effect };

// The immediate of a store of four bytes whose guest instruction stores more. Nothing orders those stores, and one
// lane's may meet another lane's.
inline constexpr std::uint64_t one_of_several_dwords = 5;

// A place in a signature. The first seven are the types themselves.
enum class Slot : std::uint8_t { Void, Bool, U32, U64, F32, F64, Quad, Int, Float, Any, Given, Variadic };

struct OpInfo {
  std::string_view name;
  Slot result = Slot::Void;
  std::array<Slot, 4> operands{};
  std::size_t operand_count = 0;
  Purity purity = Purity::Pure;

  [[nodiscard]] constexpr bool is_variadic() const { return operands[0] == Slot::Variadic; }
};

namespace op_table {

using enum Slot;

template <class... Slots>
constexpr OpInfo signature(Slots... slots) {
  return {"", Void, {slots...}, sizeof...(slots), Purity::Pure};
}

constexpr OpInfo describe(std::string_view name, Slot result, OpInfo operands, Purity purity) {
  return {name, result, operands.operands, operands.operand_count, purity};
}

inline constexpr OpInfo rows[] = {
#define IR_OP(name, result, operands, purity) describe(#name, result, signature operands, Purity::purity),
#include "recompiler/ir/ops.inc"
#undef IR_OP
};

}  // namespace op_table

constexpr const OpInfo& info(Op op) { return op_table::rows[static_cast<std::size_t>(op)]; }
std::optional<Op> op_named(std::string_view name);

std::string_view name_of(Type type);
std::optional<Type> type_named(std::string_view name);

// The result type as the signature and the operands give it; nothing where it is Given.
std::optional<Type> result_type(Op op, std::span<Value* const> operands);

// No float operation is: which NaN comes out depends on the order.
constexpr bool is_commutative(Op op) {
  switch (op) {
    case Op::LogicalAnd:
    case Op::LogicalOr:
    case Op::LogicalXor:
    case Op::Add:
    case Op::Mul:
    case Op::And:
    case Op::Or:
    case Op::Xor:
    case Op::UMin:
    case Op::UMax:
    case Op::SMin:
    case Op::SMax:
    case Op::Equal:
    case Op::NotEqual: return true;
    default: return false;
  }
}

inline bool is_pure(Op op) { return info(op).purity == Purity::Pure; }
constexpr bool is_terminator(Op op) { return op == Op::Jump || op == Op::Branch || op == Op::Return; }
constexpr bool is_float(Type type) { return type == Type::F32 || type == Type::F64; }
constexpr bool is_concrete(Slot slot) { return slot <= Slot::Quad; }

constexpr std::uint32_t bit_width(Type type) {
  constexpr std::array<std::uint32_t, 7> widths{0, 1, 32, 64, 32, 64, 128};
  return widths[static_cast<std::size_t>(type)];
}

constexpr std::uint64_t all_ones(Type type) { return bit_width(type) >= 64 ? ~0ULL : (1ULL << bit_width(type)) - 1; }

// The memory that an operation touches. It writes there if it is an Effect.
enum class Space : std::uint8_t { None, Global, Shared };

constexpr Space space_of(Op op) {
  switch (op) {
    case Op::CallReading:
    case Op::LoadScalar:
    case Op::LoadGlobal:
    case Op::StoreGlobal:
    case Op::LoadGlobalBytes:
    case Op::StoreGlobalBytes:
    case Op::AtomicGlobal:
    case Op::UpdateGlobal: return Space::Global;
    case Op::LoadShared:
    case Op::StoreShared:
    case Op::LoadSharedBytes:
    case Op::StoreSharedBytes:
    case Op::AtomicShared:
    case Op::UpdateShared: return Space::Shared;
    default: return Space::None;
  }
}

// Whether the immediate is an index in Program::helpers.
constexpr bool names_helper(Op op) {
  return op == Op::Call || op == Op::CallReading || op == Op::UpdateGlobal || op == Op::UpdateShared;
}

}  // namespace lockstep::ir
