#include "lab/check/probing.hpp"

#include <algorithm>

#include "fuzz/probing/features.hpp"
#include "fuzz/programs/code_writer.hpp"
#include "fuzz/sweeps/sweep.hpp"
#include "lab/check/program_batches.hpp"
#include "lab/interruption.hpp"
#include "oracles/case/case_file.hpp"
#include "oracles/checks/execute.hpp"
#include "oracles/checks/execution.hpp"
#include "oracles/subjects/adapter_subject.hpp"
#include "oracles/subjects/outside_subject.hpp"
#include "recompiler/rdna/codec.hpp"

namespace lockstep::lab {
namespace {

constexpr const char* probes_row = "probes: execution";

Verdict compile_probe(const ProgramCase& program, OutsideSubject& subject, const Target& target) {
  const auto module = subject.compile_with(program.shader, target, initial_memory(program.shader, program.inputs[0]));
  if (module) return Verdict::agree();
  Verdict verdict = verdict_of_refusal(program.shader, module.error());
  // Some opcodes have no meaning in a compute shader, and no check would ever give them to the subject.
  if (verdict.is_mismatch() && run_truth(program).outcomes[0].ending != interp::Ending::Finished) {
    return Verdict::unsupported(verdict.explanation);
  }
  return verdict;
}

// A driver would take minutes over the probes, so a machine of its width stands in.
Result<std::unique_ptr<Host>> open_probing_host(HostOptions options, Target& target) {
  LOCKSTEP_ASSIGN(std::unique_ptr<Host> host, open_host(options));
  target = host->target();
  if (options.on == "machine") return host;
  constexpr std::uint32_t narrow = 8;
  return open_host({.on = "machine", .subgroup = std::max(target.subgroup_size, narrow)});
}

ProbeSummary summarize(const fuzz::Learned& learned) {
  ProbeSummary summary{.probes = learned.questions,
                       .programs = learned.programs_asked,
                       .programs_accepted = learned.programs_accepted,
                       .decides = learned.has_frame};
  const fuzz::Repertoire& allowed = learned.repertoire;
  const std::vector<rdna::Opcode> opcodes = *fuzz::swept_opcodes();
  for (const rdna::Opcode opcode : opcodes) {
    summary.opcodes += learned.left_out.contains(opcode) ? 0 : 1;
    summary.opcodes_accepted += learned.has_frame && allowed.has(opcode) ? 1 : 0;
  }
  const auto add = [&](std::string_view name, bool accepted) {
    (learned.has_frame && accepted ? summary.features_accepted : summary.features_refused).emplace_back(name);
  };
  add("wave32", allowed.wave_size != 64U);
  add("wave64", allowed.wave_size != 32U);
  for (const auto features : {fuzz::frame_features(), fuzz::body_features()}) {
    for (const fuzz::Feature& feature : features) add(feature.name, allowed.*feature.flag);
  }
  for (const fuzz::FailedProbe& failure : learned.failures) summary.failed.push_back(failure.program.name);
  return summary;
}

std::vector<std::string> warnings_of(const fuzz::Learned& learned) {
  std::vector<std::string> warnings;
  if (!learned.has_frame) {
    warnings.push_back("generation is not fitted to the subject, which took not even the plainest program: " +
                       learned.first_refusal);
  }
  if (learned.gave_up) {
    warnings.emplace_back("probing stopped after several hangs; what it had not asked yet counts as accepted");
  }
  return warnings;
}

}  // namespace

Result<std::shared_ptr<const Probed>> probe_subject(const CheckOptions& options) {
  const std::set<rdna::Opcode> waived = options.terms.waived_opcodes();
  if (!options.subject.starts_with(adapter_prefix)) {
    return std::make_shared<const Probed>(Probed{.learned = {.repertoire = {.refused = waived}, .left_out = waived}});
  }
  LOCKSTEP_ASSIGN(const std::unique_ptr<Subject> subject, open_subject(options.subject));
  Target target;
  LOCKSTEP_ASSIGN(const std::unique_ptr<Host> machine, open_probing_host(options.host, target));
  if (!options.target.empty()) {
    LOCKSTEP_ASSIGN(target, find_target(options.target));
  }
  const auto ask = [&](const ProgramCase& program, fuzz::Depth depth) {
    if (interrupted()) return Verdict::inconclusive("interrupted");
    if (depth == fuzz::Depth::Compile) return compile_probe(program, dynamic_cast<OutsideSubject&>(*subject), target);
    return check_execution(program, run_truth(program), *subject, *machine, {.target = target, .validate = true});
  };
  Probed probed{fuzz::learn_repertoire(ask, waived), target.name};
  if (interrupted()) return environment_error("interrupted while probing the subject");
  probed.summary = summarize(probed.learned);
  probed.warnings = warnings_of(probed.learned);
  return std::make_shared<const Probed>(std::move(probed));
}

Batch failed_probes(const Probed& probed, const std::vector<rdna::Opcode>& named) {
  const auto is_named = [&](const rdna::Instruction& each) { return std::ranges::count(named, each.opcode) > 0; };
  const auto failures = std::make_shared<std::vector<fuzz::FailedProbe>>();
  for (const fuzz::FailedProbe& failure : probed.learned.failures) {
    if (named.empty() || std::ranges::any_of(rdna::instructions_in(failure.program.shader.code), is_named)) {
      failures->push_back(failure);
    }
  }
  const auto judge = [failures, target = probed.target](std::uint64_t index, Bench& bench) {
    auto [program, verdict] = (*failures)[index];
    program.finding = FindingNote{"execution", verdict.signature, bench.subject.name(), target};
    return std::vector{Judgement{.row = probes_row,
                                 .verdict = std::move(verdict),
                                 .case_file = to_toml(program),
                                 .listing = program_listing(program.shader),
                                 .instructions = rdna::instructions_in(program.shader.code).size()}};
  };
  return Batch{.row = probes_row,
               .count = failures->size(),
               .name = [failures](std::uint64_t index) { return (*failures)[index].program.name; },
               .replay = [](std::uint64_t) { return std::string{"--cases 1"}; },
               .judge = judge};
}

}  // namespace lockstep::lab
