#include "lab/compile_job.hpp"

#include "fuzz/pairs/pair.hpp"
#include "lab/replay/replay_check.hpp"
#include "oracles/case/any_case.hpp"
#include "oracles/checks/execute.hpp"
#include "oracles/reference/algorithms.hpp"
#include "oracles/requests/request_program.hpp"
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

Result<Verdict> compile_on(ReplaySubject& tool, const CompileJob& job) {
  if (!tool.abilities().writes_modules)
    return environment_error("{}: it has no --spv, and writes no module", tool.name());
  LOCKSTEP_ASSIGN(const AnyCase test, load_case(job.input));
  const std::optional<RequestCase> given = as_request(test, tool);
  if (!given) return bad_input("{}: a replay tool takes only requests and programs", job.input);
  const ReplayRun run = tool.run(given->request, tool.time_limit(given->request));
  if (run.verdict.is_mismatch()) return run.verdict;
  if (!run.verdict.agrees()) return unsupported("{}: {}", job.input, run.verdict.explanation);
  if (!job.skip_validation) {
    if (Verdict valid = check_replayed_module(run.module); valid.is_mismatch()) return valid;
  }
  LOCKSTEP_TRY(write_file(job.output, to_bytes(run.module)));
  return Verdict::agree();
}

}  // namespace

Result<Verdict> run_compile(const CompileJob& job) {
  CompileOptions options;
  if (job.algorithms == "reference") options.algorithms = reference::algorithms();
  options.opt = job.opt == "full" ? OptLevel::Full : job.opt == "default" ? OptLevel::Default : OptLevel::None;
  LOCKSTEP_TRY(fuzz::apply_pair_settings(job.pairs, options));
  LOCKSTEP_ASSIGN(const Target target, find_target(job.target));
  LOCKSTEP_ASSIGN(const auto subject, open_subject(job.subject, options, Work::Unmetered));
  if (ReplaySubject* const tool = replay_tool_of(*subject)) return compile_on(*tool, job);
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
