#include "lab/reduce/blame.hpp"

#include "fuzz/pairs/pair.hpp"
#include "fuzz/reduce/isolated_check.hpp"
#include "lab/check/open_bench.hpp"
#include "lab/check/program_batches.hpp"
#include "lab/reduce/reduce_finding.hpp"
#include "oracles/checks/execution.hpp"
#include "oracles/subjects/runner_subject.hpp"
#include "recompiler/early_stop.hpp"
#include "recompiler/support/text.hpp"

namespace lockstep::lab {
namespace {

constexpr const char* without_passes = "translate, construct_ssa, emit or specialize";

class EarlyStop final : public Subject {
 public:
  EarlyStop(CompileOptions options, std::size_t passes) : options_(std::move(options)), passes_(passes) {}

  [[nodiscard]] std::string name() const override { return "builtin"; }
  Result<CompiledShader> compile(const Shader& shader, const Target& target) override {
    options_.target = target;
    return compile_with_first_passes(shader, options_, passes_);
  }

 private:
  CompileOptions options_;
  std::size_t passes_;
};

class Examiner {
 public:
  Examiner(const ProgramCase& program, const OpenBench& opened, const process::Limits& limits)
      : program_(program), opened_(opened), limits_(limits), target_(target_for(program, opened.bench())) {}

  [[nodiscard]] Verdict run(Subject& subject, Host& host, const std::optional<Target>& other = {}) const {
    if (!target_) return Verdict::unsupported(target_.error().message);
    const auto check = [&](const Bytes&) {
      return check_execution(program_, opened_.bench().truth_of(program_), subject, host,
                             {.target = other.value_or(*target_)});
    };
    return fuzz::IsolatedCheck{check, limits_}({});
  }

  void find_pass(const CompileOptions& own, Blame& blame) const {
    if (!ask_verifier(own, blame)) stop_early(own, blame);
    for (const fuzz::Pair& pair : fuzz::all_pairs()) {
      if (pair.use_old == nullptr) continue;
      CompileOptions options = own;
      pair.use_old(options);
      if (run(*builtin_subject(options), *opened_.host).agrees()) blame.cures.emplace_back(pair.name);
    }
  }

 private:
  bool ask_verifier(CompileOptions options, Blame& blame) const {
    constexpr std::string_view before_pass = "failed: after ";
    options.verify_ir = true;
    const std::string text{first_line(run(*builtin_subject(options), *opened_.host).explanation)};
    const std::size_t found = text.find(before_pass);
    if (found == std::string::npos) return false;
    const std::size_t start = found + before_pass.size();
    const std::size_t end = std::min(text.find(": ", start), text.size());
    blame.pass = text.substr(start, end - start);
    blame.pass_evidence = "the IR verifier refuses what it leaves" + text.substr(end);
    return true;
  }

  void stop_early(const CompileOptions& own, Blame& blame) const {
    const std::vector<std::string_view> names = optional_passes();
    for (std::size_t passes = 0; passes <= names.size(); ++passes) {
      EarlyStop subject{own, passes};
      if (!run(subject, *opened_.host).is_mismatch()) continue;
      blame.pass = passes == 0 ? without_passes : names[passes - 1];
      blame.pass_evidence = passes == 0 ? "it fails with every optional pass left out"
                                        : fmt::format("it first fails when the pipeline runs up to step {}", passes);
      return;
    }
  }

  const ProgramCase& program_;
  const OpenBench& opened_;
  const process::Limits& limits_;
  Result<Target> target_;
};

Verdict drivers_word(const Examiner& examiner, const OpenBench& machine, HostOptions options) {
  options.on = "vulkan";
  const Result<std::unique_ptr<Host>> driver = open_host(options);
  if (!driver) return Verdict::unsupported(driver.error().message);
  const Verdict verdict = examiner.run(*machine.subject, **driver);
  if (verdict.kind != Verdict::Kind::Unsupported) return verdict;
  // Compiled for another target, it can confirm the finding, but its passing would say nothing.
  const Verdict retargeted = examiner.run(*machine.subject, **driver, (*driver)->target());
  return retargeted.is_mismatch() ? retargeted : verdict;
}

// The machine with the driver's own subgroups and floats, which a correct module must survive too.
Verdict word_of_likeness(const Examiner& examiner, const CheckOptions& options) {
  const Result<OpenBench> opened = open_bench(options, true);
  if (!opened) return Verdict::unsupported(opened.error().message);
  return examiner.run(*opened->subject, *opened->both.machine);
}

}  // namespace

Blame assign_blame(const ProgramCase& program, const CheckOptions& options, const process::Limits& limits) {
  if (program.finding && program.finding->signature.starts_with("interpreter-differs")) {
    return {Culprit::Interpreter, "the hardware gives another result, if that is what --truth ran"};
  }
  if (is_runner(options.subject))
    return {Culprit::Runner, "its recompiler or its driver; it shows no module to tell by"};
  if (is_runner(options.terms.truth))
    return {Culprit::Recompiler, "it follows neither the hardware nor the interpreter"};
  const Result<OpenBench> machine = open_bench(on_the_machine(options, program), false);
  if (!machine) return {.evidence = machine.error().message};
  const Examiner examiner{program, *machine, limits};
  const Verdict checked = examiner.run(*machine->subject, *machine->host);
  const Verdict driven = drivers_word(examiner, *machine, options.host);

  if (checked.is_mismatch()) {
    Blame blame{Culprit::Recompiler, driven.is_mismatch() ? "confirmed: it fails on the machine and on the driver"
                                     : driven.agrees()    ? "machine only: this driver happens to give the right result"
                                                       : fmt::format("it fails on the machine; driver cannot run: {}",
                                                                     first_line(driven.explanation))};
    if (const auto own = machine->subject->options()) examiner.find_pass(*own, blame);
    return blame;
  }
  if (!driven.is_mismatch()) return {.evidence = "it did not fail again"};
  if (!checked.agrees())
    return {.evidence = fmt::format("the machine cannot decide: {}", first_line(checked.explanation))};
  if (driven.signature == "rejected-module") return {Culprit::Recompiler, "the module breaks a rule of Vulkan"};
  if (word_of_likeness(examiner, options).is_mismatch()) {
    return {Culprit::Recompiler, "it fails on the driver, and on the machine with that driver's subgroups and floats"};
  }
  return {Culprit::Driver, "the machine finds the module defined and right, and only the driver gets it wrong"};
}

}  // namespace lockstep::lab
