#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "recompiler/rdna/opcode.hpp"

namespace lockstep::fuzz {

// ALU opcodes that a program takes or leaves together. The opcode table says all that is needed to use each of them.
struct OpcodeFamily {
  std::uint32_t percent;  // of programs
  std::vector<rdna::Opcode> opcodes;
};

std::span<const OpcodeFamily> opcode_families();

// For the conditions of branches, in every program.
std::span<const rdna::Opcode> vector_conditions();
std::span<const rdna::Opcode> scalar_conditions();

}  // namespace lockstep::fuzz
