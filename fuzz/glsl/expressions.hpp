#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "fuzz/choices.hpp"

namespace lockstep::fuzz::glsl {

// An integer scalar or vector.
struct Type {
  std::uint32_t bits = 32;
  bool is_signed = false;
  std::uint32_t lanes = 1;

  [[nodiscard]] std::string name() const;
  bool operator==(const Type&) const = default;
};

// Something that a name can read. Its text is a pattern, so an index in it is drawn anew for each use.
struct Place {
  std::string text;
  Type type;
};

// Writes expressions that have no side effect, and one defined value whatever their operands hold.
//
// A pattern is GLSL with holes, which are filled from left to right:
//   $x  an expression of the type at hand      $T  that type's name
//   $k  a literal of that type                 $M  its bit count, less one
//   $s  an expression of its component type    $o  an expression of any type with as many components
//   $u  a uint expression                      $b  a bool expression
//   $i  an expression that is cheap, for an index
class Expressions {
 public:
  explicit Expressions(Choices& choices) : choices_(choices) {}

  std::vector<Place> readable;
  std::vector<std::string> pure_calls;  // patterns that give a uint

  Type any_type();
  std::string fill(std::string_view pattern, Type type = {}, std::uint32_t depth = 1);
  // A uint that depends on every bit of `value`.
  static std::string digest(const std::string& value, Type type);

 private:
  std::string hole(char letter, Type type, std::uint32_t depth);
  std::string value(Type type, std::uint32_t depth);
  std::string leaf(Type type);
  std::string literal(Type type);
  std::string condition(std::uint32_t depth);
  std::string_view operation(Type type);

  Choices& choices_;
  bool in_index_ = false;
};

}  // namespace lockstep::fuzz::glsl
