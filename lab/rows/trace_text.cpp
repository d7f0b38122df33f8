#include "lab/rows/trace_text.hpp"

#include <span>

#include "oracles/case/probe.hpp"
#include "oracles/interpreter/trace.hpp"
#include "recompiler/rdna/assembly.hpp"
#include "recompiler/rdna/codec.hpp"

namespace lockstep::lab {
namespace {

// One instruction at a time, because control may reach code that lies behind data.
Result<std::string> instruction_text(const Shader& shader, std::size_t index) {
  LOCKSTEP_ASSIGN(const rdna::Instruction instruction, rdna::decode(shader.code, index));
  LOCKSTEP_ASSIGN(const auto lines,
                  rdna::disassemble(std::span{shader.code}.subspan(index, instruction.words), shader.launch.wave_size));
  return lines.front().text;
}

std::string effects_text(const interp::TraceStep& step) {
  std::string text;
  for (const interp::RegisterChange& change : step.changes) {
    text += fmt::format(" {}={:0{}x}", change.name, change.value, change.name == "scc" ? 1 : 8);
    if (change.open != 0) text += fmt::format("(open {:x})", change.open);
  }
  return step.lane_active ? text : text + " [lane off]";
}

}  // namespace

Result<std::string> trace_text(const ProgramCase& probe, std::string_view body, std::uint32_t thread,
                               const interp::Options& options) {
  const Shader& shader = probe.shader;
  const std::size_t start = probe_body_start();
  LOCKSTEP_ASSIGN(const Words code, rdna::assemble(body, shader.launch.wave_size));
  const interp::Trace trace = interp::trace(shader, initial_memory(shader, probe.inputs.front()), options,
                                            {.thread = thread, .first_word = start, .end_word = start + code.size()});
  std::vector<std::string> instructions(shader.code.size());
  std::string text;
  for (const interp::TraceStep& step : trace.steps) {
    std::string& instruction = instructions[step.instruction];
    if (instruction.empty()) {
      LOCKSTEP_ASSIGN(instruction, instruction_text(shader, step.instruction));
    }
    const std::string effects = effects_text(step);
    text += fmt::format("{:#06x}  {:{}}{}\n", step.instruction * 4, instruction, effects.empty() ? 1 : 44, effects);
  }
  if (trace.cut_short) text += fmt::format("the trace ends here, after {} instructions\n", trace.steps.size());
  return text;
}

}  // namespace lockstep::lab
