#include "recompiler/ir/text.hpp"

#include <algorithm>
#include <charconv>
#include <map>
#include <utility>

#include "recompiler/ir/op_info.hpp"

namespace lockstep::ir {
namespace {

// Variables index a table, so a mistyped number must not size it.
constexpr std::uint64_t variable_limit = 1 << 20;

bool takes_immediate(Op op) {
  return op == Op::Parameter || names_helper(op) || op == Op::QuadPart || op == Op::GetVariable ||
         op == Op::SetVariable || op == Op::UserData || op == Op::GroupId || op == Op::AtomicGlobal ||
         op == Op::AtomicShared;
}

template <class Items, class Print>
std::string comma_list(const Items& items, Print print_item) {
  std::string text;
  for (const auto& item : items) text += (text.empty() ? "" : ", ") + std::string(print_item(item));
  return text;
}

std::string print_label(const Block* block) { return fmt::format("b{}", block->id); }

std::string print_operand(const Value* value, const std::vector<std::uint32_t>& numbers) {
  if (value == nullptr) return "_";
  if (!value->is_constant()) return value->id < numbers.size() ? fmt::format("%{}", numbers[value->id]) : "%?";
  if (value->immediate < 256) return fmt::format("{}:{}", name_of(value->type), value->immediate);
  return fmt::format("{}:{:#x}", name_of(value->type), value->immediate);
}

std::string print_value(const Value& value, const std::vector<std::uint32_t>& numbers) {
  std::string text;
  if (value.type != Type::Void) text = fmt::format("{} = {} ", print_operand(&value, numbers), name_of(value.type));
  text += info(value.op).name;
  if (takes_immediate(value.op) || value.immediate != 0) text += fmt::format(" #{}", value.immediate);
  if (value.operands().empty()) return text;
  return text + " " + comma_list(value.operands(), [&](const Value* each) { return print_operand(each, numbers); });
}

std::string print_body(const Function& function) {
  const std::vector<std::uint32_t> numbers = number_in_order(function);
  std::string text = "{\n";
  for (const Block* block : function.blocks()) {
    text += print_label(block);
    if (block->predecessors.size() > 1) text += " from " + comma_list(block->predecessors, print_label);
    text += ":";
    for (const Value* value : block->values) text += "\n  " + print_value(*value, numbers);
    if (!block->successors.empty()) text += " -> " + comma_list(block->successors, print_label);
    text += "\n";
  }
  return text + "}\n";
}

using Tokens = std::span<const std::string_view>;

// Commas and brackets only separate, and a quoted name is one token.
std::vector<std::string_view> tokenize(std::string_view line) {
  std::vector<std::string_view> tokens;
  for (std::size_t start = 0;;) {
    start = line.find_first_not_of(" \t\r,()", start);
    if (start == std::string_view::npos || line[start] == ';') return tokens;
    const std::size_t end = line[start] == '"' ? std::min(line.find('"', start + 1), line.size() - 1) + 1
                                               : std::min(line.find_first_of(" \t\r,();", start), line.size());
    tokens.push_back(line.substr(start, end - start));
    start = end;
  }
}

Result<std::uint64_t> parse_number(std::string_view text) {
  const bool hex = text.starts_with("0x");
  const char* const end = text.data() + text.size();
  std::uint64_t number = 0;
  const auto [stop, error] = std::from_chars(text.data() + (hex ? 2 : 0), end, number, hex ? 16 : 10);
  if (error != std::errc() || stop != end) return bad_input("'{}' is not a number", text);
  return number;
}

Result<Type> parse_type(std::string_view text) {
  const std::optional<Type> type = type_named(text);
  if (!type || *type == Type::Void) return bad_input("'{}' is not a type", text);
  return *type;
}

struct Line {
  std::size_t number = 0;
  std::vector<std::string_view> tokens;

