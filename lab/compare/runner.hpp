#pragma once

#include <optional>
#include <string>

#include "gpu_exec/process/launcher.hpp"
#include "lab/compare/profile.hpp"
#include "lab/compare/side.hpp"
#include "recompiler/support/bytes.hpp"

namespace lockstep::compare {

struct Run {
  process::RunResult process;
  Bytes module;         // empty after a failure
  std::string failure;  // in our words, so it can be posted
  std::string message;  // private: what the tool printed when it failed, without request text
};

// Runs a side on an input, each time in a new directory that is gone afterwards.
class Runner {
 public:
  Runner(process::Launcher& launcher, const Options& options) : launcher_(launcher), options_(options) {}

  // Whatever the tool does is a Run. An error means that no input could work, as when the program cannot start.
  Result<Run> run(const Side& side, const std::string& input);
  Result<Samples> sample(const Side& side, const std::string& input);

 private:
  [[nodiscard]] process::Command command(const Side& side, const std::string& input,
                                         const std::string& directory) const;

  process::Launcher& launcher_;
  const Options& options_;
};

// What to type to repeat a run in the current directory.
std::string command_to_repeat(const Side& side, const std::string& input);

}  // namespace lockstep::compare
