#pragma once

#include <cstdint>
#include <functional>
#include <set>
#include <string>
#include <vector>

#include "fuzz/probing/sift.hpp"
#include "oracles/case/program_case.hpp"
#include "oracles/verdict.hpp"
#include "recompiler/rdna/opcode.hpp"

namespace lockstep::fuzz {

enum class Depth : std::uint8_t { Compile, Run };

// Agreement if the subject takes the program, and at Depth::Run also gets it right. A mismatch is a finding, and any
// other verdict a refusal.
using Ask = std::function<Verdict(const ProgramCase& program, Depth depth)>;

struct FailedProbe {
  ProgramCase program;
  Verdict verdict;
};

// Puts probes to a subject, and keeps those that it fails on.
class Questioner {
 public:
  explicit Questioner(Ask ask) : ask_(std::move(ask)) {}

  // `is_run` marks a probe of several items: if one of them then fails by itself, that is kept in its place.
  Answer ask(const ProgramCase& program, Depth depth, bool is_run = false);

  // After a few hangs nothing more is asked, and all that is left counts as accepted, so that it is still generated.
  [[nodiscard]] bool gave_up() const { return hangs_ >= most_hangs; }
  [[nodiscard]] bool met_a_hang() const { return hangs_ > 0; }
  [[nodiscard]] const std::string& first_refusal() const { return first_refusal_; }
  [[nodiscard]] std::uint64_t questions() const { return questions_; }
  [[nodiscard]] const std::set<rdna::Opcode>& opcodes_in_accepted() const { return opcodes_in_accepted_; }
  [[nodiscard]] const std::vector<FailedProbe>& failures() const { return failures_; }  // the first few of each kind

 private:
  static constexpr unsigned most_hangs = 4;

  // Whether it was kept.
  bool keep(const ProgramCase& program, const Verdict& verdict, bool is_run);

  Ask ask_;
  std::uint64_t questions_ = 0;
  unsigned hangs_ = 0;
  std::string first_refusal_;
  std::set<rdna::Opcode> opcodes_in_accepted_;
  std::vector<FailedProbe> failures_;
  std::uint64_t last_run_failed_at_ = 0;  // the question; 0 unless the last of the failures is a run
};

}  // namespace lockstep::fuzz
