#pragma once

#include "recompiler/spirv/specialize/tables.hpp"

namespace lockstep::spirv::specializer {

// Makes the specialization constants plain, and enters the module's types and constants in the tables.
Status substitute(Tables& tables, std::span<const SpecConstant> values);

// The result of a scalar operation, if its operands are constants and SPIR-V defines it for them.
std::optional<std::uint32_t> evaluate(const Tables& tables, Op opcode, Id type, std::span<const Id> operands);

// Turns an instruction of a function into a constant of the module: an equal one, or a new one with the same id.
Status make_constant(Tables& tables, const Instruction& instruction, std::uint32_t bits);

}  // namespace lockstep::spirv::specializer
