#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "lab/campaign/workbench.hpp"

// From a failing case to a finding: run again, tried on the base, reduced, signed, and labelled by the driver.
namespace lockstep::lab {

struct Examined {
  CampaignFinding finding;  // its file is a bare name
  std::string contents;     // of that file
};

struct Failure {
  Judgement judgement;
  Setup setup;
  std::chrono::seconds cpu_limit{5};
  bool is_private = false;
};

// The failure as it was seen, for when nothing more can be learnt. `why` ends its signature.
Examined unexamined(const Failure& failure, const std::string& subject, std::string_view why);

bool base_fails_too(const Failure& failure, Workbench& workbench);

// The subject runs only in children, so that it may crash or hang.
Examined examine(const Failure& failure, Workbench& workbench, std::chrono::milliseconds reduction_time);

// Between a job and its parent; nothing is no bytes.
Bytes pack(const std::optional<Examined>& examined);
std::optional<Examined> unpack_examined(const Bytes& bytes);

}  // namespace lockstep::lab
