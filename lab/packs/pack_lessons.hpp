#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "fuzz/packs/packed_probe.hpp"

namespace lockstep::lab {

// What one job has learned from its packs, so that later ones need fewer runs.
class PackLessons {
 public:
  explicit PackLessons(const std::set<rdna::Opcode>& waived) : waived_(waived.size()) { allowed_.refused = waived; }

  [[nodiscard]] const fuzz::Repertoire& allowed() const { return allowed_; }
  [[nodiscard]] bool has_accepted(rdna::Opcode opcode) const { return accepted_.contains(opcode); }
  // If so, halving a refused pack takes twice the runs of trying each probe.
  [[nodiscard]] bool refuses_most() const { return allowed_.refused.size() > waived_ + accepted_.size() + 8; }
  // Whether it holds an opcode or a form that is known to be refused.
  [[nodiscard]] bool would_be_refused(const fuzz::PackedProbe& probe) const;
  // Whether it is about an opcode that has just been reported. One fault should not use up every pack's runs.
  [[nodiscard]] bool is_resting(const fuzz::PackedProbe& probe, std::uint64_t pack) const;
  [[nodiscard]] bool is_resting(rdna::Opcode opcode, std::uint64_t pack) const;

  void note_accepted(const fuzz::PackedProbe& probe);
  void note_failed(const fuzz::PackedProbe& probe, std::uint64_t pack);
  void note_refused(rdna::Opcode opcode) { allowed_.refused.insert(opcode); }
  // Of a probe whose opcode is accepted in its plain form.
  void note_refused_forms(const fuzz::PackedProbe& probe);

  // Whether a pack without probes runs, for each launch that has been tried.
  std::vector<std::pair<Launch, bool>> launches;

 private:
  std::size_t waived_;
  fuzz::Repertoire allowed_;
  std::set<rdna::Opcode> accepted_;
  fuzz::Forms accepted_forms_;
  std::array<unsigned, fuzz::form_count> form_refusals_{};
  std::map<rdna::Opcode, std::uint64_t> failed_in_;
  std::optional<std::uint64_t> sequence_failed_in_;
};

// Those of the instruction that the probe is about.
fuzz::Forms forms_of(const fuzz::PackedProbe& probe);

}  // namespace lockstep::lab
