#include "lab/cli/check_printing.hpp"

#include "lab/cli/terminal.hpp"

namespace lockstep::cli {
namespace {

// The stored case has the rest.
constexpr std::size_t listed_lines = 300;

std::string shortened(const std::string& listing) {
  std::size_t end = 0;
  for (std::size_t line = 0; line < listed_lines; ++line) {
    end = listing.find('\n', end);
    if (end == std::string::npos || ++end == listing.size()) return listing;
  }
  return listing.substr(0, end) + "...\n";
}

}  // namespace

std::string explanation_and_listing(const std::string& explanation, const std::string& listing) {
  return indented(explanation, 2) + (listing.empty() ? "" : "  program\n" + indented(shortened(listing), 4));
}

std::string counts_table(const std::vector<lab::CheckRow>& rows) {
  std::vector<std::vector<std::string>> table{
      {"check", "agree", "mismatch", "inconclusive", "unsupported", "comparisons"}};
  for (const auto& [name, counts] : rows) {
    table.push_back({name, std::to_string(counts.agree), std::to_string(counts.mismatch),
                     std::to_string(counts.inconclusive), std::to_string(counts.unsupported),
                     std::to_string(counts.comparisons)});
  }
  return format_table(table);
}

}  // namespace lockstep::cli
