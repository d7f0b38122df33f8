#pragma once

#include <cstdint>
#include <span>

#include "recompiler/support/small_list.hpp"
#include "recompiler/support/work_meter.hpp"

namespace lockstep {
enum class Fault : std::uint8_t;
}  // namespace lockstep

namespace lockstep::ir {

// A Quad is four dwords, which lets a helper give more than one result.
enum class Type : std::uint8_t { Void, Bool, U32, U64, F32, F64, Quad };

enum class Op : std::uint8_t {
#define IR_OP(name, ...) name,
#include "recompiler/ir/ops.inc"
#undef IR_OP
};

enum class AtomicOp : std::uint8_t { Exchange, CompareExchange, Add, Sub, SMin, UMin, SMax, UMax, And, Or, Xor };
inline constexpr AtomicOp last_atomic_op = AtomicOp::Xor;

struct Block;
class Value;

struct Use {
  Value* user = nullptr;
  std::uint32_t operand = 0;

  bool operator==(const Use&) const = default;
};

// An instruction and its result. Operands are ordered and may be null; so is the list of uses, whose order is part of
// the contract, because passes visit users in it. When an allocation fails, nothing has changed.
class Value {
 public:
  Value(Op operation, Type result, std::uint32_t number) : op(operation), type(result), id(number) {}
  Value(const Value&) = delete;
  Value& operator=(const Value&) = delete;

  Op op;
  Type type;
  std::uint32_t id;  // dense within the function
  std::uint64_t immediate = 0;
  Block* block = nullptr;

  [[nodiscard]] std::span<Value* const> operands() const {
    WorkMeter::count_step();
    return operands_.items();
  }
  [[nodiscard]] Value* operand(std::size_t index) const { return operands()[index]; }
  [[nodiscard]] std::span<const Use> uses() const {
    WorkMeter::count_step();
    return uses_.items();
  }
  [[nodiscard]] bool is_constant() const { return op == Op::Constant; }

  // Appends the new use to the operand's list.
  void add_operand(Value* value) {
    operands_.make_room(1);
    if (value != nullptr) {
      value->uses_.make_room(1);
      value->uses_.push_into_room({this, operands_.size()});
    }
    operands_.push_into_room(value);
  }
  // Spares a list of known length its steps of growth.
  void expect_uses(std::size_t count) { uses_.make_room(count); }
  // Removes that exact use from the old operand's list, keeping the order of the rest, and appends it to the new one's.
  void set_operand(std::size_t index, Value* value);

 private:
  friend void replace_all_uses(Value& source, Value* replacement, Fault fault);
  friend void drop_operands(std::span<Value* const> users, Fault fault);

  void remove_use(Use use);

  SmallList<Value*, 3> operands_;
  SmallList<Use, 2> uses_;
};

// The replacement's list becomes its earlier uses, then the source's in reverse. A null replacement nulls the operands.
void replace_all_uses(Value& source, Value* replacement, Fault fault);

// Leaves these values, all of one function, without operands. A long use list is walked once, where removing the uses
// one by one would be quadratic in the fan-out of a constant.
void drop_operands(std::span<Value* const> users, Fault fault);

}  // namespace lockstep::ir
