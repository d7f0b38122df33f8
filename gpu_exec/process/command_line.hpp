#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "recompiler/support/result.hpp"

namespace lockstep::process {

struct CommandLine {
  std::vector<std::string> environment;  // "NAME=value", on top of ours; the last of a name wins
  std::vector<std::string> arguments;    // the first is the program

  bool operator==(const CommandLine&) const = default;
};

// Splits words by a shell's rules for quotes and backslashes; a leading `~/` is the home folder. What would take a
// real shell (pipes, redirections, lists, `$` and backticks) is an error that says so. Wildcards stay as they are.
Result<std::vector<std::string>> split_words(std::string_view text);

// The same, with leading NAME=value words as the environment. There must be a program.
Result<CommandLine> split_command_line(std::string_view text);

// The absolute path of an executable file, from a name in $PATH or a path from our directory. Links are kept, since
// some programs go by the name that they are called under.
Result<std::string> find_program(const std::string& name);

// Splits a command line and makes it fit to run in any directory. The program is found (in the line's own PATH, if
// it sets one), and words that name something from our directory, as in `python3 tool.py` or `--rules=./a.txt`,
// become absolute. The word after `-o` or `--output` is left alone, and so is a bare word without `.` or `/`.
Result<CommandLine> parse_command(std::string_view text);

// Pairs such as {"{in}", path}.
using Placeholders = std::vector<std::pair<std::string, std::string>>;

// Replaces placeholders within words. A value is never split, nor searched for further placeholders.
CommandLine substitute(CommandLine line, const Placeholders& placeholders);
bool mentions(const CommandLine& line, std::string_view placeholder);

// As one would type it in a shell.
std::string shell_quoted(std::string_view word);
std::string to_string(const CommandLine& line);

}  // namespace lockstep::process
