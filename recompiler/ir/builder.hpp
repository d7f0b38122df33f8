#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <span>
#include <string_view>

#include "recompiler/ir/program.hpp"

namespace lockstep::ir {

class Builder;

// A value with its builder, so that lowerings read as arithmetic; see expr.hpp.
struct Expr {
  Builder* builder = nullptr;
  Value* value = nullptr;

  [[nodiscard]] Type type() const { return value->type; }
  [[nodiscard]] bool exists() const { return value != nullptr; }
};

// Appends values to a block. C++ leaves the order of evaluation of arguments open and compilers differ, so the order
// in which values are made must never reach the output: the pipeline puts each block in a canonical order.
class Builder {
 public:
  Builder(Program& program, Function& function, Block* block);

  [[nodiscard]] Function& function() const { return function_; }
  [[nodiscard]] Block* block() const { return block_; }
  void move_to(Block* block) { block_ = block; }

  Expr constant(Type type, std::uint64_t bits);  // cut to the type's width
  Expr u32(std::uint32_t bits) { return constant(Type::U32, bits); }
  Expr u64(std::uint64_t bits) { return constant(Type::U64, bits); }
  Expr boolean(bool value) { return constant(Type::Bool, value ? 1 : 0); }

  // The result type follows from ops.inc; the second form is for operations where it is Given.
  Expr emit(Op op, std::initializer_list<Expr> operands = {}, std::uint64_t immediate = 0);
  Expr emit(Op op, Type type, std::initializer_list<Expr> operands = {}, std::uint64_t immediate = 0);

  // Calls the helper of this name, first building it from `body` if the program does not have it yet.
  using HelperBody = std::function<Expr(Builder&, std::span<const Expr> parameters)>;
  Expr call(std::string_view name, std::initializer_list<Expr> arguments, const HelperBody& body);
  // The same without the call: the index of the helper, whose parameters have the types of these arguments.
  std::size_t helper(std::string_view name, std::initializer_list<Expr> arguments, const HelperBody& body);

  // Each ends the current block and records its edges. A branch with equal targets becomes a jump.
  void jump(Block* target);
  void branch(Expr condition, Block* if_true, Block* if_false);
  void ret();

 private:
  Program& program_;
  Function& function_;
  Block* block_;
};

}  // namespace lockstep::ir
