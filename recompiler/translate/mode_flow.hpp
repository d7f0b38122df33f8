#pragma once

#include <cstdint>
#include <vector>

#include "recompiler/cfg/code_graph.hpp"
#include "recompiler/shader.hpp"
#include "recompiler/translate/wave.hpp"

// Float instructions are lowered for one mode at a time, so the MODE register is followed at compile time.
namespace lockstep::translate {

// What is known of MODE at one point of the code. A bit is open where it depends on the path taken or on data.
class ModeState {
 public:
  explicit ModeState(const FloatMode& mode);

  // Each gives some value for the open bits.
  [[nodiscard]] std::uint32_t bits() const { return bits_; }
  [[nodiscard]] FloatMode assumed() const;

  [[nodiscard]] bool is_static(std::uint32_t mask) const { return (open_ & mask) == 0; }
  // One open bit that could change what this vector instruction gives, or zero.
  [[nodiscard]] std::uint32_t open_bit(const rdna::Instruction& instruction) const;
  [[nodiscard]] ModeState with(std::uint32_t mask, std::uint32_t bits) const;

  void step(const rdna::Instruction& instruction);
  // Opens what differs in `other`. Says whether that changed anything.
  bool merge(const ModeState& other);

 private:
  std::uint32_t bits_;
  std::uint32_t open_ = 0;
};

// Lowers a read or write of MODE. False for any other instruction.
bool lower_mode_access(Wave& wave, const rdna::Instruction& instruction, const ModeState& before);

// The state at the start of each block.
std::vector<ModeState> trace_modes(const cfg::CodeGraph& graph, const FloatMode& at_launch);

}  // namespace lockstep::translate
