#include "lab/export/hardware_probe.hpp"

#include <algorithm>

#include "fuzz/reduce/registers.hpp"
#include "oracles/checks/truth.hpp"
#include "recompiler/rdna/register_fields.hpp"

namespace lockstep::exporting {
namespace {

namespace operand = rdna::operand;

// Memory and code lie somewhere else on each run on hardware.
constexpr ProbeAddresses other_addresses{.code = 0x7a5b'5c5d'd100, .data = 0x5a5b'fffe'7000};

Result<interp::Outcome> run_to_end(const ProgramCase& probe, const interp::Options& options) {
  interp::Outcome outcome = interp::run(probe.shader, initial_memory(probe.shader, probe.inputs.front()), options);
  if (outcome.ending == interp::Ending::Finished) return outcome;
  return unsupported("in the wrapper the interpreter has no answer: {}", without_answer(outcome).explanation);
}

bool has_float_atomic(const Words& code) {
  return std::ranges::any_of(fuzz::shrink::list_code(code), [](const fuzz::shrink::Line& line) {
    return line.instruction && rdna::info(line.instruction->opcode).mnemonic.find("_atomic_f") != std::string::npos;
  });
}

}  // namespace

Result<ProbeTruth> run_on_interpreter(const HardwareProbe& probe, const interp::Options& options) {
  LOCKSTEP_ASSIGN(const ProgramCase program, probe_from_rows(probe.body, probe.rows, probe.settings));
  LOCKSTEP_ASSIGN(const interp::Outcome here, run_to_end(program, options));
  const Bytes input = initial_memory(program.shader, program.inputs.front())[probe_input_region];
  LOCKSTEP_ASSIGN(const ProgramCase moved,
                  probe_from_code(program.shader.code, program.shader.launch, input, other_addresses));
  LOCKSTEP_ASSIGN(const interp::Outcome there, run_to_end(moved, options));
  const Words words = to_words(here.memory[probe_output_region]);
  const Words others = to_words(there.memory[probe_output_region]);
  ProbeTruth truth{Results(probe.rows.size()), std::vector<bool>(probe.outs)};
  for (std::size_t row = 0; row < probe.rows.size(); ++row) {
    for (std::size_t result = 0; result < probe.outs; ++result) {
      const std::size_t at = row * most_results + result;
      truth.results[row].push_back(words[at]);
      if (here.open[probe_output_region][at] != 0 || words[at] != others[at]) truth.unsettled[result] = true;
    }
  }
  return truth;
}

bool keeps_to_wrapper(const Words& body, unsigned wave_size) {
  bool keeps = true;
  for (fuzz::shrink::Line& line : fuzz::shrink::list_code(body)) {
    if (!line.instruction) continue;
    rdna::for_each_register_field(*line.instruction, wave_size, [&](rdna::Operand first, unsigned count, bool written) {
      const auto overlaps = [&](unsigned low, unsigned end) { return first < end && first + count > low; };
      if (written && (overlaps(4, 8) || overlaps(operand::vgpr(0), operand::vgpr(3)))) keeps = false;
      if (overlaps(48, operand::sgpr_count) || overlaps(operand::vgpr(128), operand::vgpr(256))) keeps = false;
    });
  }
  return keeps;
}

std::string oracle_arguments(const HardwareProbe& probe) {
  const RowSettings& settings = probe.settings;
  const FloatMode& mode = settings.mode;
  std::string text = fmt::format(
      "body.s rows.txt --ieee {:d} --dx10-clamp {:d} --fp16-overflow {:d} --denorm32 {} --denorm16 {} --round32 {} "
      "--round16 {}{} --outs {}",
      mode.ieee, mode.dx10_clamp, mode.fp16_overflow, mode.denorm32, mode.denorm16, mode.round32, mode.round16,
      settings.wave_size == 64 ? " --wave64" : "", probe.outs);
  if (settings.lds_bytes != RowSettings{}.lds_bytes) text += fmt::format(" --lds {}", settings.lds_bytes);
  if (!settings.extra.empty()) text += " --extra extra.bin";
  if (has_float_atomic(probe.suspects)) text += " --coarse";
  return text;
}

std::string rows_text(const HardwareProbe& probe) {
  std::string text;
  for (const Row& row : probe.rows) {
    text += fmt::format("{:#010x} {:#010x} {:#010x} {:#010x}\n", row[0], row[1], row[2], row[3]);
  }
  return text;
}

std::string results_text(const Results& results) {
  std::string text;
  for (const Words& row : results) {
    for (std::size_t i = 0; i < row.size(); ++i)
      text += fmt::format("{:08x}{}", row[i], i + 1 < row.size() ? ' ' : '\n');
  }
  return text;
}

}  // namespace lockstep::exporting
