#pragma once

#include <optional>
#include <string>

#include "lab/export/hardware_probe.hpp"

namespace lockstep::exporting {

// What is known of one finding. Texts may come from the subject or the case file, and are escaped when shown.
struct Account {
  std::string signature;  // or the name of a case that is no finding
  std::string subject;
  std::string revision;
  bool ran_subject = false;  // and saw it fail
  std::string explanation;   // of the failure on case.toml
  bool is_private = false;

  Words code;  // the finding's own instructions
  unsigned wave_size = 32;
  bool has_request = false;

  std::optional<HardwareProbe> probe;
  std::string why_no_probe;
  bool wrapper_refused = false;  // by the subject, so that the probe can only confirm the expected values
  Results expected;
  Results actual;  // empty, unless the subject ran the probe to its end

  std::string check_flags;  // each after a space
  std::string rows_flags;
};

std::string to_markdown(const Account& account);

}  // namespace lockstep::exporting
