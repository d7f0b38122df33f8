#include "oracles/checks/sound_ir.hpp"

#include "oracles/checks/execute.hpp"
#include "recompiler/ir/text.hpp"
#include "recompiler/translate/translate.hpp"

namespace lockstep {
namespace {

Verdict survives_text(const ir::Program& program) {
  const std::string text = ir::print(program);
  const Result<ir::Program> again = ir::parse(text);
  if (!again) return Verdict::mismatch("ir-text", "the IR's text cannot be read: " + again.error().message);
  if (ir::print(*again) != text) return Verdict::mismatch("ir-text", "the IR's text reads back otherwise");
  return Verdict::agree();
}

}  // namespace

Verdict check_sound_ir(const Shader& shader, CompileOptions options) {
  options.verify_ir = true;
  // A whole compile goes first, because only that bounds its work.
  if (const auto compiled = compile(shader, options); !compiled) return verdict_of_refusal(shader, compiled.error());
  options.verify_ir = false;
  Result<ir::Program> program = translate::translate(shader, options);
  if (!program) return verdict_of_refusal(shader, program.error());
  if (Verdict translated = survives_text(*program); !translated.agrees()) return translated;
  const Status passed = run_ir_passes(*program, shader.launch.wave_size, options);
  return passed ? survives_text(*program) : verdict_of_refusal(shader, passed.error());
}

}  // namespace lockstep
