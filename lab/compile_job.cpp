#include "lab/compile_job.hpp"

#include "fuzz/pairs/pair.hpp"
#include "oracles/case/any_case.hpp"
#include "oracles/case/request_program.hpp"
#include "oracles/checks/execute.hpp"
#include "oracles/reference/algorithms.hpp"
#include "recompiler/support/files.hpp"

namespace lockstep::lab {
namespace {

Result<Shader> load_shader(const std::string& path) {
  LOCKSTEP_ASSIGN(AnyCase test, load_case(path));
  if (auto* program = std::get_if<ProgramCase>(&test)) return std::move(program->shader);
  const auto* const given = std::get_if<RequestCase>(&test);
  if (given == nullptr) return bad_input("{}: only a case of kind \"program\" or \"request\" can be compiled", path);
  Result<Shader> shader = mapped_shader(given->request);
  return shader ? std::move(shader) : shader.error().within(path);
}

}  // namespace

Result<Verdict> run_compile(const CompileJob& job) {
  CompileOptions options;
  if (job.algorithms == "reference") options.algorithms = reference::algorithms();
  options.opt = job.opt == "full" ? OptLevel::Full : job.opt == "default" ? OptLevel::Default : OptLevel::None;
  LOCKSTEP_TRY(fuzz::apply_pair_settings(job.pairs, options));
  LOCKSTEP_ASSIGN(const Target target, find_target(job.target));
  LOCKSTEP_ASSIGN(const auto subject, open_subject(job.subject, options, Work::Unmetered));
  LOCKSTEP_ASSIGN(const Shader shader, load_shader(job.input));

  const auto compiled = subject->compile(shader, target);
  if (!compiled) return compiled.error().within(job.input);
  if (!job.skip_validation) {
    if (auto invalid = invalidity(compiled->module)) return std::move(*invalid);
  }
  LOCKSTEP_TRY(write_file(job.output, to_bytes(compiled->module)));
  return Verdict::agree();
}

}  // namespace lockstep::lab
