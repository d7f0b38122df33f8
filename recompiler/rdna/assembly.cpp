// LLVM's printer drops some bits and prints some operands that its parser refuses. So no disassembled line is trusted
// until it has been assembled again and has given the same words.
#include "recompiler/rdna/assembly.hpp"

#include <algorithm>
#include <cctype>

#include <elf.h>

#include "recompiler/rdna/assembly_source.hpp"
#include "recompiler/rdna/codec.hpp"
#include "recompiler/rdna/elf.hpp"
#include "recompiler/rdna/llvm.hpp"
#include "recompiler/support/limits.hpp"

namespace lockstep::rdna {
namespace {

using WordView = std::span<const std::uint32_t>;

int line_at(std::string_view text, std::size_t position) {
  return 1 + static_cast<int>(std::ranges::count(text.substr(0, position), '\n'));
}

// The first line that has `name` as a whole word, for errors that LLVM gives no place; 0 if there is none.
int line_naming(std::string_view text, std::string_view name) {
  const auto in_word = [&](std::size_t at) {
    return at < text.size() && (std::isalnum(static_cast<unsigned char>(text[at])) != 0 || text[at] == '_');
  };
  for (auto at = text.find(name); at != std::string_view::npos; at = text.find(name, at + 1)) {
    if (!in_word(at - 1) && !in_word(at + name.size())) return line_at(text, at);
  }
  return 0;
}

class Source {
 public:
  Source(std::string_view text, int first_line) : text_(text), first_line_(first_line) {}

  [[nodiscard]] Error error_at(int line, std::string_view message) const {
    // LLVM reports an unclosed block on the line after the last.
    line = std::clamp(line, 1, line_at(text_, text_.find_last_not_of('\n')));
    return bad_input("line {}: {}{}", line - 1 + first_line_, message, quote(line));
  }
  [[nodiscard]] Error error_about(std::string_view name, std::string_view message) const {
    const int line = line_naming(text_, name);
    return line == 0 ? error_anywhere(message) : error_at(line, message);
  }
  [[nodiscard]] Error error_anywhere(std::string_view message) const {
    return bad_input("line {}: {} (here or on a later line)", first_line_, message);
  }

 private:
  [[nodiscard]] std::string quote(int line) const {
    std::string_view rest = text_;
    for (; line > 1; --line) rest.remove_prefix(rest.find('\n') + 1);
    rest = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(rest.find_first_not_of(" \t"), rest.size()));
    std::string shown(rest.substr(0, 100));
    std::ranges::replace_if(shown, [](char c) { return c < ' ' || c > '~'; }, ' ');
    return shown.empty() ? shown : fmt::format(", in `{}`", shown);
  }

