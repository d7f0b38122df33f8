#include <memory>

#include "lab/cli/commands.hpp"
#include "lab/cli/shared_arguments.hpp"
#include "lab/compile_job.hpp"

namespace lockstep::cli {
namespace {

Result<Exit> run(const lab::CompileJob& job) {
  LOCKSTEP_ASSIGN(const Verdict verdict, lab::run_compile(job));
  if (verdict.agrees()) return Exit::Agreed;
  fmt::print(stderr, "lockstep: {}: {}\n", job.input, verdict.explanation);
  if (verdict.signature.starts_with("invalid-module")) fmt::print(stderr, "--skip-validation writes it anyway\n");
  return Exit::Finding;
}

}  // namespace

Command compile_command() {
  const auto job = std::make_shared<lab::CompileJob>();
  return {"compile",
          "Recompile a case or a request to SPIR-V.",
          "lockstep generate --kind case --out cases\n"
          "lockstep compile cases/*.toml -o case.spv --target subgroup32",
          {
              text("INPUT", "", job->input, "A program case, or a compute request").required(),
              output_file("-o,--output", job->output, "The module to write").required(),
              choice("--algorithms", {"fast", "reference"}, job->algorithms, "The new (default) or the old algorithms"),
              choice("--opt", {"none", "default", "full"}, job->opt, "The SPIRV-Tools pass list (default none)"),
              text("--target", "NAME", job->target, "What to compile for (default portable)"),
              subject_argument(job->subject),
              pair_argument(job->pairs),
              flag("--skip-validation", job->skip_validation, "Do not run spirv-val on the module"),
          },
          [job] { return run(*job); }};
}

}  // namespace lockstep::cli
