#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "recompiler/ir/value.hpp"

namespace lockstep::ir {

struct Block {
  std::uint32_t id = 0;        // its index in Function::blocks()
  bool has_retired = false;    // some of its values wait for a sweep; see passes/rewrite.hpp
  std::vector<Value*> values;  // phis first, a terminator last
  std::vector<Block*> successors;
  std::vector<Block*> predecessors;

  [[nodiscard]] Value* terminator() const { return values.back(); }
  [[nodiscard]] std::span<Value* const> phis() const;
};

// Owns its blocks and values, whose addresses never change. Block 0 is the entry and has no predecessor.
class Function {
 public:
  explicit Function(std::string function_name);
  Function(Function&&) noexcept;
  Function& operator=(Function&&) noexcept;
  ~Function();

  std::string name;
  Type result = Type::Void;
  std::vector<Type> parameters;

  [[nodiscard]] std::span<Block* const> blocks() const;
  [[nodiscard]] std::uint32_t value_bound() const;  // above every Value::id

  Block* add_block();
  Value* create(Op op, Type type);                 // in no block yet
  Value* constant(Type type, std::uint64_t bits);  // cut to the type's width

  // Any value that was ever made here, even a constant or one that has left its block.
  [[nodiscard]] Value* value(std::uint32_t id) const;
  // Keeps only these blocks, and numbers them in this order. Edges are the caller's business.
  void set_blocks(std::vector<Block*> blocks);

 private:
  struct Storage;
  std::unique_ptr<Storage> storage_;
};

struct Program {
  Function main{"main"};
  // Shared code, such as integer float arithmetic: one block each, of Pure per-lane operations and LoadGlobal. A
  // helper may call only those before it.
  std::vector<std::unique_ptr<Function>> helpers;
};

// Records an edge at the end of both lists. Phis and terminators are the caller's business.
void add_edge(Block* from, Block* to);

}  // namespace lockstep::ir
