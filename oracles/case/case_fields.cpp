#include "oracles/case/case_fields.hpp"

#include <algorithm>

namespace lockstep {

void read_extent(const CaseTable& table, std::string_view key, std::array<std::uint32_t, 3>& extent) {
  const auto counts = table.numbers(key, {1, UINT16_MAX});
  if (!counts) return;
  if (counts->empty() || counts->size() > extent.size()) {
    table.fail(key, "must have one to three counts: x, y and z");
    return;
  }
  for (std::size_t axis = 0; axis < counts->size(); ++axis) extent[axis] = static_cast<std::uint32_t>((*counts)[axis]);
}

FindingNote read_finding(const CaseTable& table) {
  FindingNote note;
  assign(note.check, table.text("check"));
  assign(note.signature, table.text("signature"));
  assign(note.subject, table.text("subject"));
  assign(note.target, table.text("target"));
  note.failing_allocation = table.number("failing_allocation");
  return note;
}

Contents read_contents(const CaseTable& table) {
  Contents contents;
  assign(contents.words, table.words("words"));
  contents.seed = table.number("seed");
  assign(contents.fill, table.number("fill", any_word));
  if (contents.seed && table.has("fill")) table.fail("fill", "cannot be given together with `seed`");
  return contents;
}

Status require_last_table(const CaseTable& root, std::string_view key, std::string_view text) {
  if (root.has(key)) return {};
  return bad_input("line {}: the file ends without a [{}] table (is it cut short?)",
                   std::ranges::count(text.substr(0, text.size() - 1), '\n') + 1, key);
}

std::string file_stem(const std::string& path) {
  const std::string name = path.substr(path.find_last_of('/') + 1);
  return name.substr(0, name.find_last_of('.'));
}

}  // namespace lockstep
