#include "oracles/interpreter/lenient_run.hpp"

#include <algorithm>

#include "oracles/interpreter/dispatch.hpp"
#include "oracles/interpreter/observer.hpp"

namespace lockstep::interp {
namespace {

bool has(const Step& step, rdna::Effect effect) { return (step.info->effects & effect) != 0; }

bool writes_only_its_operands(const Step& step) {
  const Handler handler = step.semantics->handler;
  const auto is_called = [&](std::string_view part) { return step.info->mnemonic.find(part) != std::string::npos; };
  return handler == run_scalar_alu || handler == run_vector_alu ||
         std::ranges::any_of(std::array{"load", "ds_read", "lane", "permute", "swizzle"}, is_called);
}

bool writes_part_of_a_word(const Step& step) {
  using enum OperandType;
  constexpr u8 preserves = 2;
  constexpr u8 whole_word = 6;
  const OperandType type = step.info->result;
  if (type == None || !is_vgpr(step.dst)) return false;
  if (step.extension == rdna::Extension::Sdwa)
    return step.sdwa.dst_unused == preserves && step.sdwa.dst_sel != whole_word;
  return type == B16 || type == I16 || type == F16 || type == PackedB16 || type == PackedF16 ||
         step.semantics->spread == Spread::Halves || step.info->mnemonic.find("_d16") != std::string::npos;
}

// In every lane and in both halves, since a wrong instruction may write those too.
void open_results(Wave& wave, const Step& step) {
  const auto open_scalar = [&](Operand place, OperandType type) {
    wave.set_scalar(place, wave.width(type), {wave.scalar(place, type).value, all_ones});
  };
  for (unsigned i = 0; i < rdna::register_count(step.info->result, wave.size); ++i) {
    if (is_vgpr(step.dst)) {
      wave.writable_vgpr(step.dst, i).open.fill(~u32{0});
    } else if (step.dst != rdna::operand::null) {
      open_scalar(static_cast<Operand>(step.dst + i), OperandType::B32);
    }
  }
  if (has(step, rdna::WritesMask)) open_scalar(step.sdst, OperandType::Mask);
  if (has(step, rdna::WritesExec)) open_scalar(rdna::operand::exec_lo, OperandType::Mask);
  if (has(step, rdna::WritesScc)) wave.scc.open = 1;
}

// The handlers of floats see the leeway themselves. This does the rest.
class Leniency final : public Observer {
 public:
  explicit Leniency(Leeway& leeway) : leeway_(leeway) {}

  void execute(Dispatch& dispatch, Wave& wave, const Step& step) override {
    dispatch.leeway = &leeway_;
    const bool waived = (leeway_.kinds(step.opcode) & Anything) != 0;
    if (waived && !writes_only_its_operands(step)) throw Stop{Ending::Undefined, "it is waived"};
    step.semantics->handler(dispatch, wave, step);
    if (waived) open_results(wave, step);
    if (step.semantics->handler == run_scalar_alu) note_scalar_result(wave, step);
    if (writes_part_of_a_word(step)) note_joined_words(wave, step);
  }
  void restart() override {}

 private:
  // Its marks must not pass for those of a result whose values are known.
  void note_scalar_result(const Wave& wave, const Step& step) {
    const OperandType type = step.info->result;
    if (type == OperandType::None || step.info->mnemonic.starts_with("s_mov")) return;
    const Marked result = wave.scalar(step.dst, type);
    if (result.open != 0) leeway_.note_lost(result, wave.width(type));
  }

  // The same for a word whose marked halves come from two results. Each half is still known by itself.
  void note_joined_words(const Wave& wave, const Step& step) {
    const Vgpr& words = wave.vgpr(step.dst);
    for (const unsigned lane : SetBits{wave.active_lanes()}) {
      const Marked word = words[lane];
      if (field(word.open, 0, 16) != 0 && field(word.open, 16, 16) != 0) leeway_.note_joined(word);
    }
  }

  Leeway& leeway_;
};

}  // namespace

LenientRun::LenientRun(const Shader& shader, Memory memory, const Options& options, const Deviations& deviations)
    : leeway(deviations) {
  Leniency leniency(leeway);
  outcome = observe(shader, std::move(memory), options, leniency);
}

// Memory does not say what its words hold, so this asks for each size of result that the word could be, or be part of.
Standing LenientRun::standing(std::size_t region, std::size_t offset, const Bytes& actual) const {
  const auto due_at = [&](std::size_t at) {
    return Marked{load<u32>(outcome.memory[region], at), outcome.open[region][at / 4]};
  };
  const Marked due = due_at(offset);
  const u32 word = load<u32>(actual, offset);
  const Standing alone = leeway.standing(due, 32, word);
  if (alone == Standing::Wrong || word == due.value) return alone;

  for (const std::size_t low : {offset, offset - 4}) {
    if (low > offset || low + 8 > actual.size()) continue;
    const Marked pair = with_field(due_at(low), 32, due_at(low + 4));
    // Bits of the other word that are plainly wrong are its own affair.
    const u64 both = pair.value ^ ((pair.value ^ load<u64>(actual, low)) & pair.open);
    if (const Standing paired = leeway.standing(pair, 64, both); paired != Standing::Unknown) return paired;
  }
  if (alone != Standing::Unknown) return alone;
  const auto half = [&](unsigned first) { return leeway.standing(field(due, first, 16), 16, field(word, first, 16)); };
  return std::max(half(0), half(16));
}

}  // namespace lockstep::interp
