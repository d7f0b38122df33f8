#include "oracles/case/case_text.hpp"

#include <algorithm>

#include "oracles/case/case_document.hpp"

namespace lockstep {
namespace {

// The length of the well-formed UTF-8 character of several bytes that starts `text`, or 0.
std::size_t multibyte_length(std::string_view text) {
  constexpr std::uint32_t smallest_by_length[] = {0, 0, 0x80, 0x800, 0x10000};
  const auto lead = static_cast<std::uint8_t>(text[0]);
  const auto length = static_cast<std::size_t>(std::countl_one(lead));
  if (length < 2 || length > 4 || length > text.size()) return 0;
  std::uint32_t code = lead & (0x7fU >> length);
  for (const char next : text.substr(1, length - 1)) {
    if ((next & 0xc0) != 0x80) return 0;
    code = code << 6 | (next & 0x3fU);
  }
  const bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
  return code >= smallest_by_length[length] && code <= 0x10ffff && !is_surrogate ? length : 0;
}

}  // namespace

// A byte that is not UTF-8, as in a subject's output, is written as Latin-1 so that the file still opens.
std::string CaseText::quoted(std::string_view text) {
  std::string out = "\"";
  while (!text.empty()) {
    const auto byte = static_cast<std::uint8_t>(text[0]);
    const std::size_t length = byte >= ' ' && byte <= '~' ? 1 : multibyte_length(text);
    if (byte == '"' || byte == '\\') out += '\\';
    if (length > 0) {
      out += text.substr(0, length);
    } else {
      out += byte == '\n' ? "\\n" : fmt::format("\\u{:04x}", byte);
    }
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return out + '"';
}

std::string CaseText::hex(std::uint64_t value) { return fmt::format("\"{:#x}\"", value); }

// Eight words to a line. Only whole lines of one word are folded, so that each column keeps its meaning.
std::string CaseText::word_list(std::span<const std::uint32_t> words) {
  constexpr std::size_t line_words = 8;
  std::string lines;
  std::size_t line_count = 0;
  for (; !words.empty(); ++line_count) {
    const auto other = std::ranges::find_if(words, [&](std::uint32_t word) { return word != words[0]; });
    auto run = static_cast<std::size_t>(other - words.begin());
    if (other != words.end()) run -= run % line_words;
    const std::size_t count = run >= line_words ? run : std::min(line_words, words.size());
    lines += fmt::format("{}{:08x}", line_count > 0 ? "\n" : "", words[0]);
    if (run >= line_words) {
      lines += fmt::format("*{}", run);
    } else {
      for (const std::uint32_t word : words.subspan(1, count - 1)) lines += fmt::format(" {:08x}", word);
    }
    words = words.subspan(count);
  }
  return line_count > 1 ? fmt::format("'''\n{}\n'''", lines) : fmt::format("\"{}\"", lines);
}

std::string CaseText::extent(const std::array<std::uint32_t, 3>& counts) {
  if (counts[1] == 1 && counts[2] == 1) return std::to_string(counts[0]);
  return fmt::format("[{}, {}, {}]", counts[0], counts[1], counts[2]);
}

void CaseText::text_field(std::string_view key, std::string_view text) {
  if (!text.empty()) field(key, quoted(text));
}

void CaseText::lines_field(std::string_view key, std::string_view text) {
  const auto is_plain = [](char letter) { return letter == '\n' || (letter >= ' ' && letter <= '~'); };
  const bool fits =
      text.ends_with('\n') && std::ranges::all_of(text, is_plain) && text.find("'''") == std::string_view::npos;
  if (!text.empty()) field(key, fits ? fmt::format("'''\n{}'''", text) : quoted(text));
}

void CaseText::write_head(std::string_view kind, std::string_view name, std::string_view description,
                          const std::optional<FindingNote>& finding, bool is_private) {
  field("format", case_format);
  field("kind", quoted(kind));
  text_field("name", name);
  lines_field("description", description);
  if (is_private) field("private", true);
  if (!finding) return;
  heading("[finding]");
  text_field("check", finding->check);
  text_field("signature", finding->signature);
  text_field("subject", finding->subject);
  text_field("target", finding->target);
  if (const auto index = finding->failing_allocation) {
    field("failing_allocation", *index <= INT64_MAX ? std::to_string(*index) : hex(*index));
  }
}

void CaseText::write_contents(const Contents& contents) {
  if (!contents.words.empty()) field("words", word_list(contents.words));
  if (contents.seed) {
    field("seed", hex(*contents.seed));
  } else if (contents.fill != 0) {
    field("fill", hex(contents.fill));
  }
}

}  // namespace lockstep
