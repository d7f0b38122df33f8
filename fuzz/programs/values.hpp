#pragma once

#include <cstdint>

#include "fuzz/choices.hpp"
#include "recompiler/rdna/opcode.hpp"

// Words for inputs and constants. An f64 is given by its high word, and a word holds two 16-bit values.
namespace lockstep::fuzz {

bool is_float(rdna::OperandType type);
bool is_16_bit(rdna::OperandType type);
bool is_wide(rdna::OperandType type);                  // more than one register
rdna::OperandType element_of(rdna::OperandType type);  // of a packed type; any other is its own

// A value at or next to a place where arithmetic of this type changes its behaviour.
std::uint32_t edge_value(Choices& choices, rdna::OperandType type);

// Floats are near 1 and use their whole significand, so that chains stay finite and each rounding shows.
std::uint32_t ordinary_value(Choices& choices, rdna::OperandType type);

}  // namespace lockstep::fuzz
