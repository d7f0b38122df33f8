#include "lab/compile_job.hpp"

#include "fuzz/pairs/pair.hpp"
#include "oracles/case/case_file.hpp"
#include "oracles/checks/execute.hpp"
#include "oracles/reference/algorithms.hpp"
#include "recompiler/support/files.hpp"

namespace lockstep::lab {

Result<Verdict> run_compile(const CompileJob& job) {
  CompileOptions options;
  if (job.algorithms == "reference") options.algorithms = reference::algorithms();
  options.opt = job.opt == "full" ? OptLevel::Full : job.opt == "default" ? OptLevel::Default : OptLevel::None;
  LOCKSTEP_TRY(fuzz::apply_pair_settings(job.pairs, options));
  LOCKSTEP_ASSIGN(const Target target, find_target(job.target));
  LOCKSTEP_ASSIGN(const auto subject, open_subject(job.subject, options, Work::Unmetered));
  LOCKSTEP_ASSIGN(const ProgramCase program, load_program_case(job.input));

  const auto compiled = subject->compile(program.shader, target);
  if (!compiled) return compiled.error().within(job.input);
  if (!job.skip_validation) {
    if (auto invalid = invalidity(compiled->module)) return std::move(*invalid);
  }
  LOCKSTEP_TRY(write_file(job.output, to_bytes(compiled->module)));
  return Verdict::agree();
}

}  // namespace lockstep::lab
