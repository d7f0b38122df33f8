#include "lab/campaign/known.hpp"

#include <sstream>

#include "recompiler/support/files.hpp"

namespace lockstep::lab {
namespace {

std::string trimmed(const std::string& line) {
  const std::size_t first = line.find_first_not_of(" \t");
  return first == std::string::npos ? "" : line.substr(first, line.find_last_not_of(" \t") + 1 - first);
}

bool matches(std::string_view pattern, std::string_view text) {
  std::size_t star = pattern.find('*');
  if (star == std::string_view::npos) return pattern == text;
  if (!text.starts_with(pattern.substr(0, star))) return false;
  for (text.remove_prefix(star);;) {
    pattern.remove_prefix(star + 1);
    star = pattern.find('*');
    if (star == std::string_view::npos) return text.ends_with(pattern);
    const std::size_t found = text.find(pattern.substr(0, star));
    if (found == std::string_view::npos) return false;
    text.remove_prefix(found + star);
  }
}

}  // namespace

Result<std::vector<std::string>> read_known_findings(const std::string& path) {
  LOCKSTEP_ASSIGN(const std::string text, read_text_file(path));
  std::istringstream lines{text};
  std::vector<std::string> patterns;
  bool versioned = false;
  std::size_t number = 0;
  for (std::string line; std::getline(lines, line);) {
    ++number;
    line = trimmed(line);
    if (line.empty() || line.starts_with('#')) continue;
    std::string packed = line;
    std::erase(packed, ' ');
    if (packed == "format=1") {
      versioned = true;  // it may come again, in files that were joined
    } else if (packed.starts_with("format=")) {
      return bad_input("{}:{}: it has '{}', and this Lockstep reads format 1", path, number, line);
    } else if (!versioned) {
      return bad_input("{}:{}: a known-findings file starts with the line 'format = 1'", path, number);
    } else {
      patterns.push_back(line);
    }
  }
  return patterns;
}

void mark_known(Campaign& campaign, const std::vector<std::string>& patterns) {
  for (CampaignFinding& finding : campaign.findings) finding.known = false;
  campaign.stale.clear();
  for (const std::string& pattern : patterns) {
    bool used = false;
    for (CampaignFinding& finding : campaign.findings) {
      if (matches(pattern, trimmed(finding.signature))) used = finding.known = true;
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
