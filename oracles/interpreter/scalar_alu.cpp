// Feeds SOP1, SOP2, SOPK and SOPC instructions to their functions. They run whatever EXEC holds.
#include "oracles/interpreter/semantics.hpp"

namespace lockstep::interp {
namespace {

using rdna::operand::exec_lo;

Marked read(const Wave& wave, const Step& step, Operand source, OperandType type) {
  if (type == OperandType::None) return {};
  Marked x = wave.scalar(source, type, step.literal);
  if (step.semantics->has(Signed)) {
    const unsigned width = wave.width(type);
    x = {static_cast<u64>(sign_extend(x.value, width)), static_cast<u64>(sign_extend(x.open, width))};
  }
  return x;
}

std::array<Marked, 2> read_operands(const Wave& wave, const Step& step) {
  const Semantics& semantics = *step.semantics;
  if (step.encoding == rdna::Format::Sopk) {
    const u64 immediate = semantics.has(Signed) ? static_cast<u64>(sign_extend(step.simm16, 16)) : step.simm16;
    return {read(wave, step, step.dst, OperandType::B32), {immediate}};
  }
  const Marked first = read(wave, step, step.src[0], step.info->sources[0]);
  if (semantics.has(SavesExec | CopiesToExec)) return {first, read(wave, step, exec_lo, step.info->result)};
  if (semantics.has(Accumulates)) return {first, read(wave, step, step.dst, step.info->result)};
  return {first, read(wave, step, step.src[1], step.info->sources[1])};
}

}  // namespace

void run_scalar_alu(Dispatch&, Wave& wave, const Step& step) {
  const Semantics& semantics = *step.semantics;
  const auto [a, b] = read_operands(wave, step);
  const Marked c = semantics.has(TakesScc) ? wave.scc : Marked{};
  const unsigned width = wave.width(step.info->result);
  Lane lane{.a = a.value,
            .b = b.value,
            .c = c.value,
            .variant = semantics.variant,
            .source_width = wave.width(step.info->sources[0]),
            .width = width,
            .step = &step};
  OpenResult open;
  if ((a.open | b.open | c.open) != 0) open = spread_open_bits(semantics, lane, {a.open, b.open, c.open});
  const Marked result = field({semantics.function(lane), open.bits}, 0, width);

  if (width != 0) wave.set_scalar(step.dst, width, semantics.has(SavesExec) ? b : result);
  if (semantics.has(SavesExec | CopiesToExec)) wave.set_scalar(exec_lo, width, result);
  if (semantics.has(SccIfNonzero)) wave.scc = is_nonzero(result);
  if (semantics.has(SccFromFlag)) wave.scc = {lane.flag, open.flag};
}

}  // namespace lockstep::interp
