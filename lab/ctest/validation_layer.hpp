#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "recompiler/support/result.hpp"

// The Khronos validation layer, in someone else's test programs.
namespace lockstep::ctest {

// Writes the layer's settings into `folder`. Returns the variables that turn the layer on, make the loader tell what it
// loads, and turn the shader caches off.
Result<std::vector<std::string>> layer_environment(const std::string& folder);

struct LayerEvidence {
  bool used_vulkan = false;  // the loader spoke
  bool loaded = false;       // and said that it put the layer into an instance
  std::set<std::string> devices;
  std::set<std::string> vuids;

  void operator+=(const LayerEvidence& more);
};

// Takes the loader's lines out of the output, so that what stays is the test's own.
LayerEvidence take_evidence(std::string& output);

}  // namespace lockstep::ctest
