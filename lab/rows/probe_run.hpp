#pragma once

#include <memory>
#include <string>

#include "lab/hosts.hpp"
#include "oracles/case/program_case.hpp"
#include "oracles/interpreter/interpreter.hpp"
#include "oracles/subjects/subject.hpp"
#include "oracles/verdict.hpp"

namespace lockstep::lab {

struct ProbeOptions {
  HostOptions host{.on = "interp"};
  std::string subject = "builtin";
  interp::Options interpreter{.fuel = 20'000'000};
};

struct ProbeOutput {
  Verdict verdict;  // agree when there is an output; else why there is none
  Words words;      // the output region
  Words open;       // for each word, the bits that hardware leaves open, as far as the interpreter can tell
};

// Runs probes (oracles/case/probe.hpp) on the interpreter, or recompiled on a host. It compares nothing.
class ProbeRunner {
 public:
  static Result<ProbeRunner> open(const ProbeOptions& options);

  ProbeOutput run(const ProgramCase& probe);
  [[nodiscard]] std::string name() const;

 private:
  [[nodiscard]] bool gives_the_same(const ProgramCase& probe, const interp::Outcome& truth) const;
  ProbeOutput run_recompiled(const ProgramCase& probe, const interp::Outcome& truth);

  interp::Options interpreter_;
  std::unique_ptr<Subject> subject_;
  std::unique_ptr<Host> host_;  // none for the interpreter
};

}  // namespace lockstep::lab
