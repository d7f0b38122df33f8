#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "recompiler/support/bytes.hpp"
#include "recompiler/support/result.hpp"

// What every kind of case file shares: `format` and `kind`, and typed fields that know their lines.
namespace lockstep {

inline constexpr std::uint64_t case_format = 1;

struct NumberRange {
  std::uint64_t low = 0;
  std::uint64_t high = UINT64_MAX;
};

// One table of a CaseDocument, valid while the document lives. A key that is absent gives nothing. A bad value also
// gives nothing, and its error waits in the document, so a reader is a plain list of fields. A reader must ask for
// every key that it knows, because the document reports the others as unknown.
class CaseTable {
 public:
  [[nodiscard]] bool has(std::string_view key) const;
  void require(std::string_view key) const;

  [[nodiscard]] std::optional<std::string> text(std::string_view key) const;
  [[nodiscard]] std::optional<bool> flag(std::string_view key) const;
  // A TOML integer, or a string of hex digits after "0x".
  [[nodiscard]] std::optional<std::uint64_t> number(std::string_view key, NumberRange range = {}) const;
  // A list of numbers, or one alone.
  [[nodiscard]] std::optional<std::vector<std::uint64_t>> numbers(std::string_view key, NumberRange range) const;
  // The index of the name that the string gives, in any case.
  [[nodiscard]] std::optional<std::size_t> choice(std::string_view key, std::span<const std::string_view> names) const;
  // A string of hex words, as in "3f800000 0x7 00000000*14". All of a document's come to at most 1 GiB.
  [[nodiscard]] std::optional<Words> words(std::string_view key, std::uint64_t most = UINT64_MAX) const;

  [[nodiscard]] CaseTable table(std::string_view key) const;  // empty if absent
  [[nodiscard]] std::vector<CaseTable> tables(std::string_view key) const;

  // The line on which the text of a string starts.
  [[nodiscard]] int first_line_of_text(std::string_view key) const;

  // Records an error at the key's line, or at the table's if the key is absent.
  void fail(std::string_view key, const std::string& cause) const;

 private:
  friend class CaseDocument;
  struct State;
  explicit CaseTable(State& state) : state_(&state) {}

  State* state_;
};

class CaseDocument {
 public:
  // Refuses all but TOML of a format that we read and of this kind.
  static Result<CaseDocument> parse(std::string_view text, std::string_view kind);
  // The same for any kind, which the caller then reads from the root.
  static Result<CaseDocument> parse(std::string_view text);

  [[nodiscard]] CaseTable root() const;

  // The first unknown key, which is often the cause of other errors; otherwise the first error.
  [[nodiscard]] Status status() const;
  // For a reader that gives up before it has asked for every key.
  [[nodiscard]] Status first_error() const;

 private:
  friend class CaseTable;
  struct State;
  CaseDocument() = default;

  std::shared_ptr<State> state_;
};

}  // namespace lockstep
