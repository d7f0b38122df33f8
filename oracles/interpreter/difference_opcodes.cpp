// Sums of absolute differences between a source a and a reference b, added to c. The masked forms skip the fields in
// which the reference is zero, and the quad forms slide a window of four bytes along a.
#include <algorithm>

#include "oracles/interpreter/dispatch.hpp"
#include "oracles/interpreter/semantics.hpp"

namespace lockstep::interp {
namespace {

constexpr unsigned windows = 4;

u64 distance(u64 source, u64 reference, unsigned field_size, bool masked = false) {
  u64 total = 0;
  for (unsigned first = 0; first < 32; first += field_size) {
    const u64 x = field(source, first, field_size);
    const u64 y = field(reference, first, field_size);
    if (y != 0 || !masked) total += std::max(x, y) - std::min(x, y);
  }
  return total;
}

u64 fitted(const Step& step, u64 sum, unsigned width) {
  return step.clamp ? std::min(sum, low_mask(width)) : sum & low_mask(width);
}

template <bool Masked>
u64 packed_quad(Lane& l) {
  u64 result = 0;
  for (unsigned i = 0; i < windows; ++i) {
    result |= fitted(*l.step, distance(l.a >> i * 8, l.b, 8, Masked) + field(l.c, i * 16, 16), 16) << i * 16;
  }
  return result;
}

Marked lane_operand(const Wave& wave, const Step& step, unsigned i, unsigned lane) {
  const OperandType type = step.info->sources[i];
  if (!is_vgpr(step.src[i])) return wave.scalar(step.src[i], type, step.literal);
  const Marked low = wave.vgpr(step.src[i])[lane];
  const Marked high = wave.width(type) == 64 ? wave.vgpr(step.src[i], 1)[lane] : Marked{};
  return {low.value | high.value << 32, low.open | high.open << 32};
}

// The only ALU opcode with 128-bit operands, which the vector ALU's columns cannot hold.
void wide_masked_quad(Dispatch& dispatch, Wave& wave, const Step& step) {
  if ((step.abs | step.neg | step.op_sel) != 0) refuse("a modifier on this instruction");
  dispatch.progress.work += u64{windows} * wave.size;
  for (const unsigned lane : SetBits{wave.active_lanes()}) {
    const Marked source = lane_operand(wave, step, 0, lane);
    const Marked reference = lane_operand(wave, step, 1, lane);
    std::array<Marked, windows> sums;
    for (unsigned i = 0; i < windows; ++i) {
      const Marked window = field(source, i * 8, 32);
      const Marked start = wave.vgpr(step.src[2], i)[lane];
      sums[i] = {fitted(step, distance(window.value, reference.value, 8, true) + start.value, 32),
                 (window.open | reference.open | start.open) != 0 ? all_ones : 0};
    }
    for (unsigned i = 0; i < windows; ++i) wave.writable_vgpr(step.dst, i).set(lane, sums[i]);
  }
}

}  // namespace

void add_difference_opcodes(SemanticsTable& table) {
  table.add("v_sad_u8", {[](Lane& l) { return distance(l.a, l.b, 8) + l.c; }, Saturates});
  table.add("v_sad_hi_u8", {[](Lane& l) { return (distance(l.a, l.b, 8) << 16) + l.c; }, Saturates});
  table.add("v_sad_u16", {[](Lane& l) { return distance(l.a, l.b, 16) + l.c; }, Saturates});
  table.add("v_sad_u32", {[](Lane& l) { return distance(l.a, l.b, 32) + l.c; }, Saturates});
  table.add("v_msad_u8", {[](Lane& l) { return distance(l.a, l.b, 8, true) + l.c; }, Saturates});
  constexpr std::array<u64, 3> seven_bytes{low_mask(56), all_ones, all_ones};
  table.add("v_qsad_pk_u16_u8", {.function = packed_quad<false>, .used = seven_bytes});
  table.add("v_mqsad_pk_u16_u8", {.function = packed_quad<true>, .used = seven_bytes});
  table.add("v_mqsad_u32_u8", wide_masked_quad);
}

}  // namespace lockstep::interp
