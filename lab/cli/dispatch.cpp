#include <algorithm>
#include <cstdio>
#include <new>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "lab/cli/command.hpp"
#include "lab/cli/help.hpp"
#include "lab/cli/output_paths.hpp"
#include "lab/provenance.hpp"

namespace lockstep::cli {
namespace {

CLI::Option* declare(CLI::App& app, const Argument& argument) {
  if (argument.arity == Argument::Arity::Flag) return app.add_flag(argument.names)->disable_flag_override();
  CLI::Option* option = app.add_option(argument.names, CLI::callback_t{});
  option->type_name(argument.placeholder)->required(argument.is_required);
  if (argument.arity == Argument::Arity::One) return option->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  // A repeatable option takes one word each time, so that it cannot swallow the paths after it.
  return option->expected(1, CLI::detail::expected_max_vector_size)
      ->allow_extra_args(option->get_positional())
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
}

Error usage_error(std::string_view cause, std::string_view command) {
  return bad_input("{}\nSee `lockstep {}{}--help`.", cause, command, command.empty() ? "" : " ");
}

Exit show(const std::string& text) {
  fmt::print("{}", text);
  return Exit::Agreed;
}

// `argv[0]` is the command's name.
Result<Exit> run(const Command& command, int argc, char** argv) {
  CLI::App parser;
  std::vector<CLI::Option*> options;
  for (const Argument& argument : command.arguments) options.push_back(declare(parser, argument));
  try {
    parser.parse(argc, argv);
  } catch (const CLI::CallForHelp&) {
    return show(command_help(command));
  } catch (const CLI::ParseError& error) {
    // A mistyped flag is often why a required one seems to be missing.
    std::vector<std::string> left = parser.remaining();
    std::erase(left, "--");
    return usage_error(left.empty() ? error.what() : unexpected_word_message(left.front(), command), command.name);
  }
  std::vector<std::vector<std::string>> words;
  for (std::size_t i = 0; i < options.size(); ++i) {
    for (const std::string& word : words.emplace_back(options[i]->results())) {
      if (const Status taken = command.arguments[i].take(word); !taken) {
        return taken.error().within(options[i]->get_name());
      }
    }
  }
  LOCKSTEP_TRY(check_output_paths(command.arguments, words));
  return command.run();
}

Result<Exit> run(const std::vector<Command>& commands, int argc, char** argv) {
  if (argc < 2) {
    fmt::print(stderr, "{}", program_help(commands));
    return Exit::BadUsage;
  }
  const std::string_view first = argv[1];
  if (first == "--version") return show("lockstep " + lab::lockstep_version() + "\n");
  const bool wants_help = first == "--help" || first == "-h" || first == "help";
  if (wants_help && argc == 2) return show(program_help(commands));
  const std::string_view name = wants_help ? argv[2] : first;
  const auto command = std::ranges::find(commands, name, &Command::name);
  if (command == commands.end()) return usage_error(unknown_command_message(name, commands), "");
  if (wants_help) return show(command_help(*command));
  try {
    return run(*command, argc - 1, argv + 1);
  } catch (const std::bad_alloc&) {
    return Error{ErrorKind::OutOfMemory, "out of memory"};
  }
}

int exit_status(const Result<Exit>& result) {
  if (result && (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)) {
    return exit_status(environment_error("cannot write the results to standard output"));
  }
  if (result) return static_cast<int>(*result);
  const Error& error = result.error();
  const bool is_unsupported = error.kind == ErrorKind::Unsupported;
  fmt::print(stderr, "lockstep: {}{}\n", is_unsupported ? "unsupported: " : "", error.message);
  const Exit exit = is_unsupported                      ? Exit::Undecided
                    : error.kind == ErrorKind::Internal ? Exit::Finding
                                                        : Exit::BadUsage;
  return static_cast<int>(exit);
}

}  // namespace

int dispatch(int argc, char** argv, const std::vector<Command>& commands) {
  return exit_status(run(commands, argc, argv));
}

}  // namespace lockstep::cli
