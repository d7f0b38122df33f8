#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace lockstep::cli {

// Progress on stderr: one live line on a terminal, and a plain line now and then in a log.
class ProgressLine {
 public:
  explicit ProgressLine(std::string unit);
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine();

  void update(std::uint64_t done, std::uint64_t total);
  void show(std::string_view text);
  // A line that stays.
  void note(std::string_view text) const;

 private:
  using Clock = std::chrono::steady_clock;

  [[nodiscard]] bool is_due() const;

  std::string unit_;
  bool live_;
  Clock::time_point start_ = Clock::now();
  Clock::time_point shown_ = start_;
};

enum class Colour : std::uint8_t { Red = 31, Green = 32, Yellow = 33 };

// Plain unless stdout is a terminal and NO_COLOR is unset.
std::string coloured(std::string_view text, Colour colour);

// Columns as wide as their widest cell. The first `text_columns` are aligned left, the others right.
std::string format_table(const std::vector<std::vector<std::string>>& rows, std::size_t text_columns = 1);

// Every line indented, and ended by a newline.
std::string indented(std::string_view text, std::size_t spaces);

void warn(const std::vector<std::string>& warnings);

}  // namespace lockstep::cli
