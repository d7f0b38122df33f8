#pragma once

#include <cstdint>
#include <vector>

#include "oracles/interpreter/interpreter.hpp"
#include "recompiler/rdna/instruction.hpp"

namespace lockstep::interp {

// FLAT_SCRATCH has no operand number, so it borrows two that name nothing.
inline constexpr rdna::Operand flat_scratch_lo = 210;
inline constexpr rdna::Operand flat_scratch_hi = 211;

struct SnapshotOptions {
  std::size_t instruction = 0;  // word index
  std::uint64_t group = 0;
  std::uint64_t visit = 0;               // of each wave to the instruction, from 0; its last, if it makes fewer
  std::vector<rdna::Operand> registers;  // VGPRs, SGPRs, VCC, EXEC, M0, SCC or FLAT_SCRATCH, by the word
};

// Of the threads whose waves reach the instruction, in their order. Open bits have whatever value the run gave them.
struct Snapshot {
  std::uint32_t threads = 0;
  std::vector<Words> values;  // for each register, for each thread
  FloatMode mode;
};

// Runs the shader as run() does, and notes registers just before an instruction.
Snapshot snapshot(const Shader& shader, const Memory& memory, const Options& options, const SnapshotOptions& wanted);

}  // namespace lockstep::interp
