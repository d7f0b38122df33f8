#pragma once

#include <string>
#include <vector>

#include "gpu_exec/process/launcher.hpp"
#include "recompiler/support/bytes.hpp"

namespace lockstep::piglit {

// Compiles OpenCL C to code objects, and keeps them in a folder by the hash of the source and its options.
class OpenClCompiler {
 public:
  // `command` gets the options, the source and "-o FILE" appended. Each command needs a cache of its own.
  OpenClCompiler(process::CommandLine command, std::string cache)
      : command_(std::move(command)), cache_(std::move(cache)) {}

  // A source that the compiler refuses is BadInput.
  Result<Bytes> compile(const std::string& path, const std::vector<std::string>& options);

 private:
  process::CommandLine command_;
  std::string cache_;
  process::Launcher launcher_;
};

}  // namespace lockstep::piglit
