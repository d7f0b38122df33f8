#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>

// The machine takes every value apart into scalars. A register holds one scalar for each invocation of a workgroup,
// side by side, so that one step is one loop that the compiler can vectorise.
namespace lockstep::machine {

// A lane of a register is 8 bytes for 64-bit types and 4 for all others, zero-extended. A Bool is 0 or 1.
enum class ScalarType : std::uint8_t { Bool, Int8, Int16, Int32, Int64, Float16, Float32, Float64 };

constexpr bool is_wide(ScalarType type) { return type == ScalarType::Int64 || type == ScalarType::Float64; }

// Registers are padded to a multiple of this many lanes, and aligned to 64 bytes.
inline constexpr std::size_t lane_block = 16;

struct Scalar {
  std::uint32_t id = 0;  // dense
  ScalarType type = ScalarType::Bool;
};

// A pure operation on up to three registers; absent ones are null. It runs on inactive and undefined lanes too, so it
// must be harmless for any bits. The result register is none of the operands.
using LaneFunction = void (*)(void* result, const void* a, const void* b, const void* c, std::size_t lanes);

// Sets a bit for each lane whose result SPIR-V leaves undefined, and clears the others. Returns whether any is set.
using LaneTest = bool (*)(std::uint64_t* lane_bits, const void* a, const void* b, const void* c, std::size_t lanes);

// A result is also undefined where an operand is; the machine sees to that.
struct Kernel {
  LaneFunction compute = nullptr;
  LaneTest undefined = nullptr;  // null if every input has a result
  const char* cause = nullptr;   // what `undefined` found, such as "a shift by the width or more"
  std::int8_t decided_by = -1;   // of a logical and or or: the operand value that makes the other operand irrelevant
};

// Where lowered instructions go.
class ScalarSink {
 public:
  virtual ~ScalarSink() = default;

  virtual Scalar constant(ScalarType type, std::uint64_t bits) = 0;
  // Null unless the scalar is a constant, so that a kernel needs no test where the constant shows that it passes.
  [[nodiscard]] virtual const std::uint64_t* constant_bits(Scalar scalar) const = 0;
  virtual Scalar apply(const Kernel& kernel, ScalarType result, std::initializer_list<Scalar> operands) = 0;
  // Undefined only where the condition or the chosen side is.
  virtual Scalar select(Scalar condition, Scalar if_true, Scalar if_false) = 0;
};

}  // namespace lockstep::machine
