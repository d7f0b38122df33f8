#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "lab/cli/command.hpp"

// What `lockstep` says about itself, and to someone who has mistyped.
namespace lockstep::cli {

std::string program_help(const std::vector<Command>& commands);
std::string command_help(const Command& command);

std::string unknown_command_message(std::string_view word, const std::vector<Command>& commands);
// For a word that the command has no place for: an unknown flag, or one argument too many.
std::string unexpected_word_message(std::string_view word, const Command& command);

}  // namespace lockstep::cli
