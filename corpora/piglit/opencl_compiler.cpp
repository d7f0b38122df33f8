#include "corpora/piglit/opencl_compiler.hpp"

#include "gpu_exec/process/scratch_directory.hpp"
#include "lab/provenance.hpp"
#include "recompiler/support/files.hpp"
#include "recompiler/support/text.hpp"

namespace lockstep::piglit {
namespace {

std::string_view first_complaint(std::string_view log) {
  for (const std::string_view line : lines_of(log)) {
    if (const std::size_t mark = line.find("error: "); mark != std::string_view::npos) return line.substr(mark);
  }
  return log;
}

}  // namespace

Result<Bytes> OpenClCompiler::compile(const std::string& path, const std::vector<std::string>& options) {
  LOCKSTEP_ASSIGN(Bytes key, read_file(path));
  for (const std::string& option : options) {
    key.push_back('\n');
    key.insert(key.end(), option.begin(), option.end());
  }
  const std::string kept_path = fmt::format("{}/{}.co", cache_, lab::sha256_hex(key));
  if (Result<Bytes> kept = read_file(kept_path)) return kept;

  LOCKSTEP_ASSIGN(const auto folder, process::ScratchDirectory::create());
  const std::string output = folder.file("kernel.co");
  process::Command command{.line = command_, .timeout = std::chrono::minutes(4)};
  std::vector<std::string>& words = command.line.arguments;
  words.insert(words.end(), options.begin(), options.end());
  words.insert(words.end(), {path, "-o", output});
  const process::RunResult run = launcher_.run(command);
  if (run.ending != process::Ending::Exited) return environment_error("the compiler {}", describe(run));
  if (!run.succeeded()) return bad_input("the compiler refuses it: {}", first_complaint(run.errors));
  LOCKSTEP_ASSIGN(Bytes code_object, read_file(output));
  LOCKSTEP_TRY(write_file(kept_path, code_object));
  return code_object;
}

}  // namespace lockstep::piglit
