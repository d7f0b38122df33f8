#pragma once

#include "recompiler/spirv/grammar.hpp"

// Defined in the file that generator/write_grammar_tables.cpp writes. Only grammar.cpp reads them.
namespace lockstep::spirv::tables {

struct InstructionSet {
  std::span<const OpcodeInfo> rows;
  std::span<const std::uint16_t> row_by_number;  // counted from 1; 0 where there is none
};

extern const InstructionSet core;
extern const InstructionSet glsl;
extern const std::span<const EnumerantInfo> enumerants;  // ordered by enumeration, then by value

}  // namespace lockstep::spirv::tables
