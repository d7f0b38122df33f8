#pragma once

#include <string>
#include <vector>

#include "corpora/piglit/opencl_compiler.hpp"
#include "corpora/piglit/outcome.hpp"
#include "gpu_exec/host.hpp"

namespace lockstep::piglit {

struct OpenClRunner {
  OpenClCompiler& compiler;
  // Null for the interpreter alone. On a host, the recompiled kernel must also leave the interpreter's bits.
  Host* host = nullptr;
  std::string cases;  // unless empty, a folder that gets a case file for each test that does not pass

  // One outcome for each [test] section of the file. Only tests with images are skipped.
  [[nodiscard]] Result<std::vector<Outcome>> run_file(const std::string& path) const;
};

}  // namespace lockstep::piglit
