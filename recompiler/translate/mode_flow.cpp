#include "recompiler/translate/mode_flow.hpp"

#include <bit>
#include <optional>

namespace lockstep::translate {
namespace {

using rdna::Opcode;
using rdna::OperandType;

constexpr unsigned round32_at = 0;
constexpr unsigned round16_at = 2;
constexpr unsigned denorm32_at = 4;
constexpr unsigned denorm16_at = 6;
constexpr unsigned dx10_clamp_at = 8;
constexpr unsigned ieee_at = 9;
constexpr unsigned fp16_overflow_at = 23;
constexpr std::uint32_t float_fields = 0x3ff | 1U << fp16_overflow_at;

struct Field {
  unsigned offset;
  std::uint32_t mask;  // in place
};

// The hwreg() operand of s_getreg and s_setreg, if it names a part of MODE.
std::optional<Field> mode_field(std::uint16_t hwreg) {
  constexpr unsigned mode_register = 1;
  const unsigned offset = hwreg >> 6 & 31;
  const unsigned width = (hwreg >> 11) + 1;
  if ((hwreg & 63) != mode_register) return std::nullopt;
  return Field{offset, static_cast<std::uint32_t>(((1ULL << width) - 1) << offset)};
}

std::optional<Field> written_field(const rdna::Instruction& instruction) {
  switch (instruction.opcode) {
    case Opcode::s_round_mode: return Field{round32_at, 0xf << round32_at};
    case Opcode::s_denorm_mode: return Field{denorm32_at, 0xf << denorm32_at};
    case Opcode::s_setreg_b32:
    case Opcode::s_setreg_imm32_b32: return mode_field(instruction.simm16);
    default: return std::nullopt;
  }
}

// In place. For all writes but s_setreg_b32.
std::uint32_t written_constant(const rdna::Instruction& instruction, const Field& field) {
  const bool has_literal = instruction.opcode == Opcode::s_setreg_imm32_b32;
  return (has_literal ? instruction.literal : std::uint32_t{instruction.simm16}) << field.offset & field.mask;
}

// The rounding and denormal fields that govern a type. None for an integer.
std::uint32_t fields_of(OperandType type) {
  if (type == OperandType::F32) return 3 << round32_at | 3 << denorm32_at;
  if (type == OperandType::F64) return 3 << round16_at | 3 << denorm16_at;
  if (type != OperandType::F16 && type != OperandType::PackedF16) return 0;
  return 3 << round16_at | 3 << denorm16_at | 1 << fp16_overflow_at;
}

std::uint32_t fields_read_by(const rdna::Instruction& instruction) {
  constexpr std::uint32_t input_denormals = 1 << denorm32_at | 1 << denorm16_at;
  const rdna::OpcodeInfo& info = rdna::info(instruction.opcode);
  // v_fma_mix may take any source as an f16.
  const bool may_be_half = info.format == rdna::Format::Vop3p;
  const std::uint32_t source = fields_of(info.sources[0]) | (may_be_half ? fields_of(OperandType::F16) : 0);
  if (info.format == rdna::Format::Vopc) return source & input_denormals;
  const std::uint32_t result = fields_of(info.result);
  return (result != 0 ? result | (source & input_denormals) : source) | 1U << ieee_at |
         (instruction.clamp ? 1U << dx10_clamp_at : 0);
}

}  // namespace

ModeState::ModeState(const FloatMode& mode)
    : bits_(static_cast<std::uint32_t>(mode.round32 << round32_at | mode.round16 << round16_at |
                                       mode.denorm32 << denorm32_at | mode.denorm16 << denorm16_at |
                                       mode.dx10_clamp << dx10_clamp_at | mode.ieee << ieee_at |
                                       mode.fp16_overflow << fp16_overflow_at)) {}

FloatMode ModeState::assumed() const {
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

std::uint32_t ModeState::open_bit(const rdna::Instruction& instruction) const {
  return open_ == 0 ? 0 : std::bit_floor(open_ & fields_read_by(instruction));
}

ModeState ModeState::with(std::uint32_t mask, std::uint32_t bits) const {
  ModeState state = *this;
  state.bits_ = (bits_ & ~mask) | bits;
  state.open_ &= ~mask;
  return state;
}

void ModeState::step(const rdna::Instruction& instruction) {
  const auto field = written_field(instruction);
  if (!field) return;
  if (instruction.opcode == Opcode::s_setreg_b32) {
    open_ |= field->mask;
  } else {
    *this = with(field->mask, written_constant(instruction, *field));
  }
}

bool ModeState::merge(const ModeState& other) {
  const std::uint32_t before = open_;
  open_ |= other.open_ | (bits_ ^ other.bits_);
  return open_ != before;
}

bool lower_mode_access(Wave& wave, const rdna::Instruction& instruction, const ModeState& before) {
  ir::Builder& builder = wave.builder();
  const auto current = [&](std::uint32_t mask) {
    return before.is_static(mask) ? builder.u32(before.bits() & mask) : wave.mode() & mask;
  };
  if (instruction.opcode == Opcode::s_getreg_b32) {
    const auto field = mode_field(instruction.simm16);
    if (field) wave.write(instruction.dst, current(field->mask) >> field->offset);
    return field.has_value();
  }
  const auto field = written_field(instruction);
  if (!field) return false;
  if (instruction.opcode == Opcode::s_setreg_b32) {
    wave.set_mode(current(~field->mask) | ((wave.read(instruction.dst) << field->offset) & field->mask));
    return true;
  }
  const std::uint32_t bits = written_constant(instruction, *field);
  if ((bits & ~float_fields) != 0) wave.refuse("it turns on exceptions or debugging");
  wave.set_mode(current(~field->mask) | bits);
  return true;
}

// A block is revisited only when one of 32 bits opens, so the work is linear.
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
