#include "fuzz/probing/questioner.hpp"

#include <algorithm>

#include "fuzz/programs/code_writer.hpp"
#include "recompiler/rdna/codec.hpp"

namespace lockstep::fuzz {

Answer Questioner::ask(const ProgramCase& program, Depth depth, bool is_run) {
  if (gave_up()) return Answer::Accepted;
  ++questions_;
  Verdict verdict = ask_(program, depth);
  if (verdict.is_mismatch()) {
    const bool hung = verdict.signature.ends_with("hang");
    hangs_ += hung ? 1 : 0;
    // A process may fail for what it was asked before. That is a finding too, but says nothing about this probe.
    if (keep(program, verdict, is_run) && !hung && !is_run) verdict = ask_(program, depth);
  }
  if (first_refusal_.empty()) first_refusal_ = verdict.explanation;
  if (!verdict.agrees()) return verdict.is_mismatch() ? Answer::Failed : Answer::Refused;
  for (const rdna::Instruction& each : rdna::instructions_in(program.shader.code))
    opcodes_in_accepted_.insert(each.opcode);
  return Answer::Accepted;
}

bool Questioner::keep(const ProgramCase& program, const Verdict& verdict, bool is_run) {
  constexpr std::ptrdiff_t most_of_a_kind = 32;
  const auto is_alike = [&](const FailedProbe& other) { return other.verdict.signature == verdict.signature; };
  const bool explains_run = !is_run && last_run_failed_at_ != 0 && questions_ - last_run_failed_at_ <= longest_run &&
                            is_alike(failures_.back());
  if (explains_run) failures_.pop_back();
  if (std::ranges::count_if(failures_, is_alike) >= most_of_a_kind) return false;
  failures_.push_back({program, verdict});
  last_run_failed_at_ = is_run ? questions_ : 0;
  return true;
}

}  // namespace lockstep::fuzz
