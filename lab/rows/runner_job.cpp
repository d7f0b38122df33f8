#include "lab/rows/runner_job.hpp"

#include "oracles/case/probe.hpp"
#include "recompiler/support/files.hpp"
#include "recompiler/support/limits.hpp"
#include "recompiler/support/text.hpp"

namespace lockstep::lab {
namespace {

Result<std::uint32_t> parse_threads(const std::string& word) {
  const std::uint32_t threads = number_from<std::uint32_t>(word).value_or(0);
  if (threads == 0 || threads > limits::workgroup_threads) {
    return bad_input("the thread count '{}' is not a number from 1 to {}", word, limits::workgroup_threads);
  }
  return threads;
}

}  // namespace

Status run_runner(const RunnerJob& job) {
  LOCKSTEP_ASSIGN(const std::uint32_t threads, parse_threads(job.threads));
  if (job.output_words != "16") return bad_input("the last argument is '{}'; it must be 16", job.output_words);
  LOCKSTEP_ASSIGN(const Bytes elf, read_file(job.code_object, limits::case_memory_bytes));
  LOCKSTEP_ASSIGN(const Bytes input, read_file(job.input, limits::case_memory_bytes));
  if (input.size() < sizeof(Row) * threads) {
    return bad_input("{}: {} bytes, but {} threads need {}", job.input, input.size(), threads, sizeof(Row) * threads);
  }
  const auto probe = probe_from_code_object(elf, threads, input);
  if (!probe) return probe.error().within(job.code_object);

  LOCKSTEP_ASSIGN(ProbeRunner runner, ProbeRunner::open(job.probe));
  const ProbeOutput output = runner.run(*probe);
  if (!output.verdict.agrees()) return bad_input("{}: {}", job.code_object, output.verdict.explanation);
  return write_file(job.output, to_bytes(output.words));
}

}  // namespace lockstep::lab
