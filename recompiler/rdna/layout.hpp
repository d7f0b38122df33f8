#pragma once

#include <cstdint>
#include <optional>

#include "recompiler/rdna/instruction.hpp"

// Where each encoding keeps its operands and modifiers, for codec.cpp.
namespace lockstep::rdna::layout {

constexpr std::uint64_t ones(unsigned width) { return (1ULL << width) - 1; }

inline bool has_result(const OpcodeInfo& row) { return row.result != OperandType::None; }
inline bool has_source(const OpcodeInfo& row, unsigned index) { return row.sources[index] != OperandType::None; }
inline bool has_effect(const OpcodeInfo& row, Effect effect) { return (row.effects & effect) != 0; }

// Which source is the constant that always follows the instruction.
std::optional<unsigned> constant_source(Opcode opcode);

// `bits` are the first two words. The instruction has its opcode and encoding already.
void read_fields(std::uint64_t bits, const OpcodeInfo& row, Instruction& in);

struct Written {
  std::uint64_t bits;
  const char* misfit;  // the name of a field that does not fit, or null
};

// Operands that the form implies are set in `in`.
Written write_fields(std::uint64_t header_bits, const OpcodeInfo& row, Instruction& in);

}  // namespace lockstep::rdna::layout
