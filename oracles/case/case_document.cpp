#include "oracles/case/case_document.hpp"

#include <algorithm>
#include <list>

#define TOML_ENABLE_FORMATTERS 0
#include <toml++/toml.h>

#include "recompiler/support/limits.hpp"
#include "recompiler/support/text.hpp"

namespace lockstep {

struct CaseTable::State {
  CaseDocument::State* document;
  const toml::table* table;
  std::string path;  // such as "input.expect"; empty for the root
  std::vector<std::string> known_keys;

  const toml::node* find(std::string_view key) {
    if (std::ranges::find(known_keys, key) == known_keys.end()) known_keys.emplace_back(key);
    return table->get(key);
  }
  [[nodiscard]] std::string path_of(std::string_view key) const {
    return path.empty() ? std::string(key) : fmt::format("{}.{}", path, key);
  }
};

struct CaseDocument::State {
  toml::table root;
  toml::table empty;
  std::list<CaseTable::State> tables;
  std::optional<Error> first_error;
  std::uint64_t words_left = limits::case_memory_bytes / 4;  // repeats make a short text expand

  CaseTable open(const toml::table& table, std::string path) {
    return CaseTable(tables.emplace_back(CaseTable::State{this, &table, std::move(path), {}}));
  }
  void fail(std::uint64_t line, const std::string& cause) {
    if (!first_error) first_error = bad_input("line {}: {}", std::max<std::uint64_t>(line, 1), cause);
  }
};

namespace {

constexpr std::string_view blanks = " \t\r\n";

template <class Names>
std::string listed(const Names& names) {
  std::string list;
  for (const auto& name : names) list += fmt::format("{}{}", list.empty() ? "" : ", ", name);
  return list;
}

std::optional<std::uint64_t> parse_hex(std::string_view text) {
  return text.starts_with("0x") || text.starts_with("0X") ? number_from<std::uint64_t>(text.substr(2), 16)
                                                          : std::nullopt;
}

std::optional<std::uint64_t> number_in(const toml::node& node, NumberRange range) {
  std::optional<std::uint64_t> value;
  if (const auto* integer = node.as_integer(); integer != nullptr && integer->get() >= 0) value = integer->get();
  if (const auto* string = node.as_string()) value = parse_hex(string->get());
  return value && *value >= range.low && *value <= range.high ? value : std::nullopt;
}

std::string describe(NumberRange range) {
  const char* forms = "as an integer or a hex string such as \"0x1000\"";
  if (range.high == UINT64_MAX) return fmt::format("a number of up to 64 bits, not negative, {}", forms);
  return fmt::format("a number from {} to {}, {}", range.low, range.high, forms);
}

struct Run {
  std::uint32_t word;
  std::uint64_t count;
};

// Without "0x" a word needs all eight digits, so that "10" is never taken for sixteen.
std::optional<Run> parse_run(std::string_view token) {
  const std::size_t star = token.find('*');
  const std::string_view digits = token.substr(0, star);
  std::optional<std::uint64_t> word = parse_hex(digits);
  if (!word && digits.size() == 8) word = number_from<std::uint64_t>(digits, 16);
  const std::uint64_t count =
      star == std::string_view::npos ? 1 : number_from<std::uint64_t>(token.substr(star + 1), 10).value_or(0);
  if (!word || *word > UINT32_MAX || count == 0) return std::nullopt;
  return Run{static_cast<std::uint32_t>(*word), count};
}

std::string_view take_token(std::string_view& text) {
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  const std::string_view token = text.substr(0, text.find_first_of(blanks));
  text.remove_prefix(token.size());
  return token;
}

std::ptrdiff_t count_line_ends(std::string_view text) { return std::ranges::count(text, '\n'); }

bool is_control_code(char letter) {
  return static_cast<unsigned char>(letter) < ' ' && blanks.find(letter) == std::string_view::npos;
}

// Whether a list or a table is given as a value here.
bool opens_value(std::string_view line) {
  for (std::size_t at = 0; (at = line.find('=', at)) != std::string_view::npos;) {
    at = line.find_first_not_of(" \t", at + 1);
    if (at != std::string_view::npos && (line[at] == '[' || line[at] == '{')) return true;
  }
  return false;
}

// toml++ recurses once for each part of a dotted key, and keys add up where their values nest.
Status refuse_deep_keys(std::string_view text) {
  constexpr std::ptrdiff_t most_dots = 2000;
  std::ptrdiff_t nested_dots = 0;
  for (std::size_t number = 1; !text.empty(); ++number) {
    const std::string_view line = take_line(text);
    const std::ptrdiff_t dots = std::ranges::count(line, '.');
    if (dots > most_dots) return bad_input("line {}: more than {} dots in a line", number, most_dots);
    if (dots != 0 && opens_value(line)) nested_dots += dots;
    if (nested_dots > most_dots) return bad_input("line {}: keys nest more than {} deep", number, most_dots);
  }
  return {};
}

Result<toml::table> parse_toml(std::string_view text) {
  if (std::ranges::any_of(text.substr(0, 256), is_control_code))
    return bad_input("this is a binary file, not a case file");
  if (text.find_first_not_of(blanks) == std::string_view::npos) return bad_input("the case file is empty");
  LOCKSTEP_TRY(refuse_deep_keys(text));
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    const bool at_end = error.description().find("end-of-file") != std::string_view::npos;
    return bad_input("line {}: not valid TOML{}: {}", error.source().begin.line,
                     at_end ? " (is the file cut short?)" : "", error.description());
  }
}

void check_format(const CaseTable& root) {
  if (!root.has("format")) root.fail("format", "is missing; a case file starts with `format = 1`");
  const std::uint64_t format = root.number("format", {1, UINT32_MAX}).value_or(case_format);
  if (format > case_format) {
    root.fail("format", fmt::format("is {}, but this Lockstep reads up to {}; use a newer one", format, case_format));
  }
  root.require("kind");
}

}  // namespace

