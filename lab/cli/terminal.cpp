#include "lab/cli/terminal.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include <fmt/core.h>
#include <unistd.h>

namespace lockstep::cli {
namespace {

constexpr std::string_view erase_line = "\r\x1b[K";

bool is_terminal(int descriptor) {
  const char* term = std::getenv("TERM");
  return isatty(descriptor) != 0 && (term == nullptr || std::string_view{term} != "dumb");
}

}  // namespace

ProgressLine::ProgressLine(std::string unit) : unit_(std::move(unit)), live_(is_terminal(STDERR_FILENO)) {}

ProgressLine::~ProgressLine() {
  if (live_) std::fwrite(erase_line.data(), 1, erase_line.size(), stderr);
}

void ProgressLine::update(std::uint64_t done, std::uint64_t total) {
  using namespace std::chrono_literals;
  const Clock::time_point now = Clock::now();
  if (done == 0 || now - shown_ < (live_ ? 100ms : 10'000ms)) return;
  shown_ = now;
  const double spent = std::chrono::duration<double>(now - start_).count();
  const double left = spent * static_cast<double>(total - done) / static_cast<double>(done);
  fmt::print(stderr, "{}{} of {} {}, about {:.0f} s left{}", live_ ? erase_line : "", done, total, unit_, left,
             live_ ? "" : "\n");
}

std::string coloured(std::string_view text, Colour colour) {
  const char* refused = std::getenv("NO_COLOR");
  if (!is_terminal(STDOUT_FILENO) || (refused != nullptr && *refused != '\0')) return std::string{text};
  return fmt::format("\x1b[{}m{}\x1b[0m", static_cast<int>(colour), text);
}

std::string format_table(const std::vector<std::vector<std::string>>& rows, std::size_t text_columns) {
  std::vector<std::size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string table;
  for (const auto& row : rows) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) {
      line +=
          i < text_columns ? fmt::format("{:<{}}  ", row[i], widths[i]) : fmt::format("{:>{}}  ", row[i], widths[i]);
    }
    table += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
  }
  return table;
}

std::string indented(std::string_view text, std::size_t spaces) {
  std::string result;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    result.append(spaces, ' ').append(line).push_back('\n');
    text.remove_prefix(std::min(text.size(), line.size() + 1));
  }
  return result;
}

void warn(const std::vector<std::string>& warnings) {
  for (const std::string& warning : warnings) fmt::print(stderr, "lockstep: warning: {}\n", warning);
}

}  // namespace lockstep::cli
