#pragma once

#include <string>
#include <vector>

namespace lockstep::lab {

struct Diagnosis {
  std::string part;
  bool present = false;
  bool needed_by_check = false;  // a plain `lockstep check` cannot run without it
  std::string detail;            // its version, or what is wrong and how to mend it
  std::string disables;
};

// Tries each part of the environment that is reached at run time.
std::vector<Diagnosis> diagnose(const std::string& device);

}  // namespace lockstep::lab
