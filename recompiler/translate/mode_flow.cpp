#include "recompiler/translate/mode_flow.hpp"

namespace lockstep::translate {
namespace {

using rdna::Opcode;

constexpr unsigned round32_at = 0;
constexpr unsigned round16_at = 2;
constexpr unsigned denorm32_at = 4;
constexpr unsigned denorm16_at = 6;
constexpr unsigned dx10_clamp_at = 8;
constexpr unsigned ieee_at = 9;
constexpr unsigned fp16_overflow_at = 23;
constexpr std::uint64_t float_fields = 0x3ff | 1U << fp16_overflow_at;

struct Field {
  unsigned offset;
  std::uint32_t mask;  // in place
};

// The hwreg() operand of s_getreg and s_setreg, if it names float fields of MODE and nothing else.
std::optional<Field> float_field(std::uint16_t hwreg) {
  constexpr unsigned mode_register = 1;
  const unsigned offset = hwreg >> 6 & 31;
  const unsigned width = (hwreg >> 11) + 1;
  const std::uint64_t mask = ((1ULL << width) - 1) << offset;
  if ((hwreg & 63) != mode_register || (mask & ~float_fields) != 0) return std::nullopt;
  return Field{offset, static_cast<std::uint32_t>(mask)};
}

std::optional<Field> written_field(const rdna::Instruction& instruction) {
  switch (instruction.opcode) {
    case Opcode::s_round_mode: return Field{round32_at, 0xf << round32_at};
    case Opcode::s_denorm_mode: return Field{denorm32_at, 0xf << denorm32_at};
    case Opcode::s_setreg_b32:
    case Opcode::s_setreg_imm32_b32: return float_field(instruction.simm16);
    default: return std::nullopt;
  }
}

}  // namespace

ModeState::ModeState(const FloatMode& mode)
    : bits_(static_cast<std::uint32_t>(mode.round32 << round32_at | mode.round16 << round16_at |
                                       mode.denorm32 << denorm32_at | mode.denorm16 << denorm16_at |
                                       mode.dx10_clamp << dx10_clamp_at | mode.ieee << ieee_at |
                                       mode.fp16_overflow << fp16_overflow_at)) {}

std::optional<FloatMode> ModeState::known() const {
  if (unknown_ != 0) return std::nullopt;
  const auto pair = [&](unsigned at) { return static_cast<std::uint8_t>(bits_ >> at & 3); };
  const auto flag = [&](unsigned at) { return (bits_ >> at & 1) != 0; };
  return FloatMode{.round32 = pair(round32_at),
                   .round16 = pair(round16_at),
                   .denorm32 = pair(denorm32_at),
                   .denorm16 = pair(denorm16_at),
                   .ieee = flag(ieee_at),
                   .dx10_clamp = flag(dx10_clamp_at),
                   .fp16_overflow = flag(fp16_overflow_at)};
}

std::optional<std::uint32_t> ModeState::read(const rdna::Instruction& getreg) const {
  const auto field = float_field(getreg.simm16);
  if (!field || (field->mask & unknown_) != 0) return std::nullopt;
  return (bits_ & field->mask) >> field->offset;
}

void ModeState::step(const rdna::Instruction& instruction) {
  const auto field = written_field(instruction);
  if (!field) return;
  if (instruction.opcode == Opcode::s_setreg_b32) {
    unknown_ |= field->mask;
    return;
  }
  const std::uint32_t value =
      instruction.opcode == Opcode::s_setreg_imm32_b32 ? instruction.literal : instruction.simm16;
  bits_ = (bits_ & ~field->mask) | (value << field->offset & field->mask);
  unknown_ &= ~field->mask;
}

bool ModeState::merge(const ModeState& other) {
  const std::uint32_t before = unknown_;
  unknown_ |= other.unknown_ | (bits_ ^ other.bits_);
  return unknown_ != before;
}

bool writes_float_mode(const rdna::Instruction& instruction) { return written_field(instruction).has_value(); }

// A block is revisited only when one of eleven bits becomes unknown, so the work is linear.
std::vector<ModeState> trace_modes(const cfg::CodeGraph& graph, const FloatMode& at_launch) {
  std::vector<ModeState> states(graph.blocks.size(), ModeState(at_launch));
  std::vector<bool> reached(graph.blocks.size());
  std::vector<std::uint32_t> pending{0};
  reached[0] = true;
  while (!pending.empty()) {
    const cfg::CodeBlock& block = graph.blocks[pending.back()];
    ModeState state = states[pending.back()];
    pending.pop_back();
    for (const auto& placed : block.instructions) state.step(placed.instruction);
    for (const std::uint32_t successor : block.successors) {
      if (!reached[successor]) {
        reached[successor] = true;
        states[successor] = state;
      } else if (!states[successor].merge(state)) {
        continue;
      }
      pending.push_back(successor);
    }
  }
  return states;
}

}  // namespace lockstep::translate
