#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "gpu_exec/host.hpp"
#include "oracles/checks/truth.hpp"
#include "oracles/subjects/subject.hpp"
#include "oracles/verdict.hpp"
#include "recompiler/rdna/opcode.hpp"

namespace lockstep::lab {

// A driver, and a machine that is set up to behave like it.
struct HostPair {
  std::shared_ptr<Host> machine;
  std::shared_ptr<Host> driver;
};

class TruthSource;

// What a job process judges cases with.
struct Bench {
  Subject& subject;
  Host& host;
  std::optional<Target> target;  // only if the user named one
  interp::Options interpreter;
  const HostPair* both = nullptr;       // for a batch that needs_both_hosts
  const TruthSource* truths = nullptr;  // without it, the interpreter and its exact bits

  // What the subject is held to.
  [[nodiscard]] Truth truth_of(const ProgramCase& program) const;
};

// One check's verdict on one case.
struct Judgement {
  std::string row;  // of the table
  Verdict verdict;
  std::uint64_t comparisons = 1;      // input sets, steps or whatever else the check compares one by one
  bool decisive = true;               // false if agreement says nothing about the subject's results
  std::uint64_t program = 0;          // a hash of the program, if one was executed and compared
  std::vector<rdna::Opcode> opcodes;  // of that program, each once

  // Only for a mismatch.
  std::string case_file;  // the text of a file that replays it
  std::string listing;
  std::uint64_t instructions = 0;
  bool is_private = false;
};

constexpr std::uint64_t endless = ~std::uint64_t{0};  // as the count of a batch

// Numbered cases from one source. Any job can make and judge any of them, with the same result.
struct Batch {
  std::string row;  // where a crash is counted
  std::uint64_t count = 0;
  std::function<std::string(std::uint64_t index)> name;
  std::function<std::string(std::uint64_t index)> replay;  // the arguments of `check` that pick this case
  std::function<std::vector<Judgement>(std::uint64_t index, Bench& bench)> judge;
  // The case as a file whose finding names the check, for when judging it kills the process. May be null.
  std::function<std::string(std::uint64_t index)> case_file;
  bool needs_both_hosts = false;
  bool decisive = true;  // false if it only checks the lab, in a run that is about the subject
};

}  // namespace lockstep::lab
