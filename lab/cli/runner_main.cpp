// A stand-in for AnyPS5's agc_oracle_runner. Its arguments and exit codes are that protocol's, not the lab's.

#include <cstdio>
#include <cstdlib>
#include <new>
#include <string_view>

#include "lab/rows/runner_job.hpp"

namespace {

constexpr const char* usage =
    "usage: lockstep-runner CODE.co THREADS IN.bin OUT.bin 16\n"
    "Runs kernel probe(in, out) of a gfx1013 code object as one workgroup, as AnyPS5's agc_oracle_runner does.\n"
    "\nArguments:\n"
    "  CODE.co           The code object\n"
    "  THREADS           1 to 1024\n"
    "  IN.bin            16 bytes for each thread, and then any extra bytes\n"
    "  OUT.bin           Gets 16 words for each thread\n"
    "  16                Those words, which the protocol fixes\n"
    "\nEnvironment:\n"
    "  LOCKSTEP_ON       interp (default), vulkan or machine\n"
    "  LOCKSTEP_DEVICE   Part of a Vulkan device's name (default: lavapipe)\n"
    "  LOCKSTEP_SUBJECT  builtin (default), reference, fault:ID or adapter:COMMAND\n"
    "\nExit status: 0 it ran, 1 it could not, 2 bad usage.\n"
    "\nExample:\n"
    "  LOCKSTEP_ON=machine lockstep check --subject runner:lockstep-runner --opcodes v_add_f32 --cases 2\n";

void override_from_environment(const char* name, std::string& setting) {
  if (const char* value = std::getenv(name); value != nullptr && *value != '\0') setting = value;
}

int fail(std::string_view reason) {
  fmt::print(stderr, "oracle runner: {}\n", reason);
  return 1;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc == 2 && (std::string_view{argv[1]} == "--help" || std::string_view{argv[1]} == "-h")) {
    std::fputs(usage, stdout);
    return 0;
  }
  if (argc != 6) {
    fmt::print(stderr, "lockstep-runner: it takes 5 arguments, not {}\n{}", argc - 1, usage);
    return 2;
  }
  try {
    lockstep::lab::RunnerJob job{argv[1], argv[2], argv[3], argv[4], argv[5]};
    override_from_environment("LOCKSTEP_ON", job.probe.host.on);
    override_from_environment("LOCKSTEP_DEVICE", job.probe.host.vulkan.device);
    override_from_environment("LOCKSTEP_SUBJECT", job.probe.subject);
    const lockstep::Status status = run_runner(job);
    return status ? 0 : fail(status.error().message);
  } catch (const std::bad_alloc&) {
    return fail("out of memory");
  }
}
