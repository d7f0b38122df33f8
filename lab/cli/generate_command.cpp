#include <memory>

#include "lab/cli/commands.hpp"
#include "lab/cli/shared_arguments.hpp"
#include "lab/generate_job.hpp"

namespace lockstep::cli {
namespace {

Result<Exit> run(const lab::GenerateJob& job) {
  LOCKSTEP_TRY(lab::run_generate(job));
  fmt::print("wrote {} {} to {}\n", job.count, job.count == 1 ? "file" : "files", job.folder);
  return Exit::Agreed;
}

}  // namespace

Command generate_command() {
  const auto job = std::make_shared<lab::GenerateJob>();
  const auto set_size = [job](std::uint64_t size) { job->size = static_cast<std::uint32_t>(size); };
  return {"generate",
          "Write generated cases, requests or SPIR-V modules, which anyone may share.",
          "lockstep generate --kind module --count 100 --out modules",
          {
              choice("--kind", lab::generated_kinds(), job->kind,
                     "RDNA programs as case files or requests, or SPIR-V modules"),
              number("--count", 1, unbounded, into(job->count), "How many (default 1)"),
              output_folder("--out", job->folder, "The folder to write to").required(),
              seed_argument(job->seed),
              choice("--shape", lab::generated_shapes(), job->shape,
                     "One module or RDNA kernel of this shape, for benchmarks"),
              number("--size", 1, std::numeric_limits<std::uint32_t>::max(), set_size,
                     "The shape's number of diamonds, operations, levels or instructions"),
              flag("--with-inputs", job->with_inputs, "Write each module as a case file, with bindings and inputs"),
          },
          [job] { return run(*job); }};
}

}  // namespace lockstep::cli
