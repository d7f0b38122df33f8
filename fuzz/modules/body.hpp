#pragma once

#include <vector>

#include "fuzz/modules/globals.hpp"

namespace lockstep::fuzz::modules {

// An instruction that is defined wherever its operands are visible, and so can be written again.
struct Recipe {
  Op opcode = Op::OpNop;
  Type type = Type::Other;
  Words ids;
  Words literals;
  Id pointer_type = 0;  // for Type::Other
};

struct Local {
  Id id = 0;
  std::uint32_t length = 0;  // 0 for a scalar
  bool indexed = false;      // by values known only at run time
};

// The code of one function, and the values that dominate the place being written.
class Body {
 public:
  Body(Globals& shared, const Helper& signature);

  Id make(const Recipe& recipe);
  Id op(Op opcode, Type type, const Words& ids, const Words& literals = {}) {
    return make({opcode, type, ids, literals});
  }
  Id word(Op opcode, const Words& ids) { return op(opcode, Type::U32, ids); }
  Id test(Op opcode, const Words& ids) { return op(opcode, Type::Bool, ids); }
  Id masked(Id value, std::uint32_t mask) { return word(Op::OpBitwiseAnd, {value, globals.word(mask)}); }
  // For what must not be repeated elsewhere. `id` is a result that has been mentioned already, if any.
  Id once(Op opcode, Type type, const Words& operands, Id id = 0);
  void effect(Op opcode, const Words& operands) { append(code_, opcode, operands); }

  Id pointer(spv::StorageClass storage, const Words& base_and_indices);
  Id buffer_word(Id buffer, Id index);
  Id slot(Id buffer, std::uint32_t index);  // a word that belongs to this invocation
  Id load(Id from) { return word(Op::OpLoad, {from}); }
  const Local& any_local();

  // A visible value; with `fixed`, one that follows from constants.
  Id pick(Type type, bool fixed = false);
  Id pick_varying(Type type);  // never a constant itself
  const Recipe* pick_recipe();
  Id from_word(Type type, Id value);
  Id to_word(Id value);

  [[nodiscard]] Id block() const { return block_; }
  void begin_block(Id label);
  [[nodiscard]] std::size_t mark() const { return scope_.size(); }
  void observe(std::size_t since);  // adds the values made since the mark to the checksum
  void forget(std::size_t since);
  void return_value();
  void finish();

  Globals& globals;
  Choices& choices;
  Id own_buffer = 0;  // a descriptor that no other function uses

 private:
  Id define(Id id, Type type, bool fixed);

  Type result_;
  Words head_;  // up to and including the variables
  Words code_;
  Id block_ = 0;
  Id first_slot_ = 0;
  Words scope_;
  std::vector<Recipe> recipes_;
  std::vector<Local> locals_;
};

}  // namespace lockstep::fuzz::modules
