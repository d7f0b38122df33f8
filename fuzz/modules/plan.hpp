#pragma once

#include <cstdint>
#include <vector>

#include "fuzz/choices.hpp"

namespace lockstep::fuzz::modules {

// An F32 may hold any bits, so it is only moved, cast and tested for NaN. Float arithmetic makes its own operands.
// A Vector is four U32, and a Record is a struct of the same. Pointers are Other.
enum class Type : std::uint8_t { U32, Bool, I32, F32, U8, U16, U64, Vector, Record, Other };

enum class Statement : std::uint8_t {
  Arithmetic,
  Logic,
  Repeat,
  Identity,
  Composite,
  Casts,
  Floats,
  OutOfDomain,
  ReadOnlyLoad,
  WritableAccess,
  Table,
  Local,
  Call,
  If,
  Switch,
  Loop,
  Chain,
};

// All that is decided about a module before its code. Each leaves features out, so that those it has meet often.
struct Plan {
  std::uint32_t version = 0;
  std::uint32_t invocations = 1;
  std::vector<Statement> statements;  // to pick from; a repeat is a weight
  std::vector<Type> integers;         // likewise
  std::uint32_t length = 1;           // of the entry point, in statements
  std::uint32_t nesting = 1;
  std::uint32_t switch_width = 1;
  std::uint32_t helpers = 0;
  bool specialization = false;
  bool constant_expressions = false;  // OpSpecConstantOp and OpSpecConstantComposite
  bool duplicate_constants = false;
  bool unused_constants = false;
  bool dead_code = false;
  bool early_exits = false;
  bool unreachable_blocks = false;
  bool direct_decorations = false;
  bool group_decorations = false;
  bool names = false;
  bool lines = false;
};

Plan make_plan(Choices& choices);

}  // namespace lockstep::fuzz::modules
