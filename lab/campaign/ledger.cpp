#include "lab/campaign/ledger.hpp"

#include <algorithm>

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

// Of the programs that were compared, a quarter or more have these.
std::vector<std::string> common_operations(const std::map<std::string, std::uint64_t>& programs_with) {
  std::uint64_t all = 0;
  for (const auto& [mnemonic, programs] : programs_with) all = std::max(all, programs);
  std::vector<std::string> common;
  for (const rdna::OpcodeInfo& row : rdna::all_opcodes()) {
    const auto found = programs_with.find(std::string{row.mnemonic});
    if (found != programs_with.end() && 4 * found->second >= all) common.push_back(fuzz::shrink::operation_of(row));
  }
  return common;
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
    : campaign_(campaign), folder_(folder), known_(std::move(known)), programs_with_(rdna::all_opcodes().size()) {
  mark_known(campaign_, known_);
}

void Ledger::count(const Judgement& judgement, bool is_private) {
  const Verdict& verdict = judgement.verdict;
  std::vector<CheckRow>& rows = campaign_.checks;
  const auto found = std::ranges::find(rows, judgement.row, &CheckRow::name);
  (found != rows.end() ? *found : rows.emplace_back(CheckRow{judgement.row}))
      .counts.add(verdict.kind, judgement.comparisons);

  if (judgement.program != 0) campaign_.programs.add(judgement.program);
  for (const rdna::Opcode opcode : judgement.opcodes) {
    std::uint64_t*& programs = programs_with_[static_cast<std::size_t>(opcode)];
    if (programs == nullptr) programs = &campaign_.opcodes[std::string{rdna::info(opcode).mnemonic}];
    ++*programs;
  }
  // A known wrong result has been compared; a known crash has not.
  if (verdict.agrees() || verdict.signature == "wrong-result") {
    campaign_.decided = campaign_.decided || judgement.decisive;
  } else if (!verdict.is_mismatch()) {
    std::string reason = is_private ? "cases from private files" : general_reason(verdict.explanation);
    if (campaign_.undecided.size() >= kept_reasons && !campaign_.undecided.contains(reason)) reason = "other reasons";
    ++campaign_.undecided[reason];
  }
}

Suspects Ledger::suspects_for(const Judgement& failure, bool in_base) const {
  std::vector<const CampaignFinding*> likeliest_first;
  for (const CampaignFinding& finding : campaign_.findings) {
    const bool same_check = check_of(finding.check) == check_of(failure.row);
    if (finding.reproduced && same_check && (in_base || !finding.in_base)) likeliest_first.push_back(&finding);
  }
  std::ranges::sort(likeliest_first, std::greater{}, &CampaignFinding::hits);
  Suspects suspects{.common = common_operations(campaign_.opcodes)};
  for (const CampaignFinding* finding : likeliest_first) {
    (is_like(*finding, failure) ? suspects.alike : suspects.others).push_back(finding->signature);
  }
  return suspects;
}

Ledger::Failing Ledger::failing_like(const Judgement& failure) const {
  Failing failing;
  for (const CampaignFinding& finding : campaign_.findings) {
    if (!campaign_.fails_on(finding) || !finding.reproduced || !is_like(finding, failure)) continue;
    ++failing.findings;
    if (!finding.reduced) ++failing.unreduced;
  }
  return failing;
}

bool Ledger::has_confirmed_hang() const {
  return std::ranges::any_of(
      campaign_.findings, [](const CampaignFinding& finding) { return finding.kind == "hang" && finding.reproduced; });
}

std::string Ledger::family_of(const Judgement& failure) const {
  if (failure.opcodes.empty()) return {};
  const auto programs_with = [&](rdna::Opcode opcode) {
    const auto found = campaign_.opcodes.find(std::string{rdna::info(opcode).mnemonic});
    return found == campaign_.opcodes.end() ? 0 : found->second;
  };
  const std::string_view name = rdna::info(std::ranges::min(failure.opcodes, {}, programs_with)).mnemonic;
  const std::string_view ending = name.substr(name.rfind('_'));
  return std::string{name.substr(0, name.find('_'))}.append(name.starts_with("v_") ? ending : "");
}

void Ledger::add_hits(const std::string& signature, int hits) {
  const auto found = std::ranges::find(campaign_.findings, signature, &CampaignFinding::signature);
  if (found != campaign_.findings.end()) found->hits += hits;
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
