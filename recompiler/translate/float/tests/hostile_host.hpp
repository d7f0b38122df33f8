#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "recompiler/faults.hpp"
#include "recompiler/translate/float/lower_float.hpp"

namespace lockstep::translate::test {

using Operands = std::array<std::uint64_t, 3>;

// One lowered instruction, run on the worst host that Target allows. Its floats flush denormals, give zeros a made-up
// sign, and divide and take roots to about 21 bits. A NaN or an infinity, like an undefined operation, poisons all
// that depends on it, and a poisoned result throws.
class HostileHost {
 public:
  HostileHost(const rdna::Instruction& instruction, const FloatMode& mode, Fault fault = Fault::None);
  HostileHost(rdna::Opcode opcode, const FloatMode& mode, Fault fault = Fault::None);

  [[nodiscard]] bool is_supported() const { return outputs_.has_value(); }
  // The third operand is also the old destination.
  [[nodiscard]] std::uint64_t value(const Operands& operands, bool vcc = false) const;
  [[nodiscard]] bool flag(const Operands& operands) const;

 private:
  ir::Program program_;
  std::optional<VectorOutputs> outputs_;
};

}  // namespace lockstep::translate::test
