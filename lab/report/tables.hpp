#pragma once

#include <string>
#include <vector>

#include "lab/report/report.hpp"

// What the page, the Markdown and the JUnit file have in common, as text without markup.
namespace lockstep::report {

struct Table {
  enum class Column : std::uint8_t { Quoted, Words, Figure };  // quoted text is not ours
  struct Heading {
    std::string text;
    Column column = Column::Figure;
  };
  struct Row {
    std::vector<std::string> cells;
    bool is_alarming = false;
  };

  std::vector<Heading> headings;
  std::vector<Row> rows;
};

Table findings_table(const Report& report);
Table lanes_table(const Finding& finding);
Table checks_table(const Report& report);
Table undecided_table(const Report& report);
Table controls_table(const Report& report);  // the missed first, then the slowest
Table shards_table(const Report& report);

// "41 of 42 planted faults caught; median 0.30 s of CPU"
std::string controls_summary(const Report& report);
// "reduced to 3 instructions; 12 hits in 2 shards; first after 4 min"
std::string finding_summary(const Finding& finding);
// Why code or a case is not shown; empty if it is.
std::string_view withheld_note(const Finding& finding);

struct OpcodeGroup {
  std::string_view name;
  std::vector<std::pair<std::string_view, std::uint64_t>> opcodes;  // with the compared programs that hold each
  std::size_t covered = 0;
};

struct Coverage {
  std::vector<OpcodeGroup> groups;
  std::size_t covered = 0;
  std::size_t opcodes = 0;
};

// Over the opcodes that sweeps generate, and any other that was compared.
Coverage coverage_of(const Report& report);

}  // namespace lockstep::report
