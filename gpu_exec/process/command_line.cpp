#include "gpu_exec/process/command_line.hpp"

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <filesystem>

#include <unistd.h>

namespace lockstep::process {
namespace {

namespace fs = std::filesystem;

bool is_one_of(char letter, std::string_view set) { return set.find(letter) != std::string_view::npos; }
bool is_name_letter(char letter) { return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_'; }
bool is_blank(char letter) { return is_one_of(letter, " \t\r\n"); }

// The length of a leading "NAME=", or zero.
std::size_t assignment_prefix(std::string_view text) {
  const auto length = static_cast<std::size_t>(std::ranges::find_if_not(text, is_name_letter) - text.begin());
  const bool found = length > 0 && text.substr(length).starts_with('=') && !is_one_of(text[0], "0123456789");
  return found ? length + 1 : 0;
}

struct Word {
  std::string text;
  bool assigns = false;  // NAME= stood outside quotes
};

class Splitter {
 public:
  explicit Splitter(std::string_view text) : text_(text) {}

  Result<std::vector<Word>> split() {
    if (is_one_of('\0', text_)) return bad_input("a command cannot hold a NUL character");
    std::vector<Word> words;
    while (at_ < text_.size()) {
      if (is_blank(text_[at_])) {
        ++at_;
      } else if (rest().starts_with("\\\n")) {
        at_ += 2;
      } else {
        LOCKSTEP_TRY(read_word(words.emplace_back()));
      }
    }
    return words;
  }

 private:
  [[nodiscard]] std::string_view rest() const { return text_.substr(at_); }

  [[nodiscard]] Error needs_shell(std::string_view what) const {
    return bad_input(
        "`{}` at column {} is {}, but the command is run without a shell; put it in single quotes to pass it on as it "
        "is, or move the command into a script",
        text_[at_], at_ + 1, what);
  }

  [[nodiscard]] bool at_expansion() const {
    if (text_[at_] == '`') return true;
    return text_[at_] == '$' && rest().size() > 1 && (is_name_letter(rest()[1]) || is_one_of(rest()[1], "{(@*#?!$-"));
  }

  void read_home(std::string& word) {
    const char* home = std::getenv("HOME");
    if (home == nullptr || !rest().starts_with('~')) return;
    if (rest().size() > 1 && rest()[1] != '/' && !is_blank(rest()[1])) return;
    word += home;
    ++at_;
  }

  Status read_word(Word& word) {
    if (text_[at_] == '#') return needs_shell("a comment");
    word.text = rest().substr(0, assignment_prefix(rest()));
    word.assigns = !word.text.empty();
    at_ += word.text.size();
    read_home(word.text);
    for (; at_ < text_.size() && !is_blank(text_[at_]); ++at_) {
      const char letter = text_[at_];
      if (is_one_of(letter, ";&()") || rest().starts_with("||")) return needs_shell("part of a list of commands");
      if (letter == '|') return needs_shell("a pipe");
      if (is_one_of(letter, "<>")) return needs_shell("a redirection");
      if (at_expansion() || rest().starts_with("$'")) return needs_shell("an expansion");
      if (is_one_of(letter, "'\"")) {
        LOCKSTEP_TRY(read_quoted(word.text));
      } else if (letter != '\\') {
        word.text += letter;
      } else if (++at_ == text_.size()) {
        return bad_input("the command ends in a backslash that escapes nothing");
      } else if (text_[at_] != '\n') {
        word.text += text_[at_];
      }
    }
    return {};
  }

  // Stops on the closing quote.
  Status read_quoted(std::string& word) {
    const std::size_t opening = at_;
    const char quote = text_[opening];
    for (++at_; at_ < text_.size(); ++at_) {
      if (text_[at_] == quote) return {};
      if (quote == '"' && at_expansion()) return needs_shell("an expansion");
      const bool escape = quote == '"' && text_[at_] == '\\' && rest().size() > 1 && is_one_of(rest()[1], "\"\\$`\n");
      if (escape && text_[++at_] == '\n') continue;
      word += text_[at_];
    }
    return bad_input("the quote {} at column {} is never closed", quote, opening + 1);
  }

  std::string_view text_;
  std::size_t at_ = 0;
};

std::vector<std::string> split_at_colons(std::string_view list) {
  std::vector<std::string> entries(1);
  for (const char letter : list) {
    if (letter == ':') {
      entries.emplace_back();
    } else {
      entries.back() += letter;
    }
  }
  return entries;
}

// `..` stays, since it may follow a link.
std::string from_our_directory(std::string_view path) {
  while (path.starts_with("./") && path.size() > 2 && path[2] != '/') path.remove_prefix(2);
  std::error_code error;
  const fs::path whole = fs::absolute(path, error);
  return error ? std::string(path) : whole.string();
}

bool path_exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

bool is_folder(const std::string& path) {
  std::error_code error;
  return fs::is_directory(path, error);
}

bool is_executable(const std::string& path) { return access(path.c_str(), X_OK) == 0 && !is_folder(path); }

Result<std::string> find_program_in(const std::string& name, std::string_view search_path) {
  if (is_one_of('/', name)) {
    if (is_executable(name)) return from_our_directory(name);
    if (is_folder(name)) return bad_input("{} is a folder, not a program", name);
    if (path_exists(name)) return bad_input("{} is not executable; `chmod +x` would mend that", name);
    return bad_input("the program {} does not exist", name);
  }
  for (const std::string& folder : split_at_colons(search_path)) {
    const std::string path = (fs::path(folder) / name).string();
    if (is_executable(path)) return from_our_directory(path);
  }
  if (is_executable(name)) return bad_input("{0} is not in PATH; for the one in this folder, write ./{0}", name);
  return bad_input("there is no program {} in PATH", shell_quoted(name));
}

std::string_view our_search_path() {
  const char* path = std::getenv("PATH");
  return path != nullptr ? path : "/usr/local/bin:/usr/bin:/bin";
}

std::string anchor(const std::string& word) {
  const bool like_a_path = word != "." && word.find_first_of("./") != std::string::npos;
  return like_a_path && path_exists(word) ? from_our_directory(word) : word;
}

std::string anchor_argument(const std::string& word) {
  const std::size_t equals = word.find('=');
  if (equals == std::string::npos || path_exists(word)) return anchor(word);
  if (word.starts_with("--output=")) return word;
  return word.substr(0, equals + 1) + anchor(word.substr(equals + 1));
}

// A relative LD_LIBRARY_PATH that led nowhere would fail in silence: both sides would load the same library.
std::string anchor_setting(const std::string& setting) {
  std::string result = setting.substr(0, assignment_prefix(setting));
  const bool lists_folders = result.ends_with("PATH=");
  for (const std::string& entry : split_at_colons(std::string_view(setting).substr(result.size()))) {
    result += (lists_folders && path_exists(entry) ? from_our_directory(entry) : anchor(entry)) + ':';
  }
  result.pop_back();
  return result;
}

std::string substitute_in(std::string_view word, const Placeholders& placeholders) {
  std::string result;
  while (!word.empty()) {
    const auto found = std::ranges::find_if(
        placeholders, [&](const auto& entry) { return !entry.first.empty() && word.starts_with(entry.first); });
    const bool replaced = found != placeholders.end();
    result += replaced ? std::string_view(found->second) : word.substr(0, 1);
    word.remove_prefix(replaced ? found->first.size() : 1);
  }
  return result;
}

}  // namespace

Result<std::vector<std::string>> split_words(std::string_view text) {
  LOCKSTEP_ASSIGN(auto words, Splitter(text).split());
  std::vector<std::string> texts;
  for (Word& word : words) texts.push_back(std::move(word.text));
  return texts;
}

Result<CommandLine> split_command_line(std::string_view text) {
  LOCKSTEP_ASSIGN(auto words, Splitter(text).split());
  CommandLine line;
  for (Word& word : words) {
    (word.assigns && line.arguments.empty() ? line.environment : line.arguments).push_back(std::move(word.text));
  }
  if (line.arguments.empty() || line.arguments[0].empty()) return bad_input("the command names no program");
  return line;
}

Result<std::string> find_program(const std::string& name) { return find_program_in(name, our_search_path()); }

Result<CommandLine> parse_command(std::string_view text) {
  // A program's path alone needs no quotes.
  if (const std::string path(text); is_one_of('/', path) && !is_one_of('\0', path) && is_executable(path)) {
    return CommandLine{.arguments = {from_our_directory(path)}};
  }
  LOCKSTEP_ASSIGN(CommandLine line, split_command_line(text));
  std::string_view search_path = our_search_path();
  for (std::string& setting : line.environment) {
    setting = anchor_setting(setting);
    if (setting.starts_with("PATH=")) search_path = std::string_view(setting).substr(assignment_prefix(setting));
  }
  auto& words = line.arguments;
  LOCKSTEP_ASSIGN(words[0], find_program_in(words[0], search_path));
  for (std::size_t index = 1; index < words.size(); ++index) {
    if (words[index - 1] != "-o" && words[index - 1] != "--output") words[index] = anchor_argument(words[index]);
  }
  return line;
}

CommandLine substitute(CommandLine line, const Placeholders& placeholders) {
  for (std::string& word : line.environment) word = substitute_in(word, placeholders);
  for (std::string& word : line.arguments) word = substitute_in(word, placeholders);
  return line;
}

bool mentions(const CommandLine& line, std::string_view placeholder) {
  const auto holds = [&](const std::string& word) { return word.find(placeholder) != std::string::npos; };
  return std::ranges::any_of(line.environment, holds) || std::ranges::any_of(line.arguments, holds);
}

std::string shell_quoted(std::string_view word) {
  const auto is_plain = [](char letter) { return is_name_letter(letter) || is_one_of(letter, "-+=/.,:@%{}"); };
  const bool expands = is_one_of('{', word) && (is_one_of(',', word) || word.find("..") != std::string_view::npos);
  if (!word.empty() && !expands && std::ranges::all_of(word, is_plain)) return std::string(word);
  std::string quoted = "'";
  for (const char letter : word) quoted += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
  return quoted + '\'';
}

std::string to_string(const CommandLine& line) {
  std::string text;
  for (const std::string_view setting : line.environment) {
    const std::size_t prefix = assignment_prefix(setting);
    text += fmt::format("{}{} ", setting.substr(0, prefix), shell_quoted(setting.substr(prefix)));
  }
  if (!line.arguments.empty() && assignment_prefix(line.arguments[0]) != 0) text += "''";
  for (const std::string& word : line.arguments) text += shell_quoted(word) + ' ';
  if (!text.empty()) text.pop_back();
  return text;
}

}  // namespace lockstep::process
