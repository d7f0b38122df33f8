#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gpu_exec/process/launcher.hpp"

// All that we know of AnyPS5's agc_shader_replay. A `tool` is its command line with the user's flags and no file.
namespace lockstep::replay_tool {

inline constexpr std::string_view input_ending = ".req";
inline constexpr std::string_view cache_off = "ANYPS5_NO_SHADER_CACHE=1";

// The switch that turns the disk cache off, and those of the recompiler's switches that are set in our own
// environment. The command would inherit these anyway, but a report has to name them.
std::vector<std::string> environment();

// By its name or, for a renamed copy, by the usage that it prints when run without arguments.
bool is_replay_tool(const process::CommandLine& tool, process::Launcher& launcher);

// Compiles one request, and writes output_name(request) in the working directory.
process::CommandLine command_for(process::CommandLine tool, const std::string& request);
std::string output_name(const std::string& request);

// A flag that this revision of the tool does not know, and so took for a file.
std::optional<std::string> unknown_flag(const process::CommandLine& command, std::string_view output);

// The step that failed, such as "structurization". The words are ours and never the tool's, so they can be posted.
std::optional<std::string_view> failed_phase(std::string_view output);

// The tool's errors can quote the whole request, which is game code.
std::string without_request_text(std::string_view text);

}  // namespace lockstep::replay_tool
