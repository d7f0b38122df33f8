#include "corpora/piglit/shader_runner.hpp"
#include "corpora/piglit/suite.hpp"
#include "recompiler/support/files.hpp"

namespace lockstep::piglit {
namespace {

constexpr std::string_view usage = R"(usage: lockstep-piglit-glsl FOLDER --cache DIR [OPTION...]
Runs each .shader_test file below FOLDER that has a compute shader, and applies its own probes.
  --on HOST         machine (default) or vulkan)";

std::size_t count_tests(std::string_view text) { return text.find("[compute shader]") != std::string::npos ? 1 : 0; }

Result<FileRunner> start_job(const SuiteOptions& options) {
  if (!options.compiler.empty() || !options.cases.empty()) return bad_input("--compiler and --cases are for OpenCL");
  LOCKSTEP_ASSIGN(const std::shared_ptr<Host> host, lab::open_host(options.host));
  return FileRunner([host, &options](const std::string& path) -> Result<std::vector<Outcome>> {
    LOCKSTEP_ASSIGN(const std::string text, read_text_file(path));
    return std::vector{run_shader_test(text, *host, options.cache)};
  });
}

}  // namespace
}  // namespace lockstep::piglit

int main(int argc, char** argv) {
  using namespace lockstep::piglit;
  return run_suite({usage, {".shader_test"}, "/spec/", count_tests, start_job}, argc, argv);
}
