// Every lane makes a scalar load. A scalar store or atomic is left to lane 0, whatever EXEC holds.
#include <algorithm>

#include "recompiler/translate/memory/atomics.hpp"
#include "recompiler/translate/memory/buffer.hpp"

namespace lockstep::translate {
namespace {

using ir::Op;
using rdna::Opcode;
using rdna::OperandType;

bool writes_memory(const rdna::OpcodeInfo& info) { return info.sources[0] != OperandType::None; }

// The two low bits of every part of a scalar address are ignored.
class ScalarAddress {
 public:
  ScalarAddress(Wave& wave, const rdna::Instruction& instruction)
      : immediate_(signed_offset(instruction.memory.offset & ~3U, 21)) {
    const rdna::MemoryFields& memory = instruction.memory;
    const std::string_view mnemonic = rdna::info(instruction.opcode).mnemonic;
    const Expr offset = wave.read(memory.soffset);
    start_ = mnemonic.starts_with("s_scratch") ? zero_extend(offset) * 64 : zero_extend(offset & ~3U);
    if (!mnemonic.starts_with("s_buffer")) {
      start_ = (wave.read_pair(memory.base) & ~3ULL) + start_;
      return;
    }
    if (immediate_ < 0) wave.refuse("a negative offset");
    buffer_.emplace(wave, memory.base);
  }

  [[nodiscard]] Location dword(unsigned index) const {
    const Expr place = displaced(start_, immediate_ + std::int64_t{index} * 4);
    return buffer_ ? buffer_->locate_scalar(place) : Location{place, place.builder->boolean(true)};
  }

 private:
  std::int64_t immediate_;
  Expr start_;
  std::optional<Buffer> buffer_;
};

void lower_atomic(Wave& wave, const rdna::Instruction& instruction, const Atomic& atomic, const Location& at,
                  const MemoryContext& context) {
  const rdna::MemoryFields& memory = instruction.memory;
  const Expr a = atomic.read(wave, memory.data);
  const Expr b = atomic.compares() ? atomic.read(wave, memory.data, atomic.dwords()) : Expr{};
  const Expr old = atomic.apply(wave, at.only_if(eq(wave.lane(), 0)), a, b, context);
  if (!memory.glc) return;
  const auto from_first_lane = [](Expr dword, Expr /*same*/) { return binary(Op::Shuffle, dword, 0); };
  wave.write(instruction.dst, per_dword(old, old, from_first_lane));
}

}  // namespace

bool changes_scalar_cache(const cfg::CodeGraph& graph) {
  const auto changes = [](const cfg::PlacedInstruction& placed) {
    const rdna::OpcodeInfo& info = rdna::info(placed.instruction.opcode);
    return info.format == rdna::Format::Smem && (writes_memory(info) || info.opcode == Opcode::s_dcache_inv);
  };
  return std::ranges::any_of(
      graph.blocks, [&](const cfg::CodeBlock& block) { return std::ranges::any_of(block.instructions, changes); });
}

void lower_scalar_memory(Wave& wave, const rdna::Instruction& instruction, const MemoryContext& context) {
  const rdna::OpcodeInfo& info = rdna::info(instruction.opcode);
  ir::Builder& builder = wave.builder();
  if (info.result == OperandType::None && !writes_memory(info)) return;  // cache controls
  if (info.opcode == Opcode::s_get_waveid_in_workgroup) return wave.write(instruction.dst, builder.emit(Op::WaveId));
  if (info.opcode == Opcode::s_memtime || info.opcode == Opcode::s_memrealtime) return wave.refuse();

  const ScalarAddress address(wave, instruction);
  builder.emit(Op::WaveFence);
  if (const auto atomic = Atomic::of(info)) return lower_atomic(wave, instruction, *atomic, address.dword(0), context);
  if (writes_memory(info)) {
    for (unsigned index = 0; index < rdna::register_count(info.sources[0], wave.size()); ++index) {
      const Location to = address.dword(index).only_if(eq(wave.lane(), 0));
      builder.emit(Op::StoreGlobal, {to.address, wave.read(instruction.memory.data, index), to.enabled});
    }
    return;
  }
  const Op load = context.scalar_cache_changes || instruction.memory.glc ? Op::LoadGlobal : Op::LoadScalar;
  for (unsigned index = 0; index < rdna::register_count(info.result, wave.size()); ++index) {
    const Location from = address.dword(index);
    wave.write(instruction.dst, index, builder.emit(load, {from.address, from.enabled}));
  }
}

}  // namespace lockstep::translate
