#pragma once

#include <cstdint>

#include "recompiler/rdna/code_object_writer.hpp"

namespace lockstep {

// The same program with what a real GPU needs and the interpreter does not: a wait after every access, and the
// instructions that keep gfx10's hazards apart. It is Unsupported if this chip lacks an opcode, if one could stall or
// trap it, or if code would have to move under an address that the program computes.
Result<Words> code_for_hardware(const Words& code, const rdna::Processor& processor);

}  // namespace lockstep
