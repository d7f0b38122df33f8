#include "lab/report/text.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "lab/public_text.hpp"
#include "oracles/subjects/replay_tool.hpp"
#include "recompiler/support/text.hpp"

namespace lockstep::report {
namespace {

constexpr std::size_t line_bytes = 2000;
constexpr std::size_t block_bytes = 12'000;

}  // namespace

std::string public_line(std::string_view text) {
  const std::string kept = replay_tool::without_request_text(text);
  const std::string shown = lab::printable(lab::without_home(std::string_view{kept}.substr(0, line_bytes)));
  return kept.size() > line_bytes ? shown + "…" : shown;
}

std::string public_block(std::string_view text) {
  std::string block;
  while (!text.empty() && block.size() < block_bytes) {
    std::string line{take_line(text)};
    if (line.ends_with('\r')) line.pop_back();
    std::ranges::replace(line, '\t', ' ');
    block += public_line(line) + '\n';
  }
  if (!text.empty()) {
    block += fmt::format("… and {}\n", counted(std::ranges::count(text, '\n') + !text.ends_with('\n'), "more line"));
  }
  return block;
}

std::string escaped(std::string_view text) {
  std::string result;
  for (const char letter : text) {
    switch (letter) {
      case '&': result += "&amp;"; break;
      case '<': result += "&lt;"; break;
      case '>': result += "&gt;"; break;
      case '"': result += "&quot;"; break;
      case '\'': result += "&#39;"; break;
      default: result += letter;
    }
  }
  return result;
}

// Only a run of backticks as long as the fence could end it.
std::string fenced(std::string_view text) {
  if (text.empty()) return {};
  std::string fence = "```";
  while (text.find(fence) != std::string_view::npos) fence += fence;
  return fmt::format("\n{0}text\n{1}{2}{0}\n", fence, text, text.ends_with('\n') ? "" : "\n");
}

std::string grouped(std::uint64_t number) {
  std::string text = std::to_string(number);
  for (std::size_t end = text.size(); end > 3; end -= 3) text.insert(end - 3, ",");
  return text;
}

std::string counted(std::uint64_t number, std::string_view noun) {
  return fmt::format("{} {}{}", grouped(number), noun, number == 1 ? "" : "s");
}

std::string time_text(double seconds) {
  if (seconds < 10) return fmt::format("{:.2f} s", seconds);
  if (seconds < 120) return fmt::format("{:.0f} s", seconds);
  if (seconds < 7200) return fmt::format("{:.0f} min", seconds / 60);
  return fmt::format("{:.1f} h", seconds / 3600);
}

}  // namespace lockstep::report
