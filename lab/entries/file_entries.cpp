// Most of these parsers take a path, so the bytes go through a scratch folder.
#include <algorithm>

#include "fuzz/entries/parsers.hpp"
#include "gpu_exec/module_needs.hpp"
#include "gpu_exec/process/scratch_directory.hpp"
#include "lab/campaign/known.hpp"
#include "lab/check/terms.hpp"
#include "lab/compare/input_result.hpp"
#include "lab/constant_values.hpp"
#include "lab/entries/entries.hpp"
#include "lab/equiv/input_file.hpp"
#include "lab/inputs.hpp"
#include "lab/report/report.hpp"
#include "lab/spirv_file.hpp"
#include "recompiler/support/files.hpp"

namespace lockstep::lab {
namespace {

using fuzz::EntryResult;
using fuzz::read_or_refused;
using fuzz::refused;
using fuzz::round_trip;
using process::ScratchDirectory;

// The seeds have this in their texts, and no page of ours has such an element.
constexpr std::string_view planted_markup = "<planted";

EntryResult stays_text(const report::Report& report, const std::string& folder) {
  if (report::to_markdown(report).empty() || report::to_json(report, folder).empty()) {
    return {Verdict::mismatch("empty-report", "an accepted file gives an empty report")};
  }
  if ((report::to_html(report) + report::to_junit(report)).find(planted_markup) != std::string::npos) {
    return {Verdict::mismatch("markup", "text from a file has become markup in the report")};
  }
  return {Verdict::agree()};
}

EntryResult reported(const EntryResult& read, const ScratchDirectory& folder) {
  if (!read.verdict.agrees()) return read;
  const Result<report::Report> report = report::merge_campaigns({folder.path()});
  return report ? stays_text(*report, folder.path()) : refused(report.error());
}

EntryResult as_campaign_state(std::string_view text, const ScratchDirectory& folder) {
  const auto read = [&](std::string_view state) -> Result<Campaign> {
    LOCKSTEP_TRY(write_text_file(folder.file("campaign.json"), state));
    return read_campaign(folder.path());
  };
  return reported(round_trip(text, read, state_text), folder);
}

EntryResult as_finding(std::string_view text, const ScratchDirectory& folder) {
  const auto read = [&](std::string_view record) -> Result<Campaign> {
    LOCKSTEP_TRY(make_folder(folder.file("findings/only")));
    LOCKSTEP_TRY(write_text_file(folder.file("findings/only/finding.json"), record));
    LOCKSTEP_TRY(write_text_file(folder.file("campaign.json"), state_text({})));
    return read_campaign(folder.path());
  };
  const auto write = [](const Campaign& campaign) { return finding_text(campaign.findings.front()); };
  return reported(round_trip(text, read, write), folder);
}

EntryResult as_controls(std::string_view text, const ScratchDirectory& folder) {
  const std::string path = folder.file("controls.json");
  if (const Status written = write_text_file(path, text); !written) return refused(written.error());
  const Result<std::vector<report::Control>> controls = report::read_controls(path);
  return controls ? stays_text({.controls = *controls}, folder.path()) : refused(controls.error());
}

// Each entry is taken for a signature too, which it must match.
EntryResult as_known_findings(std::string_view text, const ScratchDirectory& folder) {
  const auto read = [path = folder.file("known.txt")](std::string_view known) -> Result<Campaign> {
    LOCKSTEP_TRY(write_text_file(path, known));
    LOCKSTEP_ASSIGN(const auto patterns, read_known_findings(path));
    Campaign campaign;
    for (const std::string& pattern : patterns) campaign.findings.push_back({.signature = pattern});
    mark_known(campaign, patterns);
    if (std::ranges::all_of(campaign.findings, &CampaignFinding::known)) return campaign;
    return internal_error("an entry does not match its own text");
  };
  return round_trip(text, read, known_findings_text);
}

EntryResult as_equiv_input(std::string_view text) {
  return round_trip(text, equiv::parse_input_file, [](equiv::StoredInput input) {
    // Of several words for one place, the order is open.
    std::ranges::sort(input.words, {}, [](const auto& word) { return word.place; });
    const auto repeats = std::ranges::unique(input.words, {}, [](const auto& word) { return word.place; });
    input.words.erase(repeats.begin(), repeats.end());
    return equiv::to_text(input);
  });
}

EntryResult as_journal_line(std::string_view text) {
  const auto read = [](std::string_view line) -> Result<compare::InputResult> {
    if (auto result = compare::decode_result(line)) return std::move(*result);
    return bad_input("it is no line of a journal");
  };
  return round_trip(text, read, [](const compare::InputResult& result) { return compare::encode(result); });
}

// Assembly text would go to SPIRV-Tools' parser, which is not ours.
EntryResult as_module(const std::string& path) {
  const Result<InputFile> file = InputFile::open(path);
  if (!file || !(file->starts_with("\x03\x02\x23\x07") || file->starts_with("\x07\x23\x02\x03")))
    return {Verdict::unsupported("it is no binary module")};
  const Result<spirv::Module> module = load_spirv_file(path);
  if (!module) return refused(module.error());
  return fuzz::together({{Verdict::agree()},
                         read_or_refused(parse_constant_values({"0=1"}, *module)),
                         read_or_refused(parse_constant_values({"1=-2.5"}, *module))});
}

EntryResult as_deviations(const std::string& path) {
  const Status read = Terms{}.read_deviations(path);
  return read ? EntryResult{Verdict::agree()} : refused(read.error());
}

EntryResult as_program(const std::string& path) {
  const bool has_symbols = compare::find_symbol(path, "probe") != compare::SymbolPresence::Unknown;
  return {has_symbols ? Verdict::agree() : Verdict::unsupported("it has no symbol table")};
}

}  // namespace

EntryResult campaign_files_entry(fuzz::Input bytes) {
  const Result<ScratchDirectory> folder = ScratchDirectory::create();
  if (!folder) return refused(folder.error());
  const std::string_view text = fuzz::as_text(bytes);
  return fuzz::together({as_campaign_state(text, *folder), as_finding(text, *folder), as_controls(text, *folder),
                         as_known_findings(text, *folder)});
}

EntryResult tool_files_entry(fuzz::Input bytes) {
  const Result<ScratchDirectory> folder = ScratchDirectory::create();
  if (!folder) return refused(folder.error());
  const std::string path = folder->file("input");
  if (const Status written = write_file(path, bytes); !written) return refused(written.error());
  const std::string_view text = fuzz::as_text(bytes);
  return fuzz::together({as_equiv_input(text), as_journal_line(text), as_module(path), as_program(path),
                         as_deviations(path), read_or_refused(gpu::read_needs(to_words(bytes), {}))});
}

}  // namespace lockstep::lab
