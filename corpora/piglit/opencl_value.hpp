#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "recompiler/support/bytes.hpp"
#include "recompiler/support/result.hpp"

namespace lockstep::piglit {

// An OpenCL C scalar or vector type.
struct ValueType {
  enum class Kind : std::uint8_t { Signed, Unsigned, Float };

  Kind kind = Kind::Signed;
  std::uint32_t scalar_bytes = 4;
  std::uint32_t components = 1;

  // A vector of three takes the room of four.
  [[nodiscard]] std::uint32_t bytes() const { return scalar_bytes * (components == 3 ? 4 : components); }
  // Of a component in an array, counted without the padding.
  [[nodiscard]] std::size_t offset_of(std::size_t component) const {
    return component / components * bytes() + component % components * scalar_bytes;
  }
};

struct Tolerance {
  double amount = 0;
  bool in_ulps = false;
};

// "uint", "float4" ...
Result<ValueType> parse_value_type(std::string_view name);

// The bits of one component. Integers wrap, as in a C cast.
Result<std::uint64_t> parse_component(std::string_view text, const ValueType& type);

struct WrongValue {
  std::size_t component = 0;
  std::uint64_t expected = 0;
  std::uint64_t actual = 0;
};

// The components that are further from the expected ones than the tolerance allows. Any NaN stands for any other, and
// zeros of either sign are equal. `actual` is at least as long as `expected`.
std::vector<WrongValue> wrong_values(const ValueType& type, std::span<const std::uint8_t> expected,
                                     std::span<const std::uint8_t> actual, const Tolerance& tolerance);

}  // namespace lockstep::piglit