  [[nodiscard]] bool is_label() const { return tokens.back().ends_with(':') && !tokens[0].starts_with('%'); }
  [[nodiscard]] Status locate(const Status& status) const {
    return status ? status : status.error().within(fmt::format("line {}", number));
  }
};

// Declares every block and value first, so that names may be used before their line.
class BodyParser {
 public:
  explicit BodyParser(Function& function) : function_(function) {}

  Status run(std::span<const Line> lines) {
    for (const Line& line : lines)
      LOCKSTEP_TRY(line.locate(line.is_label() ? declare_block(line) : declare_value(line)));
    for (const Pending& value : values_) LOCKSTEP_TRY(value.line->locate(connect(*value.value, value.rest)));
    for (const Block* block : function_.blocks()) {
      LOCKSTEP_TRY(labels_[block->id]->locate(order_predecessors(block->id)));
    }
    return {};
  }

 private:
  struct Pending {
    const Line* line = nullptr;
    Value* value = nullptr;
    Tokens rest;
  };

  static std::string_view without_colon(std::string_view token) {
    return token.substr(0, token.size() - (token.ends_with(':') ? 1 : 0));
  }

  Status declare_block(const Line& line) {
    if (line.tokens.size() > 1 && (line.tokens[1] != "from" || line.tokens.size() == 2)) {
      return bad_input("expected 'LABEL:' or 'LABEL from LABELS:'");
    }
    const std::string_view name = without_colon(line.tokens[0]);
    if (!block_names_.emplace(name, function_.add_block()).second) return bad_input("block {} is defined twice", name);
    labels_.push_back(&line);
    return {};
  }

  Status declare_value(const Line& line) {
    if (function_.blocks().empty()) return bad_input("expected a label");
    Tokens rest = line.tokens;
    const bool named = rest[0].starts_with('%');
    Type type = Type::Void;
    if (named) {
      if (rest.size() < 4 || rest[1] != "=") return bad_input("expected '%NAME = TYPE OPERATION'");
      LOCKSTEP_ASSIGN(type, parse_type(rest[2]));
      rest = rest.subspan(3);
    }
    const std::optional<Op> op = op_named(rest[0]);
    if (!op || *op == Op::Constant) return bad_input("'{}' is not an operation", rest[0]);

    Value* const value = function_.create(*op, type);
    value->block = function_.blocks().back();
    value->block->values.push_back(value);
    if (named && !value_names_.emplace(line.tokens[0], value).second) {
      return bad_input("{} is defined twice", line.tokens[0]);
    }
    values_.push_back({&line, value, rest.subspan(1)});
    return {};
  }

  Status connect(Value& value, Tokens rest) {
    if (!rest.empty() && rest[0].starts_with('#')) {
      LOCKSTEP_ASSIGN(value.immediate, parse_number(rest[0].substr(1)));
      rest = rest.subspan(1);
    }
    if ((value.op == Op::GetVariable || value.op == Op::SetVariable) && value.immediate >= variable_limit) {
      return bad_input("variable numbers must be below {}", variable_limit);
    }
    for (; !rest.empty() && rest[0] != "->"; rest = rest.subspan(1)) {
      LOCKSTEP_ASSIGN(Value* const operand, find_operand(rest[0]));
      value.add_operand(operand);
    }
    if (rest.empty()) return {};
    if (!is_terminator(value.op)) return bad_input("only a terminator has successors");
    for (const std::string_view name : rest.subspan(1)) {
      LOCKSTEP_ASSIGN(Block* const target, find_block(name));
      add_edge(value.block, target);
    }
    return {};
  }

  Status order_predecessors(std::uint32_t id) {
    const Tokens label = labels_[id]->tokens;
    if (label.size() == 1) return {};
    std::vector<Block*> listed;
    for (const std::string_view name : label.subspan(2)) {
      LOCKSTEP_ASSIGN(Block* const from, find_block(without_colon(name)));
      listed.push_back(from);
    }
    function_.blocks()[id]->predecessors = std::move(listed);
    return {};
  }

