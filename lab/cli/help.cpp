#include "lab/cli/help.hpp"

#include <algorithm>
#include <iterator>
#include <numeric>
#include <utility>

#include "lab/cli/terminal.hpp"
#include "recompiler/support/text.hpp"

namespace lockstep::cli {
namespace {

constexpr std::size_t line_width = 100;

// `text` in a column of its own, with `label` in front of it or, if that is too long, above it.
std::string entry(std::string_view label, std::string_view text, std::size_t column) {
  std::string lines;
  std::string line{label};
  if (column != 0 && line.size() + 2 > column) lines = std::exchange(line, "") + "\n";
  line.resize(column, ' ');
  for (const std::string_view word : split(text, " ")) {
    if (line.size() > column && line.size() + 1 + word.size() > line_width) {
      lines += std::exchange(line, std::string(column, ' ')) + "\n";
    }
    line.append(line.size() > column ? " " : "").append(word);
  }
  return lines + line + "\n";
}

bool is_positional(const Argument& argument) { return !argument.names.starts_with('-'); }

std::string with_value(std::string_view name, const Argument& argument) {
  if (is_positional(argument)) return std::string{name} + (argument.arity == Argument::Arity::Many ? "..." : "");
  return argument.placeholder.empty() ? std::string{name} : fmt::format("{} {}", name, argument.placeholder);
}

std::string usage(const Command& command) {
  std::string line = "Usage: lockstep " + command.name;
  for (const Argument& argument : command.arguments) {
    const std::string form = with_value(split(argument.names, ",").front(), argument);
    if (argument.is_required || is_positional(argument)) line += argument.is_required ? " " + form : " [" + form + "]";
  }
  return line + " [OPTIONS]\n";
}

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t best = std::min({row[i] + 1, row[i - 1] + 1, diagonal + (letter == b[i - 1] ? 0 : 1)});
      diagonal = std::exchange(row[i], best);
    }
  }
  return row.back();
}

std::string suggestion(std::string_view word, const std::vector<std::string_view>& names) {
  const std::string typed = lower_case(trimmed(word, "-"));
  const auto distance = [&](std::string_view name) {
    name = trimmed(name, "-");
    const bool is_cut_short = typed.size() > 2 && typed != name && name.starts_with(typed);
    return is_cut_short ? 1 : edit_distance(typed, name);
  };
  const std::string_view nearest = std::ranges::min(names, {}, distance);
  return distance(nearest) <= std::min<std::size_t>(2, typed.size() / 2) ? fmt::format("; did you mean '{}'?", nearest)
                                                                         : "";
}

}  // namespace

std::string program_help(const std::vector<Command>& commands) {
  constexpr std::size_t column = 12;
  std::string text =
      "A differential fuzzing and correctness lab for RDNA to SPIR-V recompilers.\n\n"
      "Usage: lockstep COMMAND [ARGUMENTS]\n"
      "       lockstep COMMAND --help\n"
      "       lockstep --version\n\nCommands:\n";
  for (const Command& command : commands) text += entry("  " + command.name, command.summary, column);
  return text +
         "\nExit status: 0 agreed, 1 a finding, 2 bad usage, input or environment, 3 nothing could be decided.\n\n"
         "Example:\n  lockstep check --cases 20 --on machine\n";
}

std::string command_help(const Command& command) {
  constexpr std::size_t column = 28;
  std::string positional;
  std::string options;
  for (const Argument& argument : command.arguments) {
    std::string names = argument.names;
    if (const std::size_t comma = names.find(','); comma != std::string::npos) names.insert(comma + 1, " ");
    (is_positional(argument) ? positional : options) +=
        entry("  " + with_value(names, argument), argument.help, column);
  }
  return fmt::format("{}\n{}{}{}\nOptions:\n{}{}\nExample:\n{}", entry("", command.summary, 0), usage(command),
                     positional.empty() ? "" : "\nArguments:\n", positional, options,
                     entry("  -h, --help", "Show this text", column), indented(command.example, 2));
}

std::string unknown_command_message(std::string_view word, const std::vector<Command>& commands) {
  std::vector<std::string_view> names{"--help", "--version"};
  for (const Command& command : commands) names.push_back(command.name);
  return fmt::format("there is no command '{}'{}", word, suggestion(word, names));
}

std::string unexpected_word_message(std::string_view word, const Command& command) {
  if (!word.starts_with('-')) return fmt::format("{} has no place for the argument '{}'", command.name, word);
  word = word.substr(0, word.find('='));
  std::vector<std::string_view> names{"--help"};
  for (const Argument& argument : command.arguments) {
    if (!is_positional(argument)) std::ranges::copy(split(argument.names, ","), std::back_inserter(names));
  }
  return fmt::format("{} has no flag '{}'{}", command.name, word, suggestion(word, names));
}

}  // namespace lockstep::cli
