#pragma once

#include <functional>

#include "fuzz/reduce/frame.hpp"
#include "fuzz/reduce/trials.hpp"

namespace lockstep::fuzz::shrink {

// The smallest failing candidate so far, and the gate that a new one must pass: as defined as the original, and
// failing in the same way.
class ProgramTrials {
 public:
  ProgramTrials(const ProgramCase& original, const ProgramCheck& check, const ReduceOptions& options);

  Status start();

  [[nodiscard]] const Candidate& best() const { return best_; }
  [[nodiscard]] const Trials& trials() const { return trials_; }
  // Whether the interpreter runs the original to its end.
  [[nodiscard]] bool runs() const { return runs_; }
  // With little more fuel than the original needs, since many candidates loop for ever.
  [[nodiscard]] const interp::Options& interpreter() const { return interpreter_; }

  // What the check is given for a candidate.
  [[nodiscard]] static std::optional<ProgramCase> program_of(const Candidate& candidate);

  bool fails(const ProgramCase& program);
  bool fails(const Candidate& candidate);
  bool fails_or_is_unsupported(const Candidate& candidate);
  // Each makes the candidate the best if it fails. An edit leaves the body alone, and must change something.
  bool offer(std::optional<Candidate> candidate);
  bool edit(const std::function<void(Candidate&)>& change);
  // For a candidate that was the best before.
  void go_back_to(Candidate candidate) { best_ = std::move(candidate); }

  // The program is the original or has failed.
  Reduced<ProgramCase> conclude(ProgramCase program);

 private:
  enum class Standing : std::uint8_t { OutOfFuel, Stops, LeavesOpenBits, Defined };
  [[nodiscard]] Standing standing_of(const ProgramCase& program) const;
  void notice_wrapper();

  const ProgramCase& original_;
  Trials trials_;
  interp::Options interpreter_;
  Standing standing_ = Standing::Stops;
  bool runs_ = false;
  Candidate best_;
};

}  // namespace lockstep::fuzz::shrink
