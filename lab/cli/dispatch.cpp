#include <cstdio>
#include <new>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "lab/cli/command.hpp"
#include "lab/provenance.hpp"

namespace lockstep::cli {
namespace {

CLI::Option* declare(CLI::App& app, const Argument& argument) {
  if (argument.arity == Argument::Arity::Flag) return app.add_flag(argument.names, argument.help);
  CLI::Option* option = app.add_option(argument.names, CLI::callback_t{}, argument.help);
  option->type_name(argument.placeholder)->required(argument.is_required);
  if (argument.arity == Argument::Arity::One) return option->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  // A repeatable option takes one word each time, so that it cannot swallow the paths after it.
  return option->expected(1, CLI::detail::expected_max_vector_size)
      ->allow_extra_args(option->get_positional())
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
}

Result<Exit> run(const Command& command, const std::vector<CLI::Option*>& options) {
  for (std::size_t i = 0; i < options.size(); ++i) {
    for (const std::string& word : options[i]->results()) {
      if (const Status taken = command.arguments[i].take(word); !taken) {
        return taken.error().within(options[i]->get_name());
      }
    }
  }
  try {
    return command.run();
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
  CLI::App app{"A differential fuzzing and correctness lab for RDNA to SPIR-V recompilers.", "lockstep"};
  app.set_version_flag("--version", "lockstep " + lab::lockstep_version());
  app.require_subcommand(0, 1);
  app.footer("Exit status: 0 agreed, 1 a finding, 2 bad usage, input or environment, 3 nothing could be decided.");

  std::vector<std::vector<CLI::Option*>> options;
  for (const Command& command : commands) {
    CLI::App* subcommand = app.add_subcommand(command.name, command.summary);
    subcommand->footer("Example:\n  " + command.example);
    options.emplace_back();
    for (const Argument& argument : command.arguments) options.back().push_back(declare(*subcommand, argument));
  }

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return static_cast<int>(app.exit(error) == 0 ? Exit::Agreed : Exit::BadUsage);
  }
  for (std::size_t i = 0; i < commands.size(); ++i) {
    if (app.got_subcommand(commands[i].name)) return exit_status(run(commands[i], options[i]));
  }
  fmt::print(stderr, "{}", app.help());
  return static_cast<int>(Exit::BadUsage);
}

}  // namespace lockstep::cli
