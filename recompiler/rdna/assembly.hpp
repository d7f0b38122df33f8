#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "recompiler/support/bytes.hpp"
#include "recompiler/support/result.hpp"

// Assembly text, in LLVM's syntax for gfx1013. LLVM is reached on demand; without it these fail with Environment.
namespace lockstep::rdna {

// Labels and comments are allowed. An error is BadInput and starts with "line N: ", counted from `first_line`.
Result<Words> assemble(std::string_view text, unsigned wave_size, int first_line = 1);

struct AssemblyLine {
  std::size_t index = 0;  // of its first word
  std::string text;
};

// One line for each instruction; `.long` where the text would not assemble to the same words.
Result<std::vector<AssemblyLine>> disassemble(std::span<const std::uint32_t> code, unsigned wave_size);

// Text with labels at branch targets that assembles to exactly `code`. Without LLVM every line is `.long`.
std::string to_assembly(std::span<const std::uint32_t> code, unsigned wave_size);

// Such as "19.1.7".
Result<std::string> llvm_version();

}  // namespace lockstep::rdna
