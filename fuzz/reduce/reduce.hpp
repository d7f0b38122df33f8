#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "gpu_exec/process/child.hpp"
#include "oracles/case/any_case.hpp"
#include "oracles/checks/execute.hpp"
#include "oracles/interpreter/interpreter.hpp"
#include "oracles/verdict.hpp"

// Shrinks a failing case while a check keeps giving a mismatch with the same Verdict::signature. No step draws a
// random number, so the same case and check give the same result. See docs/reducing.md.
namespace lockstep::fuzz {

struct ReduceOptions {
  std::uint64_t checks = 2000;  // with 0, the case is only confirmed and named
  // For slow subjects. A reduction that this cuts short is not reproducible.
  std::optional<std::chrono::milliseconds> time;
  // Checks run in a child process with these limits, where a death is the mismatch "crash", "compile-hang" or
  // "out-of-memory". The caller must then be single-threaded. Without them, checks run in this process.
  std::optional<process::Limits> isolation =
      process::Limits{std::chrono::minutes{5}, std::chrono::seconds{5}, std::uint64_t{4} << 30};
  interp::Options interpreter;
  bool hangs_are_quick = false;  // the check finds an endless module out as soon as anything else
};

template <class Case>
struct Reduced {
  Case test;        // with the name and the finding note that it came with
  Verdict verdict;  // of the check, on `test`
  // The kind of failure and what is essential to it, such as "wrong-result: v_mad_f32". It holds no address, id or
  // register number, and is for telling findings apart; it may hold any printable character.
  std::string signature;
  std::uint64_t instructions = 0;  // without prologue and epilogue
  std::uint64_t checks = 0;        // that were spent
  bool finished = true;            // false if the budget ran out first
};

using ProgramCheck = std::function<Verdict(const ProgramCase&)>;
using CaseCheck = std::function<Verdict(const AnyCase&)>;

// Each of these is BadInput if the check gives no mismatch on what is passed in.

// A program that the interpreter runs to its end stays one.
Result<Reduced<ProgramCase>> reduce_program(const ProgramCase& program, const ProgramCheck& check,
                                            const ReduceOptions& options = {});

// A case of any kind, such as a pair's finding. The signature starts with the check of its finding note, if that is
// about one algorithm and not about what a program compiles to.
Result<Reduced<AnyCase>> reduce_case(const AnyCase& test, const CaseCheck& check, const ReduceOptions& options = {});

}  // namespace lockstep::fuzz
