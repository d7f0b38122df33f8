#include "oracles/subjects/replay_output.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <csignal>
#include <cstring>
#include <vector>

#include "oracles/subjects/replay_tool.hpp"
#include "recompiler/support/text.hpp"

namespace lockstep::replay_tool {
namespace {

constexpr auto nowhere = std::string_view::npos;
constexpr std::size_t longest_line = 2000;
constexpr std::size_t longest_gist = 140;
constexpr std::size_t shortest_quotation = 8;  // six bytes of the request
constexpr int shell_signal_base = 128;

// In the order of how much they tell.
constexpr std::string_view death_notices[] = {"runtime error:",   "summary: ", "assert", "what():", "check failed",
                                              "unreachable",      "panic",     "fatal",  "abort",   "error",
                                              "terminate called", "exception"};
constexpr std::string_view kind_words[] = {"op",   "opcode", "encoding", "family",  "format",    "target",
                                           "type", "mode",   "stage",    "version", "capability"};

// Calls `change` on each run of letters that `belongs` takes, and keeps the letters between them.
std::string with_runs_changed(std::string_view text, auto belongs, auto change) {
  std::string changed;
  while (!text.empty()) {
    const auto length = static_cast<std::size_t>(std::ranges::find_if_not(text, belongs) - text.begin());
    changed += length == 0 ? std::string{text.front()} : change(text.substr(0, length));
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return changed;
}

std::string without_quotations(std::string_view line, std::string_view request) {
  line = line.substr(0, std::min({line.find("RecompileRequest:"), line.find("NVNQQ"), longest_line}));
  return without_request_text(with_runs_changed(
      line, [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '+' || letter == '/'; },
      [&](std::string_view run) {
        return std::string{run.size() >= shortest_quotation && request.find(run) != nowhere ? "" : run};
      }));
}

bool is_number_or_register(std::string_view word) {
  const auto all_of = [](std::string_view part, std::string_view letters) {
    return !part.empty() && part.find_first_not_of(letters) == nowhere;
  };
  const std::size_t digits = word.find_first_of("0123456789");
  const std::string_view prefix = word.substr(0, digits);
  const bool is_numbered = prefix.size() == 1 ? all_of(prefix, "svTb") : prefix.ends_with('_') || prefix == "bb";
  return digits == 0 || (digits != nowhere && is_numbered && all_of(word.substr(digits), "0123456789")) ||
         (word.size() >= 8 && all_of(word.substr(word.rfind('_') + 1), "0123456789abcdefABCDEF") &&
          word.size() - (word.rfind('_') + 1) >= 6);
}

std::string without_numbers(std::string_view line) {
  constexpr std::size_t longest_kind_number = 5;
  std::string before;
  return with_runs_changed(
      line, [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; },
      [&](std::string_view word) {
        const bool names_a_kind = std::ranges::count(kind_words, before) != 0 && word.size() <= longest_kind_number;
        before = lower_case(word);
        return std::string{is_number_or_register(word) && !names_a_kind ? "N" : word};
      });
}

std::string signal_name(int number) {
  const char* const name = sigabbrev_np(number);
  return name != nullptr ? fmt::format("SIG{}", name) : fmt::format("signal {}", number);
}

// A shell that wraps the tool reports the signal too, with its own name and the tool's.
bool is_from_a_shell(std::string_view line) {
  return std::ranges::any_of(std::initializer_list<int>{SIGABRT, SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGKILL, SIGTRAP},
                             [&](int number) { return line.find(strsignal(number)) != nowhere; });
}

}  // namespace

std::string gist_of(std::string_view line, std::string_view request) {
  const std::string plain = without_quotations(first_line(line), request);
  std::string gist;
  for (const std::string_view word : split(plain, " \t\r")) {
    const std::size_t slash = word.find_last_of("/\\");
    gist += (gist.empty() ? "" : " ") + std::string{slash < word.size() - 1 ? word.substr(slash + 1) : word};
  }
  gist = without_numbers(gist);
  gist.resize(std::min(gist.size(), longest_gist));
  std::ranges::replace_if(gist, [](unsigned char letter) { return letter < ' ' || letter > '~'; }, '?');
  return gist.erase(gist.find_last_not_of(" :") + 1);
}

std::string refusal_in(const process::RunResult& run, std::string_view request) {
  const std::string all = run.output + '\n' + run.errors;
  for (const std::string_view line : split(all, "\n")) {
    if (const std::size_t at = line.find("could not "); at != nowhere && line.find(" failed:") == nowhere) {
      return gist_of(line.substr(at), request);
    }
    if (line.find(" failed:") != nowhere) return gist_of(line, request);
  }
  const std::vector<std::string_view> errors = split(run.errors, "\n");
  return errors.empty() ? "it gives no reason" : gist_of(errors.front(), request);
}

std::string last_words_in(const process::RunResult& run, std::string_view request) {
  std::vector<std::string> lines;
  for (std::string_view line : split(run.errors, "\n")) {
    // The C library starts with the program's name and the function's, which say less than what follows.
    const std::size_t assertion = line.find(": Assertion ");
    if (assertion != nowhere) line.remove_prefix(assertion + 2);
    const bool is_one_word = line.find(' ') == nowhere;  // as is a line of a wrapped request
    if (!is_from_a_shell(line) && !is_one_word) lines.emplace_back(line.substr(0, longest_line));
  }
  for (const std::string_view notice : death_notices) {
    for (const std::string& line : lines) {
      if (lower_case(line).find(notice) != nowhere) return gist_of(line, request);
    }
  }
  // Whatever preceded any other death may be a log that differs from one request to the next.
  return death_of(run) == "SIGABRT" && !lines.empty() ? gist_of(lines.back(), request) : "";
}

std::optional<std::string> death_of(const process::RunResult& run) {
  if (run.ending == process::Ending::Signalled) return signal_name(run.code);
  if (run.code > shell_signal_base && run.code < shell_signal_base + SIGRTMIN) {
    return signal_name(run.code - shell_signal_base);
  }
  // Sanitizers leave with the status of a refusal.
  if (run.code == 1 && run.errors.find("Sanitizer:") != nowhere) return "sanitizer";
  if (run.code > 1) return fmt::format("exit status {}", run.code);
  return std::nullopt;
}

std::optional<std::uint64_t> announced_words(std::string_view output) {
  const std::size_t end = output.rfind(" SPIR-V words");
  if (end == nowhere || end == 0) return std::nullopt;
  const std::size_t first = output.find_last_not_of("0123456789", end - 1) + 1;
  std::uint64_t words = 0;
  if (std::from_chars(output.data() + first, output.data() + end, words).ec != std::errc{}) return std::nullopt;
  return words;
}

}  // namespace lockstep::replay_tool
