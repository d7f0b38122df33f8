#include "lab/cli/command.hpp"

#include <algorithm>

#include "lab/quantities.hpp"

namespace lockstep::cli {
namespace {

Argument single(std::string names, std::string placeholder, std::string help,
                std::function<Status(const std::string&)> take) {
  return {std::move(names), std::move(placeholder), std::move(help), Argument::Arity::One, false, std::move(take)};
}

}  // namespace

Argument flag(std::string names, bool& target, std::string help, bool value) {
  Argument argument = single(std::move(names), "", std::move(help), [&target, value](const std::string&) {
    target = value;
    return Status{};
  });
  argument.arity = Argument::Arity::Flag;
  return argument;
}

Argument text(std::string names, std::string placeholder, std::string& target, std::string help) {
  return single(std::move(names), std::move(placeholder), std::move(help),
                [&target](const std::string& word) -> Status {
                  if (word.empty()) return bad_input("it is empty");
                  target = word;
                  return {};
                });
}

Argument output_file(std::string names, std::string& target, std::string help) {
  Argument argument = text(std::move(names), "FILE", target, std::move(help));
  argument.writes = Argument::Writes::File;
  argument.path = &target;
  return argument;
}

Argument output_folder(std::string names, std::string& target, std::string help) {
  Argument argument = text(std::move(names), "DIR", target, std::move(help));
  // Replay commands name files in it, which must not read as flags.
  argument.take = [take = argument.take](const std::string& word) {
    return take(word.starts_with('-') ? "./" + word : word);
  };
  argument.writes = Argument::Writes::Folder;
  argument.path = &target;
  return argument;
}

Argument texts(std::string names, std::string placeholder, std::vector<std::string>& target, std::string help) {
  Argument argument =
      single(std::move(names), std::move(placeholder), std::move(help), [&target](const std::string& word) {
        target.push_back(word);
        return Status{};
      });
  argument.arity = Argument::Arity::Many;
  return argument;
}

Argument choice(std::string names, std::vector<std::string> allowed, std::string& target, std::string help) {
  std::string all;
  for (const std::string& word : allowed) all += (all.empty() ? "" : "|") + word;
  return single(std::move(names), all, std::move(help), [&target, allowed, all](const std::string& word) -> Status {
    if (std::ranges::find(allowed, word) == allowed.end()) return bad_input("'{}' is not one of {}", word, all);
    target = word;
    return {};
  });
}

Argument duration(std::string names, std::chrono::milliseconds& target, std::string help) {
  return single(std::move(names), "TIME", std::move(help), [&target](const std::string& word) -> Status {
    const auto value = lab::parse_duration(word);
    if (!value) return bad_input("'{}' is not a time such as 90s, 10m or 8h", word);
    target = *value;
    return {};
  });
}

Argument number(std::string names, std::uint64_t low, std::uint64_t high, std::function<void(std::uint64_t)> assign,
                std::string help) {
  return single(std::move(names), "N", std::move(help), [=](const std::string& word) -> Status {
    const auto value = lab::parse_number(word);
    if (!value || *value < low || *value > high) {
      return bad_input("'{}' is not a whole number from {}{}", word, low,
                       high == unbounded ? " upward" : fmt::format(" to {}", high));
    }
    assign(*value);
    return {};
  });
}

}  // namespace lockstep::cli
