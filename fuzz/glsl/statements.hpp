#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "fuzz/glsl/expressions.hpp"

namespace lockstep::fuzz::glsl {

// Which invocations are known to run a statement together.
enum class Flow : std::uint8_t {
  Uniform,  // the whole workgroup, so barriers may stand here
  Nested,   // those that took the same ifs and are in the same turn of loops that have no jump
  Unknown,  // Vulkan promises nothing after a jump, in a switch or in a call
};

struct Scope {
  Flow flow = Flow::Unknown;
  std::uint32_t depth = 0;
  bool may_break = false;
  bool may_continue = false;
  bool may_return = false;
};

// Writes the body of one function. Every loop has a counter that nothing else writes, and at most four turns.
class Statements {
 public:
  Statements(Choices& choices, Expressions& expressions, bool has_subgroups)
      : choices_(choices), expressions_(expressions), has_subgroups_(has_subgroups) {}

  std::vector<Place> writable;
  std::vector<std::string> calls;  // patterns of whole statements

  // About `count` statements, nested ones included.
  std::string body(Scope scope, std::uint32_t count);

 private:
  void line(const Scope& scope, const std::string& text);
  void block(Scope scope);
  void statement(const Scope& scope);
  void simple_statement(const Scope& scope);
  void assignment(const Scope& scope);
  void jump(const Scope& scope);
  void selection(const Scope& scope);
  void loop(const Scope& scope);
  void switch_statement(const Scope& scope);

  Choices& choices_;
  Expressions& expressions_;
  bool has_subgroups_;
  std::uint32_t budget_ = 0;
  std::string text_;
};

}  // namespace lockstep::fuzz::glsl
