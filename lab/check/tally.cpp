#include "lab/check/tally.hpp"

#include <algorithm>
#include <cctype>

#include "lab/inputs.hpp"
#include "lab/provenance.hpp"
#include "recompiler/support/files.hpp"

namespace lockstep::lab {
namespace {

// One fault can fail thousands of cases; a few of each kind are enough to work from.
constexpr std::uint64_t findings_per_signature = 5;
constexpr std::size_t kept_undecided = 1000;

// The hash keeps different cases of one name apart, and never lets a run overwrite other findings.
std::string file_name(std::string name, const std::string& text) {
  constexpr std::size_t longest = 80;
  name.resize(std::min(name.size(), longest));
  std::ranges::replace_if(name, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '-');
  const std::string hash = sha256_hex({reinterpret_cast<const std::uint8_t*>(text.data()), text.size()});
  return fmt::format("{}-{}.toml", name, hash.substr(0, 8));
}

}  // namespace

Tally::Tally(std::string out, std::string command, std::string flags, Refine refine)
    : out_(std::move(out)), command_(std::move(command)), flags_(std::move(flags)), refine_(std::move(refine)) {}

void Tally::add(const Batch& batch, std::uint64_t index, const Judgement& judgement) {
  const Verdict& verdict = judgement.verdict;
  row(judgement.row).add(verdict.kind, judgement.comparisons);
  report_.total.add(verdict.kind, judgement.comparisons);
  if (judgement.program != 0) programs_.insert(judgement.program);

  if (verdict.is_mismatch()) {
    if (++signatures_[verdict.signature] <= findings_per_signature) add_finding(batch, index, refine_(judgement));
  } else if (verdict.agrees()) {
    report_.decided = report_.decided || (batch.decisive && judgement.decisive);
  } else if (report_.undecided.size() < kept_undecided) {
    report_.undecided.push_back({judgement.row, batch.name(index), verdict});
  }
}

CheckReport Tally::finish() && {
  report_.programs = programs_.size();
  return std::move(report_);
}

Counts& Tally::row(const std::string& name) {
  const auto found = std::ranges::find(report_.rows, name, &CheckRow::name);
  return found != report_.rows.end() ? found->counts : report_.rows.emplace_back(CheckRow{name, {}}).counts;
}

void Tally::add_finding(const Batch& batch, std::uint64_t index, const Judgement& judgement) {
  Finding finding{.signature = judgement.verdict.signature,
                  .row = judgement.row,
                  .name = batch.name(index),
                  .explanation = judgement.verdict.explanation,
                  .listing = judgement.listing,
                  .instructions = judgement.instructions,
                  .is_private = judgement.is_private};
  if (!judgement.case_file.empty() && !out_.empty()) {
    if (auto file = store(finding.name, judgement.case_file)) {
      finding.file = std::move(*file);
    } else {
      report_.warnings.push_back(file.error().message);
    }
  }
  finding.replay =
      fmt::format("{} {}{}", command_, finding.file.empty() ? batch.replay(index) : shell_quoted(finding.file), flags_);
  report_.findings.push_back(std::move(finding));
}

Result<std::string> Tally::store(const std::string& name, const std::string& text) const {
  LOCKSTEP_TRY(make_folder(out_));
  std::string path = fmt::format("{}/{}", out_, file_name(name, text));
  LOCKSTEP_TRY(write_text_file(path, text));
  return path;
}

}  // namespace lockstep::lab
