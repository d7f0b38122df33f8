#pragma once

#include <span>

#include "recompiler/spirv/emitter/writer.hpp"

namespace lockstep::spirv::emitter {

// Writes an operation that depends on nothing but its operands. Gives 0 for any other.
Id emit_arithmetic(FunctionWriter& code, const ir::Value& value, std::span<const Id> operands);

}  // namespace lockstep::spirv::emitter
