#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "recompiler/rdna/instruction.hpp"
#include "recompiler/shader.hpp"
#include "recompiler/support/bytes.hpp"

namespace lockstep::fuzz {

constexpr rdna::Operand nth(rdna::Operand first, std::size_t index) {
  return static_cast<rdna::Operand>(first + index);
}

// A register or a constant.
struct Source {
  Source(rdna::Operand operand = 0) : field(operand) {}
  static Source literal(std::uint32_t bits);
  static Source integer(std::int64_t value);  // inline where it can be

  rdna::Operand field;
  std::uint32_t literal_bits = 0;
};

inline Source number(std::int64_t value) { return Source::integer(value); }

using Sources = std::array<Source, 3>;

// At most one of the sources may be a literal, or all with the same bits.
rdna::Instruction make_instruction(rdna::Opcode opcode, rdna::Operand dst, const Sources& sources);

// Raw 32-bit data with no stride, bounded by the region's size.
void add_descriptor(Words& user_sgprs, const Region& region);

// Machine code under construction. Places are word indices.
class CodeWriter {
 public:
  // In the short encoding if that can hold it. An instruction that no encoding can hold is the generator's bug.
  void add(rdna::Instruction instruction);
  void add(rdna::Opcode opcode, rdna::Operand dst = 0, const Sources& sources = {});
  void add_compare(rdna::Opcode opcode, rdna::Operand mask, const Sources& sources);
  void add_memory(rdna::Opcode opcode, rdna::Operand dst, const rdna::MemoryFields& fields);
  void add_immediate(rdna::Opcode opcode, std::uint32_t simm16, rdna::Operand dst = 0, std::uint32_t literal = 0);
  void wait_for_memory() { add(rdna::Opcode::s_waitcnt); }

  // Appends a copy of code that has no branch.
  void repeat(std::size_t first, std::size_t end);

  // Appends code whose branches all stay within it.
  void append(const Words& code) { code_.insert(code_.end(), code.begin(), code.end()); }
  [[nodiscard]] std::span<const std::uint32_t> since(std::size_t first) const {
    return std::span{code_}.subspan(first);
  }
  void take_back(std::size_t first) { code_.resize(first); }

  [[nodiscard]] std::size_t here() const { return code_.size(); }
  void branch_back(rdna::Opcode opcode, std::size_t target);
  // Returns the branch's place, for land() to point it at the code that then comes next.
  std::size_t branch_ahead(rdna::Opcode opcode, rdna::Operand dst = 0);
  void land(std::size_t branch) { aim(branch, here()); }

  // Leaves the address of later code in a pair of SGPRs, and changes SCC. Returns what land_address() needs.
  std::size_t address_ahead(rdna::Operand pair);
  void land_address(std::size_t literal);

  Words take() { return std::move(code_); }

 private:
  void aim(std::size_t branch, std::size_t target);

  Words code_;
};

}  // namespace lockstep::fuzz
