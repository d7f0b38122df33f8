#include "corpora/piglit/scoreboard.hpp"

#include "recompiler/support/text.hpp"

namespace lockstep::piglit {

Result<Scoreboard> Scoreboard::with_list(std::string_view list) {
  Scoreboard board;
  for (const std::string_view line : split(list, "\n")) {
    if (line.starts_with('#')) continue;
    const std::vector<std::string_view> fields = split(line, ":");
    if (fields.size() < 3) return bad_input("expected 'TEST: KIND OF REPORT: CAUSE', found '{}'", line);
    board.listed_reports_.emplace(fields[0], fields[1].substr(1));
  }
  return board;
}

std::string Scoreboard::add(const std::string& test, const Outcome& outcome) {
  if (outcome.kind == Outcome::Kind::Passed) {
    ++passed_;
    return {};
  }
  if (outcome.kind == Outcome::Kind::Skipped) {
    ++skips_[outcome.reason];
    return {};
  }
  const std::string report = outcome.reason.substr(0, outcome.reason.find(':'));
  const bool expected =
      outcome.kind == Outcome::Kind::Excusable &&
      (listed_reports_.contains({test, report}) || listed_reports_.contains({test.substr(0, test.find('#')), report}));
  ++(expected ? listed_ : failed_);
  return fmt::format("{} {}: {}\n", expected ? "listed" : "FAILED", test, outcome.reason);
}

std::string Scoreboard::summary() const {
  std::string text;
  std::uint64_t skipped = 0;
  for (const auto& [reason, count] : skips_) {
    text += fmt::format("skipped {:4}: {}\n", count, reason);
    skipped += count;
  }
  return text + fmt::format("{} passed, {} failed, {} listed, {} skipped\n", passed_, failed_, listed_, skipped);
}

}  // namespace lockstep::piglit
