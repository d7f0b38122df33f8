#include "oracles/interpreter/tracer.hpp"

#include "oracles/interpreter/dispatch.hpp"

namespace lockstep::interp {
namespace {

namespace operand = rdna::operand;

struct NamedRegister {
  const char* name;
  Operand number;
};

constexpr std::array<NamedRegister, 6> named_registers{{{"vcc_lo", operand::vcc_lo},
                                                        {"vcc_hi", operand::vcc_hi},
                                                        {"exec_lo", operand::exec_lo},
                                                        {"exec_hi", operand::exec_hi},
                                                        {"m0", operand::m0},
                                                        {"scc", operand::scc}}};

struct Register {
  const char* name;
  int index;  // follows the name, unless negative
  Marked contents;
};

std::vector<Register> registers_of(const Wave& wave, unsigned lane) {
  std::vector<Register> all;
  for (int i = 0; i < 256; ++i) all.push_back({"v", i, wave.vgpr(operand::vgpr(i))[lane]});
  for (Operand i = 0; i < operand::sgpr_count; ++i) all.push_back({"s", i, wave.scalar(i, OperandType::B32)});
  for (const auto& [name, number] : named_registers) all.push_back({name, -1, wave.scalar(number, OperandType::B32)});
  all.push_back({"mode", -1, {mode_register(wave.mode)}});
  return all;
}

}  // namespace

void Tracer::execute(Dispatch& dispatch, Wave& wave, const Step& step) {
  const bool wanted = dispatch.progress.group == 0 && wave.index == wanted_.thread / wave.size &&
                      step.index >= wanted_.first_word && step.index < wanted_.end_word;
  trace_.cut_short |= wanted && trace_.steps.size() == wanted_.most_steps;
  if (!wanted || trace_.cut_short) return step.semantics->handler(dispatch, wave, step);

  const unsigned lane = wanted_.thread % wave.size;
  trace_.steps.push_back({step.index, bit(wave.mask(operand::exec_lo).value, lane)});
  const std::vector<Register> before = registers_of(wave, lane);
  step.semantics->handler(dispatch, wave, step);
  const std::vector<Register> after = registers_of(wave, lane);
  for (std::size_t i = 0; i < after.size(); ++i) {
    const auto& [name, index, now] = after[i];
    if (now.value == before[i].contents.value && now.open == before[i].contents.open) continue;
    trace_.steps.back().changes.push_back(
        {index < 0 ? name : name + std::to_string(index), static_cast<u32>(now.value), static_cast<u32>(now.open)});
  }
}

}  // namespace lockstep::interp