bool CaseTable::has(std::string_view key) const { return state_->find(key) != nullptr; }

void CaseTable::require(std::string_view key) const {
  if (!has(key)) fail(key, "is missing");
}

void CaseTable::fail(std::string_view key, const std::string& cause) const {
  const toml::node* node = state_->table->get(key);
  const toml::source_region& place = node != nullptr ? node->source() : state_->table->source();
  state_->document->fail(place.begin.line, fmt::format("`{}` {}", state_->path_of(key), cause));
}

std::optional<std::string> CaseTable::text(std::string_view key) const {
  const toml::node* node = state_->find(key);
  if (node == nullptr) return std::nullopt;
  if (!node->is_string()) fail(key, "must be a string, in quotes");
  return node->value_exact<std::string>();
}

std::optional<bool> CaseTable::flag(std::string_view key) const {
  const toml::node* node = state_->find(key);
  if (node == nullptr) return std::nullopt;
  if (!node->is_boolean()) fail(key, "must be true or false");
  return node->value_exact<bool>();
}

std::optional<std::uint64_t> CaseTable::number(std::string_view key, NumberRange range) const {
  const toml::node* node = state_->find(key);
  if (node == nullptr) return std::nullopt;
  const std::optional<std::uint64_t> value = number_in(*node, range);
  if (!value) fail(key, "must be " + describe(range));
  return value;
}

std::optional<std::vector<std::uint64_t>> CaseTable::numbers(std::string_view key, NumberRange range) const {
  const toml::node* node = state_->find(key);
  if (node == nullptr) return std::nullopt;
  const toml::array* list = node->as_array();
  std::vector<std::uint64_t> values;
  for (std::size_t i = 0; i < (list != nullptr ? list->size() : 1); ++i) {
    const std::optional<std::uint64_t> value = number_in(list != nullptr ? (*list)[i] : *node, range);
    if (!value) {
      fail(key, "must be a list, each item " + describe(range));
      return std::nullopt;
    }
    values.push_back(*value);
  }
  return values;
}

std::optional<std::size_t> CaseTable::choice(std::string_view key, std::span<const std::string_view> names) const {
  const toml::node* node = state_->find(key);
  if (node == nullptr) return std::nullopt;
  const auto found = std::ranges::find(names, lower_case(node->value_exact<std::string_view>().value_or("")));
  if (found != names.end()) return static_cast<std::size_t>(found - names.begin());
  fail(key, "must be one of these, in quotes: " + listed(names));
  return std::nullopt;
}

