#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "lab/compare/report.hpp"

// What a report says, apart from its layout, so that the terminal and Markdown say the same. None of it is private.
namespace lockstep::compare {

struct Table {
  std::string caption;
  std::vector<std::vector<std::string>> rows;  // the first is the heading
  std::size_t text_columns = 1;                // the others hold figures
};

struct Section {
  std::string title;
  std::vector<std::string> lines;
  std::vector<Table> tables;
};

struct Style {
  std::string (*quote)(std::string_view text) = nullptr;  // for all text that comes from the user
  std::size_t most_rows = 20;
};

// Correctness comes first.
std::vector<Section> sections_of(const Report& report, const Style& style);

}  // namespace lockstep::compare
