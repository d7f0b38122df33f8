#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "recompiler/rdna/opcode.hpp"
#include "recompiler/support/result.hpp"

namespace lockstep::fuzz {

inline bool has(const rdna::OpcodeInfo& row, rdna::Effect effect) { return (row.effects & effect) != 0; }
bool is_memory_access(const rdna::OpcodeInfo& row);
inline bool is_vector_alu(rdna::Format format) { return format >= rdna::Format::Vop1 && format <= rdna::Format::Vop3p; }
unsigned source_count(const rdna::OpcodeInfo& row);

// Patterns are mnemonics in which * stands for any text, with spaces or commas between them.
bool is_named(const rdna::OpcodeInfo& row, std::string_view patterns);
Result<std::vector<rdna::Opcode>> opcodes_named(std::string_view patterns);  // each must name some

// Opcodes that a program takes or leaves together.
struct OpcodeFamily {
  std::uint32_t percent;  // of programs
  std::vector<rdna::Opcode> opcodes;
};

std::span<const OpcodeFamily> opcode_families();

// For the conditions of branches, in every program.
std::span<const rdna::Opcode> vector_conditions();
std::span<const rdna::Opcode> scalar_conditions();

}  // namespace lockstep::fuzz