std::optional<Words> CaseTable::words(std::string_view key, std::uint64_t most) const {
  const toml::node* node = state_->find(key);
  if (node == nullptr) return std::nullopt;
  if (!node->is_string()) {
    fail(key, R"(must be one string of hex words, such as "3f800000 0x7")");
    return std::nullopt;
  }
  const std::string_view list = node->as_string()->get();
  CaseDocument::State& document = *state_->document;
  // All are counted before any is repeated, so that a few letters cannot take a gigabyte on their way to a refusal.
  std::uint64_t count = 0;
  for (std::string_view rest = list, token; !(token = take_token(rest)).empty();) {
    const std::optional<Run> run = parse_run(token);
    if (run && run->count <= std::min(most, document.words_left) - count) {
      count += run->count;
      continue;
    }
    const std::string cause = !run ? "is not a 32-bit word; write 0000002a or 0x2a, or 0x2a*8 to repeat it"
                              : most < document.words_left ? fmt::format("takes it past the limit of {} words", most)
                                                           : "takes the case past the limit of 1 GiB of words";
    const std::string_view before = list.substr(0, list.size() - rest.size());
    document.fail(static_cast<std::uint64_t>(first_line_of_text(key) + count_line_ends(before)),
                  fmt::format("`{}`: {:?} {}", state_->path_of(key), token.substr(0, 40), cause));
    return std::nullopt;
  }
  document.words_left -= count;
  Words values;
  values.reserve(count);
  for (std::string_view rest = list; const std::optional<Run> run = parse_run(take_token(rest));) {
    values.insert(values.end(), run->count, run->word);
  }
  return values;
}

CaseTable CaseTable::table(std::string_view key) const {
  const toml::node* node = state_->find(key);
  const toml::table* inner = node != nullptr ? node->as_table() : nullptr;
  if (node != nullptr && inner == nullptr) fail(key, fmt::format("must be a table: [{}]", state_->path_of(key)));
  return state_->document->open(inner != nullptr ? *inner : state_->document->empty, state_->path_of(key));
}

std::vector<CaseTable> CaseTable::tables(std::string_view key) const {
  const toml::node* node = state_->find(key);
  if (node == nullptr || (node->is_array() && node->as_array()->empty())) return {};
  if (!node->is_array_of_tables()) {
    fail(key, fmt::format("must be a list of tables, each under [[{}]]", state_->path_of(key)));
    return {};
  }
  std::vector<CaseTable> list;
  for (const toml::node& item : *node->as_array()) {
    list.push_back(state_->document->open(*item.as_table(), state_->path_of(key)));
  }
  return list;
}

// Counted back from the closing quotes, because TOML drops a line end that follows the opening ones.
int CaseTable::first_line_of_text(std::string_view key) const {
  const toml::node* node = state_->find(key);
  if (node == nullptr || !node->is_string()) return 1;
  const std::ptrdiff_t line = node->source().end.line - count_line_ends(node->as_string()->get());
  return static_cast<int>(std::max<std::ptrdiff_t>(line, node->source().begin.line));
}

Result<CaseDocument> CaseDocument::parse(std::string_view text) {
  CaseDocument document;
  document.state_ = std::make_shared<State>();
  State& state = *document.state_;
  LOCKSTEP_ASSIGN(state.root, parse_toml(text));
  check_format(state.open(state.root, ""));
  if (state.first_error) return *state.first_error;
  return document;
}

Result<CaseDocument> CaseDocument::parse(std::string_view text, std::string_view kind) {
  LOCKSTEP_ASSIGN(CaseDocument document, parse(text));
  if (const auto found = document.root().text("kind"); found && *found != kind) {
    document.root().fail("kind", fmt::format(R"(is "{}", but a case of kind "{}" is needed here)", *found, kind));
  }
  LOCKSTEP_TRY(document.first_error());
  return document;
}

CaseTable CaseDocument::root() const { return CaseTable(state_->tables.front()); }

Status CaseDocument::status() const {
  for (const CaseTable::State& table : state_->tables) {
    for (const auto& [key, value] : *table.table) {
      if (std::ranges::find(table.known_keys, key.str()) != table.known_keys.end()) continue;
      return bad_input("line {}: unknown key `{}`; the keys here are {}", value.source().begin.line,
                       table.path_of(key.str()), listed(table.known_keys));
    }
  }
  return first_error();
}

Status CaseDocument::first_error() const {
  if (state_->first_error) return *state_->first_error;
  return {};
}

}  // namespace lockstep
