#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "lab/exit.hpp"
#include "recompiler/support/result.hpp"

namespace lockstep::cli {

using lab::Exit;

// One argument of a command. Names that do not start with a dash are positional.
struct Argument {
  enum class Arity : std::uint8_t { Flag, One, Many };
  enum class Writes : std::uint8_t { Nothing, File, Folder };

  std::string names;  // such as "-o,--output"
  std::string placeholder;
  std::string help;
  Arity arity = Arity::One;
  bool is_required = false;
  std::function<Status(const std::string&)> take;
  Writes writes = Writes::Nothing;
  const std::string* path = nullptr;  // of what it writes

  Argument required() && {
    is_required = true;
    return std::move(*this);
  }
};

// A subcommand as plain data, so that only one file needs the parser's heavy header.
struct Command {
  std::string name;
  std::string summary;
  std::string example;  // shell lines that work in an empty folder; a test runs them
  std::vector<Argument> arguments;
  std::function<Result<Exit>()> run;
};

Argument flag(std::string names, bool& target, std::string help, bool value = true);
Argument text(std::string names, std::string placeholder, std::string& target, std::string help);
// Both are checked before the command runs; see output_paths.hpp.
Argument output_file(std::string names, std::string& target, std::string help);
Argument output_folder(std::string names, std::string& target, std::string help);
Argument texts(std::string names, std::string placeholder, std::vector<std::string>& target, std::string help);
Argument choice(std::string names, std::vector<std::string> allowed, std::string& target, std::string help);
// Reads "90s", "10m", "8h" or "250ms"; a bare number is seconds.
Argument duration(std::string names, std::chrono::milliseconds& target, std::string help);
Argument number(std::string names, std::uint64_t low, std::uint64_t high, std::function<void(std::uint64_t)> assign,
                std::string help);

inline constexpr std::uint64_t unbounded = std::numeric_limits<std::uint64_t>::max();

template <class T>
std::function<void(std::uint64_t)> into(T& target) {
  return [&target](std::uint64_t value) { target = static_cast<T>(value); };
}

// Parses, runs the chosen command, prints its error if it has one, and returns the exit status.
int dispatch(int argc, char** argv, const std::vector<Command>& commands);

}  // namespace lockstep::cli
