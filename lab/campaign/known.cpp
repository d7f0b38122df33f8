#include "lab/campaign/known.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "recompiler/support/comments.hpp"
#include "recompiler/support/files.hpp"
#include "recompiler/support/text.hpp"
#include "recompiler/support/wildcards.hpp"

namespace lockstep::lab {
namespace {

// In lower case, with one space between words.
std::string plain(std::string_view text) { return lower_case(fmt::format("{}", fmt::join(split(text, " \t"), " "))); }

// A comment that is the rest of its line.
bool is_comment(std::string_view text) {
  return starts_line_comment(text) || (text.starts_with("/*") && text.ends_with("*/"));
}

// A signature may quote a subject's words, with any of the comment marks in them. So an entry is first tried whole,
// and then without what may be a comment.
std::vector<std::string> readings_of(std::string_view entry) {
  const std::string whole = plain(entry);
  std::vector<std::string> readings{whole};
  for (std::size_t at = 1; at < whole.size() && readings.size() == 1; ++at) {
    if (whole[at - 1] == ' ' && is_comment(std::string_view{whole}.substr(at)))
      readings.push_back(whole.substr(0, at - 1));
  }
  return readings;
}

}  // namespace

Result<std::vector<std::string>> read_known_findings(const std::string& path) {
  LOCKSTEP_ASSIGN(const std::string text, read_text_file(path));
  std::vector<std::string> patterns;
  bool versioned = false;
  std::size_t number = 0;
  for (std::string_view rest = text; !rest.empty();) {
    ++number;
    const std::string_view line = trimmed(take_line(rest));
    if (line.empty() || is_comment(line)) continue;
    std::string packed = readings_of(line).back();
    std::erase(packed, ' ');
    if (packed == "format=1") {
      versioned = true;  // it may come again, in files that were joined
    } else if (packed.starts_with("format=")) {
      return bad_input("{}:{}: it has '{}', and this Lockstep reads format 1", path, number, line);
    } else if (!versioned) {
      return bad_input("{}:{}: a known-findings file starts with the line 'format = 1'", path, number);
    } else {
      patterns.emplace_back(line);
    }
  }
  return patterns;
}

void mark_known(Campaign& campaign, const std::vector<std::string>& patterns) {
  for (CampaignFinding& finding : campaign.findings) finding.known = false;
  campaign.stale.clear();
  for (const std::string& pattern : patterns) {
    bool used = false;
    for (const std::string& reading : readings_of(pattern)) {
      for (CampaignFinding& finding : campaign.findings) {
        if (fits_pattern(reading, plain(finding.signature))) used = finding.known = true;
      }
      if (used) break;
    }
    if (!used) campaign.stale.push_back(pattern);
  }
}

std::string known_findings_text(const Campaign& campaign) {
  std::string text =
      "format = 1\n# For `lockstep fuzz --known FILE`: one signature a line, where * stands for any text.\n";
  for (const CampaignFinding& finding : campaign.findings) {
    if (finding.examined) text += finding.signature + "\n";
  }
  return text;
}

}  // namespace lockstep::lab
