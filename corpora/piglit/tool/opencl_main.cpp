#include "corpora/piglit/opencl_runner.hpp"
#include "corpora/piglit/opencl_script.hpp"
#include "corpora/piglit/suite.hpp"

namespace lockstep::piglit {
namespace {

constexpr std::string_view usage = R"(usage: lockstep-piglit-opencl FOLDER --cache DIR --compiler COMMAND [OPTION...]
Runs each [test] section of the .cl and .program_test files below FOLDER, and compares with its own values.
  --compiler CMD    makes a linked gfx1013 code object, given options, a source and -o FILE
  --cases DIR       gets a case file for each test that does not pass
  --on HOST         interp, machine (default) or vulkan)";

Result<FileRunner> start_job(const SuiteOptions& options) {
  if (options.compiler.empty()) return bad_input("--compiler is missing");
  LOCKSTEP_ASSIGN(process::CommandLine command, process::parse_command(options.compiler));
  const auto compiler = std::make_shared<OpenClCompiler>(std::move(command), options.cache);
  std::shared_ptr<Host> host;
  if (options.host.on != "interp") {
    LOCKSTEP_ASSIGN(host, lab::open_host(options.host));
  }
  return FileRunner([compiler, host, &options](const std::string& path) {
    return OpenClRunner{*compiler, host.get(), options.cases}.run_file(path);
  });
}

}  // namespace
}  // namespace lockstep::piglit

int main(int argc, char** argv) {
  using namespace lockstep::piglit;
  return run_suite({usage, {".cl", ".program_test"}, "/cl/", count_opencl_tests, start_job}, argc, argv);
}