  std::string_view text_;
  int first_line_;
};

std::string past_the_limit() { return fmt::format("the code passes the limit of {} words", limits::code_words); }

Result<Words> code_of(const Bytes& object, const Source& source) {
  LOCKSTEP_ASSIGN(const Elf elf, read_elf(object));
  if (!elf.relocations.empty()) {
    const Elf::Symbol& symbol = elf.relocations.front().symbol;
    if (symbol.name.empty()) return source.error_anywhere("the address of a label is not known here");
    const char* fault = symbol.section == 0 ? "is not defined" : "has no known address here";
    return source.error_about(symbol.name, fmt::format("label '{}' {}", symbol.name, fault));
  }
  Words code;
  for (const Elf::Section& section : elf.sections) {
    if (section.size == 0 || (section.type != SHT_PROGBITS && section.type != SHT_NOBITS)) continue;
    if (section.name != ".text" || !code.empty()) {
      return source.error_about(section.name, fmt::format("only .text may have contents, not {}", section.name));
    }
    if (section.size % 4 != 0) return source.error_anywhere("the code is not a whole number of words");
    if (section.size / 4 > limits::code_words) return source.error_anywhere(past_the_limit());
    code = to_words(section.bytes);
  }
  return code;
}

// Words that do not decode stand alone.
std::vector<WordView> split_instructions(WordView code) {
  std::vector<WordView> pieces;
  for (std::size_t index = 0; index < code.size(); index += pieces.back().size()) {
    const auto instruction = decode(code, index);
    pieces.push_back(code.subspan(index, instruction ? instruction->words : 1));
  }
  return pieces;
}

// Assembles each text into a slot of its own, followed by a word that shows where it ended, and clears those that do
// not give back their words.
Status clear_unfaithful(std::span<const WordView> pieces, std::span<std::string> texts, unsigned wave_size) {
  constexpr std::size_t slot_words = 8;
  constexpr int slot_lines = 3;
  constexpr std::uint32_t end_mark = 0xfeedc0de;
  for (bool progress = true; progress;) {
    std::string listing;
    for (const std::string& text : texts) listing += fmt::format("{}\n.long {}\n.p2align 5\n", text, end_mark);
    LOCKSTEP_ASSIGN(const auto assembled, llvm::assemble(listing, wave_size));
    if (assembled.errors.empty()) {
      const auto slots = code_of(assembled.object, Source(listing, 1));
      if (!slots || slots->size() != texts.size() * slot_words) break;
      for (std::size_t i = 0; i < texts.size(); ++i) {
        const WordView slot = WordView(*slots).subspan(i * slot_words, slot_words);
        const std::size_t size = pieces[i].size();
        if (!std::ranges::equal(slot.first(size), pieces[i]) || slot[size] != end_mark) texts[i].clear();
      }
      return {};
    }
    progress = false;
    for (const llvm::Diagnostic& error : assembled.errors) {
      const auto i = static_cast<std::size_t>((error.line - 1) / slot_lines);
      if (error.line == 0 || i >= texts.size() || texts[i].empty()) continue;
      texts[i].clear();
      progress = true;
    }
  }
  // The fault has no line: halve the search.
  if (texts.size() == 1) {
    texts[0].clear();
    return {};
  }
  const std::size_t half = texts.size() / 2;
  LOCKSTEP_TRY(clear_unfaithful(pieces.first(half), texts.first(half), wave_size));
  return clear_unfaithful(pieces.subspan(half), texts.subspan(half), wave_size);
}

Result<std::vector<std::string>> faithful_texts(std::span<const WordView> pieces, unsigned wave_size) {
  constexpr std::size_t batch = 16384;
  LOCKSTEP_ASSIGN(auto texts, llvm::disassemble(pieces, wave_size));
  for (std::string& text : texts) {
    if (text.find("/*") != std::string::npos) text.clear();  // LLVM's remark on an invalid operand
  }
  for (std::size_t first = 0; first < pieces.size(); first += batch) {
    const std::size_t count = std::min(batch, pieces.size() - first);
    LOCKSTEP_TRY(clear_unfaithful(pieces.subspan(first, count), std::span(texts).subspan(first, count), wave_size));
  }
  return texts;
}

std::string as_data(WordView words) {
  std::string text;
  for (const std::uint32_t word : words) text += fmt::format("{}{:#010x}", text.empty() ? ".long " : ", ", word);
  if (const auto instruction = decode(words, 0)) text += fmt::format("  ; {}", info(instruction->opcode).mnemonic);
  return text;
}

// `texts` may be shorter than `pieces`.
std::vector<AssemblyLine> to_lines(std::span<const WordView> pieces, std::vector<std::string> texts) {
  texts.resize(pieces.size());
  std::vector<AssemblyLine> lines;
  std::size_t index = 0;
  for (std::size_t i = 0; i < pieces.size(); index += pieces[i++].size()) {
    lines.push_back({index, texts[i].empty() ? as_data(pieces[i]) : std::move(texts[i])});
  }
  return lines;
}

std::string label_at(std::size_t index) { return fmt::format("L{:04x}", index * 4); }

// Names the target of each branch that lands on a line or at the end, and returns which words those are.
std::vector<bool> name_branch_targets(WordView code, std::vector<AssemblyLine>& lines) {
  std::vector<bool> starts(code.size() + 1);
  starts.back() = true;
  for (const AssemblyLine& line : lines) starts[line.index] = true;
  std::vector<bool> targets(starts.size());
  for (AssemblyLine& line : lines) {
    const auto instruction = decode(code, line.index);
    if (line.text.starts_with('.') || !instruction || (info(instruction->opcode).effects & Branches) == 0) continue;
    const std::size_t target =
        line.index + 1 + static_cast<std::size_t>(static_cast<std::int16_t>(instruction->simm16));
    if (target >= starts.size() || !starts[target]) continue;
    targets[target] = true;
    line.text = line.text.substr(0, line.text.rfind(' ') + 1) + label_at(target);
  }
  return targets;
}

}  // namespace

Result<Words> assemble(std::string_view text, unsigned wave_size, int first_line) {
  if (wave_size != 32 && wave_size != 64) return bad_input("the wave size is {}; it must be 32 or 64", wave_size);
  const Source source(text, first_line);
  if (const auto nul = text.find('\0'); nul != std::string_view::npos) {
    return source.error_at(line_at(text, nul), "a NUL byte; this is not assembly text");
  }
  const std::string spelt = in_llvm_spelling(text);
  if (const std::optional<int> line = line_past_code_limit(spelt)) return source.error_at(*line, past_the_limit());
  LOCKSTEP_ASSIGN(const auto assembled, llvm::assemble(spelt, wave_size));
  if (assembled.errors.empty()) return code_of(assembled.object, source);
  const llvm::Diagnostic& first = assembled.errors.front();
  if (first.line != 0) return source.error_at(first.line, first.message);
  constexpr std::string_view undefined = "undefined label '";
  if (!first.message.starts_with(undefined)) return source.error_anywhere(first.message);
  return source.error_about(first.message.substr(undefined.size(), first.message.size() - undefined.size() - 1),
                            first.message);
}

Result<std::vector<AssemblyLine>> disassemble(WordView code, unsigned wave_size) {
  const auto pieces = split_instructions(code);
  LOCKSTEP_ASSIGN(auto texts, faithful_texts(pieces, wave_size));
  return to_lines(pieces, std::move(texts));
}

std::string to_assembly(WordView code, unsigned wave_size) {
  auto disassembled = disassemble(code, wave_size);
  auto lines = disassembled ? std::move(*disassembled) : to_lines(split_instructions(code), {});
  const std::vector<bool> targets = name_branch_targets(code, lines);
  std::string text;
  for (const AssemblyLine& line : lines) {
    if (targets[line.index]) text += label_at(line.index) + ":\n";
    text += "  " + line.text + "\n";
  }
  if (targets.back()) text += label_at(code.size()) + ":\n";
  return text;
}

Result<std::string> llvm_version() { return llvm::version(); }

}  // namespace lockstep::rdna
