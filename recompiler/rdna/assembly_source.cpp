#include "recompiler/rdna/assembly_source.hpp"

#include <algorithm>
#include <cctype>
#include <cstdint>
#include <set>
#include <vector>

#include "recompiler/support/limits.hpp"
#include "recompiler/support/text.hpp"

namespace lockstep::rdna {
namespace {

constexpr std::string_view register_files[] = {"v", "s", "ttmp"};

// LLVM's named constants, such as HW_REG_MODE and WORD_1, are upper case, so only these are lowered.
constexpr std::string_view lower_case_words =
    " vcc vcc_lo vcc_hi exec exec_lo exec_hi m0 null scc vccz execz off src_scc src_vccz src_execz src_shared_base"
    " src_shared_limit src_private_base src_private_limit abs neg sext clamp mul div op_sel op_sel_hi neg_lo neg_hi"
    " dst_sel dst_unused src0_sel src1_sel row_shl row_shr row_ror row_mirror row_half_mirror row_share"
    " row_xmask row_mask bank_mask bound_ctrl fi dpp8 offset offset0 offset1 offen idxen glc slc dlc gds lds tfe format"
    " dmask dim unorm a16 d16 r128 swizzle hwreg sendmsg vmcnt lgkmcnt expcnt ";

bool is_word_letter(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_' || letter == '.' || letter == '$';
}

std::string_view first_word(std::string_view text) {
  return text.substr(0, std::ranges::find_if_not(text, is_word_letter) - text.begin());
}

bool wants_lower_case(std::string_view word, std::string_view after) {
  const std::string lowered = lower_case(word);
  if (lowered == "quad_perm") return after.starts_with(':');  // it is also a constant, in swizzle()
  const std::string_view stem = std::string_view{lowered}.substr(0, lowered.find_last_not_of("0123456789") + 1);
  return std::ranges::count(register_files, stem) != 0 || contains(lower_case_words, " " + lowered + " ");
}

// The length of the string or character literal that starts `text`, or else 1.
std::size_t literal_length(std::string_view text) {
  if (text.size() > 2 && text[0] == '\'' && text[2] == '\'') return 3;
  if (text[0] != '"') return 1;
  std::size_t at = 1;
  while (at < text.size() && text[at] != '"' && text[at] != '\n') at += text[at] == '\\' ? 2 : 1;
  return std::min(at + 1, text.size());
}

void blank_comments(std::string& text) {
  for (std::size_t at = 0; (at = text.find_first_of("#;/\"'", at)) != std::string::npos;) {
    const std::string_view rest = std::string_view{text}.substr(at);
    std::size_t length = 0;
    if (rest.starts_with('#') || rest.starts_with(';') || rest.starts_with("//")) length = first_line(rest).size();
    if (rest.starts_with("/*")) {
      const std::size_t end = rest.find("*/", 2);
      if (end == std::string_view::npos) return;  // for LLVM to report
      length = end + 2;
    }
    const std::size_t step = length != 0 ? length : literal_length(rest);
    std::replace_if(&text[at], &text[at + length], [](char letter) { return letter != '\n'; }, ' ');
    at += step;
  }
}

// Takes the labels off the front of a line, and returns them.
std::vector<std::string_view> take_labels(std::string_view& line) {
  std::vector<std::string_view> labels;
  for (line = trimmed(line);; line = trimmed(line)) {
    const std::string_view word = first_word(line);
    const std::string_view rest = trimmed(line.substr(word.size()));
    if (word.empty() || !rest.starts_with(':')) return labels;
    labels.push_back(word);
    line = rest.substr(1);
  }
}

std::set<std::string_view> defined_names(std::string_view text) {
  std::set<std::string_view> names;
  while (!text.empty()) {
    std::string_view line = take_line(text);
    for (const std::string_view label : take_labels(line)) names.insert(label);
    const std::string_view word = first_word(line);
    const std::string_view rest = trimmed(line.substr(word.size()));
    const std::string directive = lower_case(word);
    if (rest.starts_with('=')) names.insert(word);
    if (directive == ".set" || directive.starts_with(".equ") || directive.starts_with(".irp")) {
      names.insert(first_word(rest));
    }
    if (directive != ".macro") continue;
    for (const std::string_view name : split(rest, " \t,")) names.insert(first_word(name));
  }
  return names;
}

std::optional<std::uint64_t> plain_number(std::string_view text) {
  const std::string word = lower_case(trimmed(text));
  const bool is_hex = word.starts_with("0x");
  const int base = is_hex ? 16 : word.starts_with('0') ? 8 : 10;
  return number_from<std::uint64_t>(std::string_view{word}.substr(is_hex ? 2 : 0), base);
}

// Of numbers joined by * and <<, which is how people write large counts. Zero for anything else, and for a value that
// might wrap, so that an estimate is never too high.
double count_in(std::string_view text) {
  if (text.starts_with('(') && text.ends_with(')')) text = text.substr(1, text.size() - 2);
  double count = 1;
  for (bool shifts = false;;) {
    const std::size_t end = std::min({text.find('*'), text.find("<<"), text.size()});
    const std::optional<std::uint64_t> number = plain_number(text.substr(0, end));
    if (!number || (shifts && *number > 62)) return 0;
    count *= static_cast<double>(shifts ? std::uint64_t{1} << *number : *number);
    if (count > 0x1p63) return 0;
    if (end == text.size()) return count;
    shifts = text[end] == '<';
    text.remove_prefix(end + (shifts ? 2 : 1));
  }
}

double literal_operand(std::string_view operands, std::size_t index, double absent) {
  const std::vector<std::string_view> list = split(operands, ",");
  return index < list.size() ? count_in(trimmed(list[index])) : absent;
}

double least_bytes(std::string_view word, std::string_view operands) {
  if (word == ".fill") return literal_operand(operands, 0, 0) * std::min(literal_operand(operands, 1, 1), 8.0);
  if (word == ".space" || word == ".skip" || word == ".zero" || word == ".org") return literal_operand(operands, 0, 0);
  const bool is_instruction = !word.empty() && !word.starts_with('.') && !operands.starts_with('=');
  return is_instruction || word == ".long" ? 4 : 0;
}

}  // namespace

std::string in_llvm_spelling(std::string_view text) {
  std::string plain{text};
  blank_comments(plain);
  std::string spelt = plain;
  std::optional<std::set<std::string_view>> defined;
  for (std::size_t at = 0; at < plain.size();) {
    const std::string_view rest = std::string_view{plain}.substr(at);
    const std::string_view word = first_word(rest);
    const auto is_upper = [](char letter) { return letter >= 'A' && letter <= 'Z'; };
    if (std::ranges::any_of(word, is_upper) && wants_lower_case(word, rest.substr(word.size()))) {
      if (!defined) defined = defined_names(plain);
      if (!defined->contains(word)) spelt.replace(at, word.size(), lower_case(word));
    }
    at += word.empty() ? literal_length(rest) : word.size();
  }
  return spelt;
}

std::optional<int> line_past_code_limit(std::string_view text) {
  struct Block {
    double repeats;  // with those of the blocks around it; 0 where it may not be assembled at all
    int line;        // of the outermost
  };
  std::vector<Block> blocks;
  double bytes = 0;
  for (int number = 1; !text.empty(); ++number) {
    std::string_view line = take_line(text);
    take_labels(line);
    const std::string word = lower_case(first_word(line));
    const std::string_view operands = trimmed(line.substr(word.size()));
    const Block around = blocks.empty() ? Block{1, number} : blocks.back();
    if (word == ".rept" || word == ".rep") {
      blocks.push_back({around.repeats * std::min(literal_operand(operands, 0, 0), 1e9), around.line});
    } else if (word == ".macro" || word.starts_with(".if") || word.starts_with(".irp")) {
      blocks.push_back({0, around.line});
    } else if (word.starts_with(".end") && !blocks.empty()) {
      blocks.pop_back();
    } else if (const double least = least_bytes(word, operands); least != 0) {
      bytes = word == ".org" ? std::max(bytes, std::min(around.repeats, 1.0) * least) : bytes + around.repeats * least;
    }
    if (bytes > 4.0 * limits::code_words) return around.line;
  }
  return std::nullopt;
}

}  // namespace lockstep::rdna
