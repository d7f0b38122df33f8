#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>

#include "oracles/case/program_case.hpp"

namespace lockstep {

// The base of each kind's writer: a case file as it grows, and how values are spelt in it.
class CaseText {
 protected:
  static std::string quoted(std::string_view text);
  static std::string hex(std::uint64_t value);
  static std::string word_list(std::span<const std::uint32_t> words);
  static std::string extent(const std::array<std::uint32_t, 3>& counts);

  void heading(std::string_view text) { out_ += fmt::format("\n{}\n", text); }
  template <class Value>
  void field(std::string_view key, const Value& value) {
    out_ += fmt::format("{} = {}\n", key, value);
  }
  // Both leave out empty text. The second keeps the line ends readable where TOML allows it.
  void text_field(std::string_view key, std::string_view text);
  void lines_field(std::string_view key, std::string_view text);

  void write_head(std::string_view kind, std::string_view name, std::string_view description,
                  const std::optional<FindingNote>& finding, bool is_private = false);
  void write_contents(const Contents& contents);

  std::string take() { return std::move(out_); }

 private:
  std::string out_;
};

}  // namespace lockstep
