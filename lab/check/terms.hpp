#pragma once

#include <set>
#include <string>
#include <string_view>

#include "oracles/interpreter/deviations.hpp"
#include "recompiler/support/result.hpp"

namespace lockstep::lab {

// On what terms a subject's results are judged: against which truth, and which differences are known.
class Terms {
 public:
  Status set_floats(std::string_view list);         // --float
  Status read_deviations(const std::string& path);  // --deviations

  [[nodiscard]] const interp::Deviations& deviations() const { return deviations_; }
  // Opcodes whose results are not judged, and which are therefore not to be generated.
  [[nodiscard]] std::set<rdna::Opcode> waived_opcodes() const;

  // For a replay command; each flag comes after a space.
  [[nodiscard]] std::string flags() const;
  // The same for equal terms wherever their file lies, and empty for the default ones.
  [[nodiscard]] std::string identity() const;

  std::string truth;  // --truth; empty for the interpreter

 private:
  std::string floats_;  // in one spelling; empty for `exact`
  std::string file_;
  std::string file_hash_;
  interp::Deviations deviations_;
};

}  // namespace lockstep::lab
