#pragma once

#include "gpu_exec/process/command.hpp"
#include "gpu_exec/process/message.hpp"

// What a Launcher and its supervisor agree on. The supervisor answers each command with one result. When its socket
// has no more to read, it ends the current run, answers, and leaves.
namespace lockstep::process::supervisor {

// Started under this name, any program that holds a Launcher is a supervisor, and never reaches main().
extern const char* const name;

constexpr int control_socket = 3;
constexpr int talk_socket = 4;  // if open: the standard input and output of the first command

// Here the command's environment is the whole of it.
inline Bytes encode(const Command& command) {
  return MessageWriter()
      .put(command.line.environment, command.line.arguments, command.directory, command.timeout, command.memory_cap,
           command.capture_bytes, command.output_cap)
      .take();
}
inline bool decode(const Bytes& message, Command& command) {
  return MessageReader(message)
      .get(command.line.environment, command.line.arguments, command.directory, command.timeout, command.memory_cap,
           command.capture_bytes, command.output_cap)
      .complete();
}

inline Bytes encode(const RunResult& run) {
  return MessageWriter()
      .put(run.ending, run.code, run.cpu_seconds, run.wall_seconds, run.peak_bytes, run.output, run.errors)
      .take();
}
inline bool decode(const Bytes& message, RunResult& run) {
  return MessageReader(message)
      .get(run.ending, run.code, run.cpu_seconds, run.wall_seconds, run.peak_bytes, run.output, run.errors)
      .complete();
}

}  // namespace lockstep::process::supervisor
