#include "lab/reduce/reduce_job.hpp"

#include <filesystem>

#include "fuzz/reduce/reduce_request.hpp"
#include "lab/check/cost_batches.hpp"
#include "lab/check/open_bench.hpp"
#include "lab/check/program_batches.hpp"
#include "lab/inputs.hpp"
#include "lab/reduce/noted_check.hpp"
#include "lab/reduce/reduce_finding.hpp"
#include "lab/replay/replay_reduction.hpp"
#include "oracles/requests/request_program.hpp"
#include "recompiler/request/text.hpp"
#include "recompiler/support/files.hpp"
#include "recompiler/support/text.hpp"

namespace lockstep::lab {
namespace {

Result<AnyCase> runnable(AnyCase test, const std::string& path) {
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

bool wants_request(const ReduceJob& job) {
  return lower_case(std::filesystem::path{job.output}.extension().string()) == ".req";
}

std::string replay_of(const ReduceJob& job, const CheckOptions& options) {
  return fmt::format("{} check {}{}", shell_quoted(options.program), shell_quoted(job.output), replay_flags(options));
}

// A request has no place for expected memory, further input sets or workgroups, so it may fail no more.
request::Request request_for(const ProgramCase& program, const ReduceJob& job, const CheckOptions& options,
                             ReduceReport& report) {
  const request::Request request = to_request(program);
  const Result<OpenBench> opened = open_bench(options, false);
  const auto check = [&](const request::Request& candidate) {
    Result<ProgramCase> again = to_program({.request = candidate, .finding = program.finding}, options.interpreter);
    if (!again || !opened) return Verdict::unsupported("it cannot be run");
    Bench bench = opened->bench();
    Verdict verdict = run_noted_check(*again, bench);
    return verdict.signature == report.reduced.verdict.signature ? verdict : Verdict::agree();
  };
  fuzz::ReduceOptions budget = job.budget;
  if (!program.is_private) budget.checks = 0;
  const auto smaller = fuzz::reduce_request(request, check, budget);
  if (!smaller)
    report.warnings.emplace_back("as a request the case does not fail in that way; -o FILE.toml keeps all of it");
  return smaller ? smaller->test : request;
}

Status write_result(const ReduceJob& job, const CheckOptions& options, const AnyCase& original, ReduceReport& report) {
  const AnyCase& test = report.reduced.test;
  std::optional<request::Request> request;
  if (const auto* reduced = std::get_if<RequestCase>(&test)) request = reduced->request;
  if (const auto* program = std::get_if<ProgramCase>(&test); program != nullptr && wants_request(job)) {
    request = request_for(*program, job, options, report);
  }
  if (const auto* dump = std::get_if<RequestCase>(&original); dump != nullptr && dump->is_private && request) {
    report.left = fuzz::what_is_left(dump->request, *request);
  }
  return write_text_file(job.output, wants_request(job) && request ? request::to_text(*request) : case_text(test));
}

Result<ReduceReport> reduce_for_replay_tool(const ReduceJob& job, const AnyCase& test) {
  CheckOptions options = job.check;
  options.host = CheckOptions{}.host;
  LOCKSTEP_ASSIGN(const auto subject, open_subject(options.subject));
  ReplaySubject& tool = *replay_tool_of(*subject);
  Result<fuzz::Reduced<AnyCase>> reduced = reduce_on_replay_tool(test, tool, job.budget);
  if (!reduced) return reduced.error().within(job.input + ": nothing to reduce");
  ReduceReport report{.reduced = std::move(*reduced), .replay = replay_of(job, options), .warnings = tool.warnings()};
  const auto& small = std::get<RequestCase>(report.reduced.test);
  report.listing = short_listing(small);
  // The request alone does not say that it is to be timed.
  if (small.finding->check == cost_check && wants_request(job)) {
    report.warnings.emplace_back("only a .toml file replays a finding about compile time");
  }
  LOCKSTEP_TRY(write_result(job, options, test, report));
  return report;
}

Result<ReduceReport> finish(const ReduceJob& job, const CheckOptions& options, const AnyCase& original,
                            fuzz::Reduced<AnyCase> reduced) {
  ReduceReport report{.reduced = std::move(reduced), .replay = replay_of(job, options)};
  LOCKSTEP_TRY(write_result(job, options, original, report));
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
  LOCKSTEP_ASSIGN(const AnyCase original, load_case(job.input));
  if (wants_request(job) && !std::holds_alternative<ProgramCase>(original) &&
      !std::holds_alternative<RequestCase>(original)) {
    return bad_input("{}: only a program or a request can be written as a .req file", job.input);
  }
  if (const auto folder = std::filesystem::path{job.output}.parent_path(); !folder.empty()) {
    LOCKSTEP_TRY(make_folder(folder.string()));
  }
  if (is_replay(job.check.subject)) return reduce_for_replay_tool(job, original);
  LOCKSTEP_ASSIGN(AnyCase test, runnable(original, job.input));
  const std::vector<CheckOptions> hosts = hosts_to_try(job.check, test);
  LOCKSTEP_TRY(open_bench(hosts.front(), false));
  const std::vector<std::string> checks = checks_for(test);
  if (!finding_of(test)) finding_of(test).emplace();

  std::optional<Error> first_refusal;
  for (const CheckOptions& options : hosts) {
    for (const std::string& check : checks) {
      finding_of(test)->check = check;
      Result<fuzz::Reduced<AnyCase>> reduced = reduce_finding(test, options, job.budget);
      if (reduced) return finish(job, options, original, std::move(*reduced));
      if (!first_refusal) first_refusal = reduced.error();
    }
  }
  return bad_input("{}: nothing to reduce with subject {}: {}; --subject names the recompiler that it fails on",
                   job.input, hosts.front().subject, first_refusal->message);
}

}  // namespace lockstep::lab
