#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "oracles/machine/arithmetic/arithmetic.hpp"
#include "oracles/machine/arithmetic/builder.hpp"

// How each instruction is taken apart. Every rule checks its operands before it touches them.
namespace lockstep::machine {

// One component's operands, and the type of its result.
struct ComponentOperands {
  Scalar a, b, c;
  ScalarType type;
};

// A set of scalar types, a bit for each.
using TypeSet = std::uint8_t;
constexpr TypeSet only(ScalarType type) { return static_cast<TypeSet>(1U << static_cast<unsigned>(type)); }
constexpr bool contains(TypeSet set, ScalarType type) { return (set & only(type)) != 0; }
inline constexpr TypeSet bools = only(ScalarType::Bool);
inline constexpr TypeSet integers =
    only(ScalarType::Int8) | only(ScalarType::Int16) | only(ScalarType::Int32) | only(ScalarType::Int64);
inline constexpr TypeSet short_floats = only(ScalarType::Float16) | only(ScalarType::Float32);
inline constexpr TypeSet floats = short_floats | only(ScalarType::Float64);
inline constexpr TypeSet as_first = 0;  // the very type of the first operand

// The instruction being lowered. Its result and each operand have at least one part.
struct Lowering {
  Builder& build;
  const ArithmeticInstruction& instruction;
  std::vector<Scalar>& result;

  [[nodiscard]] std::span<const Scalar> operand(std::size_t index) const { return instruction.operands[index].parts; }
  [[nodiscard]] std::size_t size() const { return instruction.result.size(); }
  [[nodiscard]] ScalarType type() const { return instruction.result[0]; }
  // Whether there are this many operands, and the parts of the result have one type, from the set.
  [[nodiscard]] bool is(std::size_t operand_count, TypeSet types) const;
  // Whether the operand has this many parts, of one type from the set.
  [[nodiscard]] bool has(std::size_t index, std::size_t parts, TypeSet types) const;
};

// An instruction is lowered component by component, or else as a whole; an unknown one has neither function.
struct Rule {
  Scalar (*component)(Builder&, const ComponentOperands&) = nullptr;
  std::uint8_t operand_count = 0;
  TypeSet first = 0;
  TypeSet others = as_first;
  TypeSet result = as_first;
  bool (*whole)(const Lowering&) = nullptr;  // false for operands of the wrong type or count
};
constexpr Rule as_a_whole(bool (*whole)(const Lowering&)) { return {.whole = whole}; }

Rule core_rule(spv::Op opcode);
Rule glsl_rule(std::uint32_t number);
// The part of each that deals in vectors and matrices.
Rule core_geometry_rule(spv::Op opcode);
Rule glsl_geometry_rule(std::uint32_t number);

}  // namespace lockstep::machine
