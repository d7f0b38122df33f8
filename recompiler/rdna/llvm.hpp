#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "recompiler/support/bytes.hpp"
#include "recompiler/support/result.hpp"

// LLVM's assembler and disassembler for gfx1013, unchecked. Use assembly.hpp instead.
namespace lockstep::rdna::llvm {

struct Diagnostic {
  int line = 0;  // from 1; 0 when LLVM names none
  std::string message;
};

struct Assembled {
  std::vector<Diagnostic> errors;
  Bytes object;  // an ELF file, when there are no errors
};

Result<Assembled> assemble(const std::string& text, unsigned wave_size);

// The text of each instruction; empty where LLVM does not read exactly these words as one instruction.
Result<std::vector<std::string>> disassemble(std::span<const std::span<const std::uint32_t>> instructions,
                                             unsigned wave_size);

Result<std::string> version();

}  // namespace lockstep::rdna::llvm
