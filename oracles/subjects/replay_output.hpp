#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "gpu_exec/process/command.hpp"

// What agc_shader_replay printed, in words that may be published. `request` is the text that it was given.
namespace lockstep::replay_tool {

// One short line without request text, folders, addresses, registers or instruction words. Other numbers go too,
// unless the word before says that they name a kind of thing ("opcode 0x1f"). So it also survives reduction.
std::string gist_of(std::string_view line, std::string_view request = {});

// Such as "recompile failed: unsupported instruction at N".
std::string refusal_in(const process::RunResult& run, std::string_view request);

// The assertion, exception or sanitizer report that a dead process left. May be empty.
std::string last_words_in(const process::RunResult& run, std::string_view request);

// Such as "SIGSEGV" or "exit status 3". Nothing for a success or a plain refusal.
std::optional<std::string> death_of(const process::RunResult& run);

// The size that it reported for its last module.
std::optional<std::uint64_t> announced_words(std::string_view output);

}  // namespace lockstep::replay_tool
