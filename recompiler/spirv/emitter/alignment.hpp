#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "recompiler/ir/program.hpp"
#include "recompiler/shader.hpp"

namespace lockstep::spirv::emitter {

// What the code and the user data show of the low bits of addresses.
class Alignment {
 public:
  // Only these values, and those that they come from, are analysed.
  Alignment(const ir::Function& main, std::span<const ir::Value* const> addresses, const Launch& launch, Fault fault);

  // The low two bits of an operand of this access, which is among the addresses, if they are the same whenever its
  // predicate holds.
  [[nodiscard]] std::optional<std::uint32_t> byte_in_dword(const ir::Value& access, unsigned operand) const;

  // The lowest `count` bits of a value are those of `bits`, which has no others.
  struct LowBits {
    std::uint32_t count = 0;
    std::uint64_t bits = 0;

    bool operator==(const LowBits&) const = default;
  };
  using Fact = std::optional<LowBits>;  // nothing until some definition has reached the value

 private:
  std::vector<std::uint32_t> find_sources(const ir::Function& main, std::span<const ir::Value* const> addresses);
  [[nodiscard]] Fact fact_of(const ir::Value& value) const;
  [[nodiscard]] Fact derive(const ir::Value& value, std::span<const Fact> operands) const;
  Fact fact_under(const ir::Value& predicate, const ir::Value& value, unsigned& budget) const;

  const Launch& launch_;
  Fault fault_;
  std::vector<std::uint32_t> places_;  // by value id: where its fact is; 0 if it has none
  std::vector<Fact> facts_;
};

}  // namespace lockstep::spirv::emitter