  Result<Value*> find_operand(std::string_view token) {
    if (token == "_") return static_cast<Value*>(nullptr);
    if (const auto found = value_names_.find(token); found != value_names_.end()) return found->second;
    const std::size_t colon = token.find(':');
    if (colon == std::string_view::npos) return bad_input("{} is not defined", token);
    LOCKSTEP_ASSIGN(const Type type, parse_type(token.substr(0, colon)));
    LOCKSTEP_ASSIGN(const std::uint64_t bits, parse_number(token.substr(colon + 1)));
    if (bits > all_ones(type)) return bad_input("{} does not fit its type", token);
    return function_.constant(type, bits);
  }

  Result<Block*> find_block(std::string_view name) const {
    const auto found = block_names_.find(name);
    if (found == block_names_.end()) return bad_input("block {} is not defined", name);
    return found->second;
  }

  Function& function_;
  std::map<std::string_view, Block*> block_names_;
  std::map<std::string_view, Value*> value_names_;
  std::vector<const Line*> labels_;  // by block
  std::vector<Pending> values_;
};

std::vector<Line> split_lines(std::string_view text) {
  std::vector<Line> lines;
  for (std::size_t start = 0, number = 1; start < text.size(); ++number) {
    const std::size_t end = std::min(text.find('\n', start), text.size());
    Line line{number, tokenize(text.substr(start, end - start))};
    if (!line.tokens.empty()) lines.push_back(std::move(line));
    start = end + 1;
  }
  return lines;
}

Status declare_helper(Program& program, Tokens header) {
  if (header.size() < 4 || header[0] != "helper" || !header[1].starts_with('"') || header.back() != "{") {
    return bad_input("expected 'main {{' or 'helper \"NAME\" (TYPES) TYPE {{'");
  }
  auto helper = std::make_unique<Function>(std::string(header[1].substr(1, header[1].size() - 2)));
  for (const std::string_view name : header.subspan(2, header.size() - 4)) {
    LOCKSTEP_ASSIGN(const Type type, parse_type(name));
    helper->parameters.push_back(type);
  }
  LOCKSTEP_ASSIGN(helper->result, parse_type(header[header.size() - 2]));
  program.helpers.push_back(std::move(helper));
  return {};
}

}  // namespace

std::vector<std::uint32_t> number_in_order(const Function& function) {
  std::vector<std::uint32_t> numbers(function.value_bound(), unnumbered);
  std::uint32_t next = 0;
  for (const Block* block : function.blocks()) {
    for (const Value* value : block->values) {
      if (value != nullptr && value->id < numbers.size()) numbers[value->id] = next++;
    }
  }
  return numbers;
}

std::string print(const Program& program) {
  std::string text;
  for (const auto& helper : program.helpers) {
    text += fmt::format("helper \"{}\" ({}) {} {}", helper->name, comma_list(helper->parameters, name_of),
                        name_of(helper->result), print_body(*helper));
  }
  return text + "main " + print_body(program.main);
}

Result<Program> parse(std::string_view text) {
  const std::vector<Line> lines = split_lines(text);
  Program program;
  for (auto header = lines.begin(); header != lines.end();) {
    const bool is_main = header->tokens == std::vector<std::string_view>{"main", "{"};
    if (!is_main) LOCKSTEP_TRY(header->locate(declare_helper(program, header->tokens)));
    const auto end = std::find_if(header, lines.end(), [](const Line& line) { return line.tokens[0] == "}"; });
    if (end == lines.end()) return header->locate(bad_input("the function is never closed")).error();
    if (end->tokens.size() > 1) return end->locate(bad_input("text after '}}'")).error();
    LOCKSTEP_TRY(BodyParser(is_main ? program.main : *program.helpers.back()).run({header + 1, end}));
    header = end + 1;
    if (!is_main) continue;
    if (header != lines.end()) return header->locate(bad_input("main must come last")).error();
    return program;
  }
  return bad_input("line {}: there is no main", lines.empty() ? 1 : lines.back().number);
}

}  // namespace lockstep::ir
