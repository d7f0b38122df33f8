#include "lab/report/tables.hpp"

#include <algorithm>
#include <bit>
#include <tuple>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "fuzz/sweeps/sweep.hpp"
#include "lab/report/text.hpp"

namespace lockstep::report {
namespace {

using enum Table::Column;

std::string_view group_of(rdna::Format format) {
  using enum rdna::Format;
  switch (format) {
    case Sop1:
    case Sop2:
    case Sopk:
    case Sopc: return "Scalar ALU";
    case Sopp: return "Program control";
    case Smem: return "Scalar memory";
    case Vop1:
    case Vop2:
    case Vop3: return "Vector ALU";
    case Vopc: return "Vector compares";
    case Vop3p: return "Packed math";
    case Ds: return "LDS";
    case Mubuf:
    case Mtbuf: return "Buffers";
    case Flat:
    case Global:
    case Scratch: return "Flat, global, scratch";
    case Vintrp:
    case Mimg:
    case Exp: return "Graphics";
  }
  return {};
}

std::string word_text(std::uint32_t bits) { return fmt::format("{:#010x}", bits); }
std::string float_text(std::uint32_t bits) { return fmt::format("{}", std::bit_cast<float>(bits)); }

}  // namespace

Table findings_table(const Report& report) {
  Table table{{{"Signature", Quoted}, {"Standing", Words}, {"Driver", Words}, {"Instructions"}, {"Hits"}}, {}};
  for (const Finding& finding : report.findings) {
    const lab::CampaignFinding& record = finding.record;
    const bool is_here = !record.file.empty();
    table.rows.push_back({{record.signature, std::string{to_string(finding.standing)},
                           is_here ? std::string{to_string(record.driver)} : "",
                           is_here ? grouped(record.instructions) : "", grouped(record.hits)}});
  }
  return table;
}

Table lanes_table(const Finding& finding) {
  Table table{{{"Where", Quoted}, {"Expected"}, {"Actual"}, {"Differing bits"}, {"Expected f32"}, {"Actual f32"}}, {}};
  for (const auto& [place, expected, actual] : finding.record.lanes) {
    table.rows.push_back({{place, word_text(expected), word_text(actual), word_text(expected ^ actual),
                           float_text(expected), float_text(actual)}});
  }
  return table;
}

Table checks_table(const Report& report) {
  Table table{{{"Check", Quoted}, {"Agree"}, {"Mismatch"}, {"Inconclusive"}, {"Unsupported"}}, {}};
  for (const auto& [name, counts] : report.checks) {
    table.rows.push_back({{name, grouped(counts.agree), grouped(counts.mismatch), grouped(counts.inconclusive),
                           grouped(counts.unsupported)},
                          counts.mismatch != 0});
  }
  return table;
}

Table undecided_table(const Report& report) {
  Table table{{{"Why a case stayed undecided", Quoted}, {"Cases"}}, {}};
  for (const auto& [reason, cases] : report.undecided) table.rows.push_back({{reason, grouped(cases)}});
  return table;
}

Table controls_table(const Report& report) {
  std::vector<Control> controls = report.controls;
  std::ranges::sort(controls, {},
                    [](const Control& each) { return std::tuple{each.caught, -each.cpu_seconds, each.id}; });
  Table table{{{"Planted fault", Quoted}, {"Result", Words}, {"Caught by", Quoted}, {"CPU time"}}, {}};
  for (const Control& control : controls) {
    table.rows.push_back(
        {{control.id, control.caught ? "caught" : "MISSED", control.check, time_text(control.cpu_seconds)},
         !control.caught});
  }
  return table;
}

Table shards_table(const Report& report) {
  Table table{{{"Shard", Words}, {"State", Words}, {"Driver", Quoted}, {"Time"}, {"Verdicts"}, {"Findings"}}, {}};
  if (!report.missing.empty()) table.rows.push_back({{report.missing, "missing", "", "", "", ""}, true});
  for (const ShardRow& shard : report.shards) {
    table.rows.push_back({{std::to_string(shard.index), std::string{to_string(shard.state)}, shard.device,
                           time_text(shard.seconds), grouped(shard.cases), grouped(shard.findings)},
                          shard.state == lab::CampaignState::Running});
  }
  return table;
}

std::string controls_summary(const Report& report) {
  std::vector<double> times;
  for (const Control& control : report.controls) {
    if (control.caught) times.push_back(control.cpu_seconds);
  }
  std::string text = fmt::format("{} of {} caught", times.size(), counted(report.controls.size(), "planted fault"));
  if (times.empty()) return text;
  std::ranges::sort(times);
  const double median = (times[(times.size() - 1) / 2] + times[times.size() / 2]) / 2;
  return fmt::format("{}, after a median of {} of CPU time", text, time_text(median));
}

std::string finding_summary(const Finding& finding) {
  const lab::CampaignFinding& record = finding.record;
  std::vector<std::string> parts{
      fmt::format("{} in {}", counted(record.hits, "hit"), counted(finding.shards, "shard"))};
  if (!record.file.empty()) {
    const std::string size = counted(record.instructions, "instruction");
    parts.push_back("first after " + time_text(record.seconds));
    parts.push_back(!record.reduced ? "not reduced" : record.instructions == 0 ? "reduced" : "reduced to " + size);
  }
  if (!record.reproduced) parts.emplace_back("did not fail again when it was re-run");
  return fmt::format("{}", fmt::join(parts, "; "));
}

std::string_view withheld_note(const Finding& finding) {
  if (finding.record.is_private) {
    return "Derived from private files: its code and values stay on the machine that found it.";
  }
  return finding.record.file.empty() ? "Its case is not in the campaign's folder." : "";
}

Coverage coverage_of(const Report& report) {
  const std::vector<rdna::Opcode> swept = *fuzz::swept_opcodes();
  Coverage coverage;
  for (const rdna::OpcodeInfo& row : rdna::all_opcodes()) {
    const auto seen = report.opcodes.find(std::string{row.mnemonic});
    const std::uint64_t programs = seen == report.opcodes.end() ? 0 : seen->second;
    if (programs == 0 && std::ranges::count(swept, row.opcode) == 0) continue;
    const std::string_view name = group_of(row.format);
    const auto known = std::ranges::find(coverage.groups, name, &OpcodeGroup::name);
    OpcodeGroup& group = known != coverage.groups.end() ? *known : coverage.groups.emplace_back(OpcodeGroup{name});
    group.opcodes.emplace_back(row.mnemonic, programs);
    group.covered += programs != 0;
    coverage.covered += programs != 0;
    ++coverage.opcodes;
  }
  std::ranges::sort(coverage.groups, std::greater{}, [](const OpcodeGroup& group) { return group.opcodes.size(); });
  return coverage;
}

}  // namespace lockstep::report
