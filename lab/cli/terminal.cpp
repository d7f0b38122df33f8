#include "lab/cli/terminal.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include <fmt/format.h>
#include <unistd.h>

#include "recompiler/support/text.hpp"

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

bool ProgressLine::is_due() const {
  using namespace std::chrono_literals;
  return Clock::now() - shown_ >= (live_ ? 100ms : 10'000ms);
}

void ProgressLine::update(std::uint64_t done, std::uint64_t total) {
  if (done == 0 || !is_due()) return;
  const double spent = std::chrono::duration<double>(Clock::now() - start_).count();
  const double left = spent * static_cast<double>(total - done) / static_cast<double>(done);
  show(fmt::format("{} of {} {}, about {:.0f} s left", done, total, unit_, left));
}

void ProgressLine::show(std::string_view text) {
  if (!is_due()) return;
  shown_ = Clock::now();
  // Unlike fmt::print, this does not throw when the log's disk is full.
  std::fputs(fmt::format("{}{}{}", live_ ? erase_line : "", text, live_ ? "" : "\n").c_str(), stderr);
}

void ProgressLine::note(std::string_view text) const {
  std::fputs(fmt::format("{}{}\n", live_ ? erase_line : "", text).c_str(), stderr);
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
  while (!text.empty()) result.append(spaces, ' ').append(take_line(text)).push_back('\n');
  return result;
}

void warn(const std::vector<std::string>& warnings) {
  for (const std::string& warning : warnings) fmt::print(stderr, "lockstep: warning: {}\n", warning);
}

}  // namespace lockstep::cli
