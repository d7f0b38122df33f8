#pragma once

#include <span>
#include <vector>

#include "recompiler/ir/program.hpp"
#include "recompiler/spirv/emitter/writer.hpp"

namespace lockstep::spirv::emitter {

// The ids of one function's IR values. A value stays in SSA form while the test it was made under is open; if it still
// has uses to come when that test closes, it moves to a variable.
class Values {
 public:
  Values(FunctionWriter& code, const ir::Function& function);

  void define(const ir::Value& value, Id id);
  // Call once for each operand of each value in the function.
  Id use(const ir::Value& value);
  std::span<const Id> use_operands(const ir::Value& user);  // valid until the next call

  // Predecessors write this variable and only the phi itself reads it, which makes the copies parallel.
  Variable inbox(const ir::Value& phi);

  void open_test(Id condition);
  void begin_else();
  void close_test();

  // Around code that will be written again on another path, so that its uses count as still to come.
  void begin_clone();
  void end_clone();

 private:
  struct Entry {
    Id id = 0;
    std::uint32_t uses_written = 0;
    bool at_home = false;  // the latest definition has been stored
    Id home = 0;           // both are variables of the value's type
    Id inbox = 0;
  };
  struct Test {
    Selection selection;
    std::size_t first_held = 0;
  };

  [[nodiscard]] bool has_uses_left(const ir::Value& value) const {
    return entries_[value.id].uses_written != value.uses().size();
  }
  void release_innermost();

  FunctionWriter& code_;
  std::vector<Entry> entries_;          // by value id
  std::vector<const ir::Value*> held_;  // those that have an id
  std::vector<Test> tests_;
  std::vector<Id> operands_;
  bool in_clone_ = false;
  std::vector<const ir::Value*> clone_uses_;
  std::size_t held_before_clone_ = 0;
};

}  // namespace lockstep::spirv::emitter
