#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "recompiler/cfg/code_graph.hpp"
#include "recompiler/shader.hpp"

// Float instructions are lowered for one mode, so the MODE register is followed at compile time.
namespace lockstep::translate {

// What is known of the float fields of MODE at one point of the code.
class ModeState {
 public:
  explicit ModeState(const FloatMode& mode);

  // Nothing if a field depends on the path taken or on data.
  [[nodiscard]] std::optional<FloatMode> known() const;
  // What s_getreg_b32 reads, if that is a known part of the float fields.
  [[nodiscard]] std::optional<std::uint32_t> read(const rdna::Instruction& getreg) const;

  void step(const rdna::Instruction& instruction);
  // Forgets what differs in `other`. Says whether that changed anything.
  bool merge(const ModeState& other);

 private:
  std::uint32_t bits_;
  std::uint32_t unknown_ = 0;
};

// Whether this instruction's whole effect is a write to the float fields of MODE.
bool writes_float_mode(const rdna::Instruction& instruction);

// The state at the start of each block.
std::vector<ModeState> trace_modes(const cfg::CodeGraph& graph, const FloatMode& at_launch);

}  // namespace lockstep::translate
