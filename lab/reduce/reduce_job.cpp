#include "lab/reduce/reduce_job.hpp"

#include <filesystem>

#include "lab/check/open_bench.hpp"
#include "lab/check/program_batches.hpp"
#include "lab/inputs.hpp"
#include "lab/reduce/noted_check.hpp"
#include "lab/reduce/reduce_finding.hpp"
#include "oracles/case/request_program.hpp"
#include "recompiler/support/files.hpp"

namespace lockstep::lab {
namespace {

Result<AnyCase> load(const std::string& path) {
  LOCKSTEP_ASSIGN(AnyCase test, load_case(path));
  const auto* request = std::get_if<RequestCase>(&test);
  if (request == nullptr) return test;
  Result<ProgramCase> program = to_program(*request);
  if (!program) return program.error().within(path);
  return AnyCase{std::move(*program)};
}

// A file must not be able to name a command for us to run.
std::string default_subject(const AnyCase& test) {
  const std::optional<FindingNote>& note = finding_of(test);
  return note && (note->subject == "reference" || note->subject.starts_with("fault:")) ? note->subject : "builtin";
}

std::vector<CheckOptions> hosts_to_try(CheckOptions options, const AnyCase& test) {
  if (options.subject.empty()) options.subject = default_subject(test);
  if (options.host.on == "vulkan") return {options};
  const CheckOptions machine = on_the_machine(options, test);
  if (options.host.on == "machine") return {machine};
  options.host.on = "vulkan";
  return {machine, options};
}

Result<ReduceReport> finish(const ReduceJob& job, const CheckOptions& options, fuzz::Reduced<AnyCase> reduced) {
  LOCKSTEP_TRY(write_text_file(job.output, case_text(reduced.test)));
  ReduceReport report{.reduced = std::move(reduced),
                      .replay = fmt::format("{} check {}{}", shell_quoted(options.program), shell_quoted(job.output),
                                            replay_flags(options))};
  if (const auto* program = std::get_if<ProgramCase>(&report.reduced.test)) {
    if (!program->is_private) report.listing = program_listing(program->shader);
    if (program->finding->check == "execution") {
      report.blame = assign_blame(*program, options, job.budget.isolation.value_or(process::Limits{}));
    }
  }
  return report;
}

}  // namespace

Result<ReduceReport> run_reduce(const ReduceJob& job) {
  LOCKSTEP_ASSIGN(AnyCase test, load(job.input));
  if (const auto folder = std::filesystem::path{job.output}.parent_path(); !folder.empty()) {
    LOCKSTEP_TRY(make_folder(folder.string()));
  }
  const std::vector<CheckOptions> hosts = hosts_to_try(job.check, test);
  LOCKSTEP_TRY(open_bench(hosts.front(), false));
  const std::vector<std::string> checks = checks_for(test);
  if (!finding_of(test)) finding_of(test).emplace();

  std::optional<Error> first_refusal;
  for (const CheckOptions& options : hosts) {
    for (const std::string& check : checks) {
      finding_of(test)->check = check;
      Result<fuzz::Reduced<AnyCase>> reduced = reduce_finding(test, options, job.budget);
      if (reduced) return finish(job, options, std::move(*reduced));
      if (!first_refusal) first_refusal = reduced.error();
    }
  }
  return bad_input("{}: nothing to reduce with subject {}: {}; --subject names the recompiler that it fails on",
                   job.input, hosts.front().subject, first_refusal->message);
}

}  // namespace lockstep::lab
