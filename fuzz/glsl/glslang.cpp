// glslang links all shaders of one stage that it is given, so each needs a process of its own. Its input and outputs
// are files in memory, which leave nothing behind when a job is killed.
#include "fuzz/glsl/glslang.hpp"

#include <cerrno>
#include <vector>

#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "gpu_exec/process/channel.hpp"
#include "recompiler/support/files.hpp"

namespace lockstep::fuzz {
namespace {

using process::FileDescriptor;

constexpr const char* program = "glslangValidator";

std::string path_of(const FileDescriptor& file) { return fmt::format("/proc/self/fd/{}", file.number()); }

// The child inherits it.
Result<FileDescriptor> memory_file(std::string_view contents = {}) {
  FileDescriptor file(memfd_create("lockstep-glsl", 0));
  if (file.number() < 0 ||
      (!contents.empty() && pwrite(file.number(), contents.data(), contents.size(), 0) != std::ssize(contents))) {
    return environment_error("cannot make a file in memory for {}: {}", program, std::strerror(errno));
  }
  return file;
}

// Returns what it printed.
Result<std::string> run_glslang(std::vector<std::string> arguments, std::string_view input) {
  LOCKSTEP_ASSIGN(const FileDescriptor source, memory_file(input));
  LOCKSTEP_ASSIGN(const FileDescriptor log, memory_file());
  arguments.insert(arguments.begin(), program);
  std::vector<char*> pointers(arguments.size() + 1);
  for (std::size_t i = 0; i < arguments.size(); ++i) pointers[i] = arguments[i].data();

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, source.number(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, log.number(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, log.number(), STDERR_FILENO);
  pid_t pid = 0;
  const int failure = posix_spawnp(&pid, program, &actions, nullptr, pointers.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (failure != 0)
    return environment_error("cannot run {}: {}; install glslang-tools", program, std::strerror(failure));

  int status = 0;
  while (waitpid(pid, &status, 0) < 0 && errno == EINTR) {
  }
  if (!WIFEXITED(status)) return environment_error("{} was killed by signal {}", program, WTERMSIG(status));
  LOCKSTEP_ASSIGN(std::string output, read_text_file(path_of(log)));
  if (WEXITSTATUS(status) != 0) return bad_input("{} failed: {}", program, output);
  return output;
}

}  // namespace

Result<std::string> glslang_version() {
  const Result<std::string> output = run_glslang({"--version"}, {});
  if (!output) return environment_error("{}", output.error().message);
  return output->substr(0, output->find('\n'));
}

Result<Words> compile_glsl(std::string_view source, GlslDialect dialect) {
  LOCKSTEP_ASSIGN(const FileDescriptor module, memory_file());
  std::vector<std::string> arguments{"-V", "--target-env", "vulkan1.1", "-o", path_of(module), "--stdin", "-S", "comp"};
  if (dialect == GlslDialect::OpenGl) arguments.insert(arguments.end(), {"-R", "--amb", "--aml"});
  LOCKSTEP_TRY(run_glslang(std::move(arguments), source));
  LOCKSTEP_ASSIGN(const Bytes bytes, read_file(path_of(module)));
  return to_words(bytes);
}

}  // namespace lockstep::fuzz
