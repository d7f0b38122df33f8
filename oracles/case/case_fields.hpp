#pragma once

#include <array>

#include "oracles/case/case_document.hpp"
#include "oracles/case/program_case.hpp"

// Readers of the fields that several kinds of case have.
namespace lockstep {

inline constexpr NumberRange any_word{0, UINT32_MAX};

// Leaves the default in `field` where the key gave nothing. The key's range has made sure that the value fits.
template <class Field, class Value>
void assign(Field& field, std::optional<Value> value) {
  if (value) field = static_cast<Field>(std::move(*value));
}

void read_extent(const CaseTable& table, std::string_view key, std::array<std::uint32_t, 3>& extent);
FindingNote read_finding(const CaseTable& table);
Contents read_contents(const CaseTable& table);

// What CaseText::write_head() writes, apart from the format and the kind.
template <class Case>
void read_head(const CaseTable& root, Case& test) {
  assign(test.name, root.text("name"));
  assign(test.description, root.text("description"));
  if constexpr (requires { test.is_private; }) assign(test.is_private, root.flag("private"));
  if (root.has("finding")) test.finding = read_finding(root.table("finding"));
}

// Every kind ends with a table that it cannot do without, so that a file that is cut short is refused.
Status require_last_table(const CaseTable& root, std::string_view key, std::string_view text);

// The name of a case that gives itself none.
std::string file_stem(const std::string& path);

}  // namespace lockstep
