#include "lab/campaign/ledger.hpp"

#include <algorithm>
#include <sstream>

#include "fuzz/reduce/signature.hpp"
#include "lab/campaign/known.hpp"

namespace lockstep::lab {
namespace {

constexpr std::size_t kept_reasons = 100;
constexpr std::size_t longest_reason = 160;
constexpr std::size_t kept_points = 300;

// "generated: execution" and "sweeps: execution" are one check.
std::string_view check_of(std::string_view row) { return row.substr(row.rfind(' ') + 1); }

bool is_like(const CampaignFinding& finding, const Judgement& failure) {
  return finding.kind == failure.verdict.signature && check_of(finding.check) == check_of(failure.row);
}

// By opcode, as signatures spell them.
const std::vector<std::string>& operations() {
  static const std::vector<std::string> names = [] {
    std::vector<std::string> all;
    for (const rdna::OpcodeInfo& row : rdna::all_opcodes()) all.push_back(fuzz::shrink::operation_of(row));
    return all;
  }();
  return names;
}

bool has_named_operations(const std::string& signature, const std::vector<rdna::Opcode>& opcodes) {
  static const std::set<std::string> all(operations().begin(), operations().end());
  std::istringstream words{signature};
  for (std::string word; words >> word;) {
    const auto is_it = [&](rdna::Opcode opcode) { return operations()[static_cast<std::size_t>(opcode)] == word; };
    if (all.contains(word) && std::ranges::none_of(opcodes, is_it)) return false;
  }
  return true;
}

// The first line, without the numbers that tell one case from another.
std::string general_reason(std::string_view reason) {
  std::string general;
  bool in_number = false;
  for (const unsigned char letter : reason.substr(0, std::min(reason.find('\n'), longest_reason))) {
    const bool starts_word =
        general.empty() || (std::isalnum(static_cast<unsigned char>(general.back())) == 0 && general.back() != '_');
    if (in_number && std::isalnum(letter) != 0) continue;
    in_number = starts_word && std::isdigit(letter) != 0;
    general += in_number ? 'N' : static_cast<char>(letter);
  }
  return general;
}

void add_point(std::vector<ProgressPoint>& points, const ProgressPoint& now) {
  // The last point always stands for now, and stays once it is far enough from the one before.
  const double spacing = now.seconds / kept_points;
  if (points.size() >= 2 && points.back().seconds - points[points.size() - 2].seconds < spacing) points.pop_back();
  points.push_back(now);
  if (points.size() <= kept_points) return;
  std::vector<ProgressPoint> thinned{points.front()};
  for (const ProgressPoint& point : points) {
    if (point.seconds - thinned.back().seconds >= 2 * spacing) thinned.push_back(point);
  }
  if (thinned.back().seconds < now.seconds) thinned.push_back(now);
  points = std::move(thinned);
}

}  // namespace

Ledger::Ledger(Campaign& campaign, const CampaignFolder& folder, std::vector<std::string> known)
    : campaign_(campaign), folder_(folder), known_(std::move(known)) {
  mark_known(campaign_, known_);
}

void Ledger::count(const Judgement& judgement, bool is_private) {
  const Verdict& verdict = judgement.verdict;
  std::vector<CheckRow>& rows = campaign_.checks;
  const auto found = std::ranges::find(rows, judgement.row, &CheckRow::name);
  (found != rows.end() ? *found : rows.emplace_back(CheckRow{judgement.row}))
      .counts.add(verdict.kind, judgement.comparisons);

  if (judgement.program != 0) campaign_.programs.add(judgement.program);
  for (const rdna::Opcode opcode : judgement.opcodes) ++campaign_.opcodes[std::string{rdna::info(opcode).mnemonic}];
  // A known wrong result has been compared; a known crash has not.
  if (verdict.agrees() || verdict.signature == "wrong-result") {
    campaign_.decided = campaign_.decided || judgement.decisive;
  } else if (!verdict.is_mismatch()) {
    std::string reason = is_private ? "cases from private files" : general_reason(verdict.explanation);
    if (campaign_.undecided.size() >= kept_reasons && !campaign_.undecided.contains(reason)) reason = "other reasons";
    ++campaign_.undecided[reason];
  }
}

CampaignFinding* Ledger::suspect_for(const Judgement& failure, bool in_base) {
  CampaignFinding* suspect = nullptr;
  for (CampaignFinding& finding : campaign_.findings) {
    if (!finding.reproduced || !is_like(finding, failure) || (finding.in_base && !in_base)) continue;
    if (!failure.opcodes.empty() && !has_named_operations(finding.signature, failure.opcodes)) continue;
    if (suspect == nullptr || finding.hits > suspect->hits) suspect = &finding;
  }
  return suspect;
}

std::vector<CampaignFinding*> Ledger::failing_like(const Judgement& failure) {
  std::vector<CampaignFinding*> failing;
  for (CampaignFinding& finding : campaign_.findings) {
    if (campaign_.fails_on(finding) && is_like(finding, failure)) failing.push_back(&finding);
  }
  return failing;
}

Result<const CampaignFinding*> Ledger::add(Examined examined) {
  CampaignFinding& finding = examined.finding;
  std::vector<CampaignFinding>& findings = campaign_.findings;
  auto place = std::ranges::lower_bound(findings, finding.signature, {}, &CampaignFinding::signature);
  const bool seen = place != findings.end() && place->signature == finding.signature;
  if (seen && (finding.in_base || !place->in_base)) {
    ++place->hits;
    return nullptr;
  }
  finding.seconds = campaign_.seconds;
  const Status stored = folder_.store(finding, examined.contents);
  if (!stored) finding.file.clear();
  if (seen) {
    // The base has this signature too, but passes this case.
    if (stored) folder_.remove(*place);
    finding.hits += place->hits;
    place = findings.erase(place);
  }
  place = findings.insert(place, std::move(finding));
  mark_known(campaign_, known_);
  LOCKSTEP_TRY(stored);
  return &*place;
}

void Ledger::drop_unexamined(const std::string& case_name) {
  const std::size_t dropped = std::erase_if(campaign_.findings, [&](const CampaignFinding& finding) {
    const bool drop = !finding.examined && finding.name == case_name;
    if (drop) folder_.remove(finding);
    return drop;
  });
  if (dropped != 0) mark_known(campaign_, known_);
}

Status Ledger::save() {
  add_point(campaign_.progress, campaign_.so_far());
  return folder_.save(campaign_);
}

}  // namespace lockstep::lab
