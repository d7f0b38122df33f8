// glslang links all shaders of one stage that it is given, so each needs a process of its own. Its input and output
// are files in memory, which leave nothing behind when a job is killed.
#include "fuzz/glsl/glslang.hpp"

#include <cerrno>
#include <cstring>
#include <vector>

#include <sys/mman.h>
#include <unistd.h>

#include "gpu_exec/process/launcher.hpp"
#include "recompiler/support/files.hpp"
#include "recompiler/support/text.hpp"

namespace lockstep::fuzz {
namespace {

using process::FileDescriptor;

constexpr const char* program = "glslangValidator";

std::string path_of(const FileDescriptor& file) { return fmt::format("/proc/{}/fd/{}", getpid(), file.number()); }

Result<FileDescriptor> memory_file(std::string_view contents = {}) {
  FileDescriptor file(memfd_create("lockstep-glsl", MFD_CLOEXEC));
  if (file.number() < 0 ||
      (!contents.empty() && pwrite(file.number(), contents.data(), contents.size(), 0) != std::ssize(contents))) {
    return environment_error("cannot make a file in memory for {}: {}", program, std::strerror(errno));
  }
  return file;
}

// Returns what it printed.
Result<std::string> run_glslang(std::vector<std::string> arguments) {
  const Result<std::string> found = process::find_program(program);
  if (!found) return environment_error("{}; install glslang-tools", found.error().message);
  arguments.insert(arguments.begin(), *found);
  const process::RunResult run = process::Launcher{}.run({.line = {.arguments = std::move(arguments)}});
  if (run.ending != process::Ending::Exited) return environment_error("{} {}", program, describe(run));
  if (!run.succeeded()) return bad_input("{} failed: {}{}", program, run.output, run.errors);
  return run.output;
}

}  // namespace

Result<std::string> glslang_version() {
  const Result<std::string> output = run_glslang({"--version"});
  if (!output) return environment_error("{}", output.error().message);
  return std::string{first_line(*output)};
}

Result<Words> compile_glsl(std::string_view source, GlslDialect dialect) {
  LOCKSTEP_ASSIGN(const FileDescriptor input, memory_file(source));
  LOCKSTEP_ASSIGN(const FileDescriptor module, memory_file());
  std::vector<std::string> arguments{"-V", "--target-env", "vulkan1.1",   "-o", path_of(module),
                                     "-S", "comp",         path_of(input)};
  if (dialect == GlslDialect::OpenGl) arguments.insert(arguments.end(), {"-R", "--amb", "--aml"});
  LOCKSTEP_TRY(run_glslang(std::move(arguments)));
  LOCKSTEP_ASSIGN(const Bytes bytes, read_file(path_of(module)));
  return to_words(bytes);
}

}  // namespace lockstep::fuzz
