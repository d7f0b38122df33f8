#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "recompiler/ir/program.hpp"
#include "recompiler/support/result.hpp"

// The IR as text, for tests and for reading. Helpers come first, in their order.
//
//   helper "twice" (u32) u32 {
//   b0:
//     %0 = u32 Parameter #0      ; # gives the immediate
//     %1 = u32 Mul %0, u32:2     ; constants stand where they are used
//     Return %1
//   }
//   main {
//   b0:
//     %0 = u32 LaneId
//     Jump -> b1
//   b1 from b0, b1:              ; the order of phi operands; if left out, that of the jumps in the text
//     %2 = u32 Phi %0, %3
//     %3 = u32 Call #0 %2
//     Jump -> b1
//   }
//
// Any word may follow % or name a block. The printer numbers both by position, so equal programs give equal text.
namespace lockstep::ir {

std::string print(const Program& program);

// Errors give the line. What parses may still break rules; see verify.hpp.
Result<Program> parse(std::string_view text);

inline constexpr std::uint32_t unnumbered = 0xffffffff;

// By Value::id, each value's position among all that stand in the function's blocks.
std::vector<std::uint32_t> number_in_order(const Function& function);

}  // namespace lockstep::ir
