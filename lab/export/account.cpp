#include "lab/export/account.hpp"

#include <algorithm>
#include <charconv>
#include <set>

#include "fuzz/reduce/listing.hpp"
#include "lab/export/rules.hpp"
#include "lab/provenance.hpp"
#include "lab/public_text.hpp"
#include "lab/report/text.hpp"
#include "recompiler/rdna/assembly.hpp"

namespace lockstep::exporting {
namespace {

using report::fenced;
using report::public_block;

constexpr std::size_t most_listed_values = 8;

struct Cell {
  std::size_t row = 0;
  std::size_t result = 0;
};

std::string as_code(std::string_view text) {
  return text.empty() ? "not known" : lab::code_span(report::public_line(text));
}

// Those that the subject gets wrong; all, if it gave none.
std::vector<Cell> cells_of_interest(const Account& account) {
  std::vector<Cell> cells;
  for (std::size_t row = 0; row < account.expected.size(); ++row) {
    for (std::size_t result = 0; result < account.expected[row].size(); ++result) {
      const bool differs = account.actual.empty() || account.actual[row][result] != account.expected[row][result];
      if (differs) cells.push_back({row, result});
    }
  }
  return cells;
}

std::string heading(const Account& account) {
  std::string text = fmt::format("# {}\n\n", as_code(account.signature));
  if (account.is_private) text += "**This comes from private files, and may hold their code.**\n\n";
  text += fmt::format(
      "- Subject: {}\n- Revision: {}\n- Exported by Lockstep {}, whose interpreter gives the expected "
      "values. They were not measured on hardware.\n",
      as_code(account.subject), as_code(account.revision), lab::lockstep_version());
  if (!account.ran_subject) text += "- **The subject was not run for this export,** so the failure is not confirmed.\n";
  return text;
}

std::string values_section(const Account& account, std::span<const Cell> cells) {
  const HardwareProbe& probe = *account.probe;
  const bool has_actual = !account.actual.empty();
  std::string text = fmt::format(
      "\n## Values\n\n| Row | Wave | Lane | Inputs v4 to v7 | Result | Expected |{}\n|--:|--:|--:|---|---|---|{}\n",
      has_actual ? " Actual |" : "", has_actual ? "---|" : "");
  for (const auto& [row, result] : cells.first(std::min(cells.size(), most_listed_values))) {
    const Row& in = probe.rows[row];
    text += fmt::format("| {} | {} | {} | `{:08x} {:08x} {:08x} {:08x}` | v{} | `{:08x}` |", row + 1,
                        row / account.wave_size, row % account.wave_size, in[0], in[1], in[2], in[3], 10 + result,
                        account.expected[row][result]);
    text += has_actual ? fmt::format(" `{:08x}` |\n", account.actual[row][result]) : "\n";
  }
  if (cells.size() > most_listed_values) {
    text += fmt::format("\nAnd {} more{}.\n", cells.size() - most_listed_values, has_actual ? " that differ" : "");
  }
  return text;
}

// What an explanation gives as "expected  0x..." and "actual    0x...".
Words values_in(std::string_view explanation) {
  Words values;
  for (const std::string_view label : {"\nexpected  0x", "\nactual    0x"}) {
    const std::size_t at = explanation.find(label);
    if (at == std::string_view::npos) continue;
    std::from_chars(explanation.data() + at + label.size(), explanation.data() + explanation.size(),
                    values.emplace_back(), 16);
  }
  return values;
}

Words values_of(const Account& account, std::span<const Cell> cells) {
  Words values = values_in(account.explanation);
  for (const auto& [row, result] : cells.first(std::min(cells.size(), most_listed_values))) {
    values.insert(values.end(), account.probe->rows[row].begin(), account.probe->rows[row].end());
    values.push_back(account.expected[row][result]);
    if (!account.actual.empty()) values.push_back(account.actual[row][result]);
  }
  return values;
}

// Without the waits, and without the moves that only take scalars from a probe's row.
std::vector<rdna::Instruction> suspects_of(const Account& account) {
  const bool blames_moves = account.signature.find("readfirstlane") != std::string::npos;
  const fuzz::shrink::Listing lines = fuzz::shrink::list_code(account.code);
  std::vector<rdna::Instruction> suspects;
  for (const fuzz::shrink::Line& line : lines) {
    if (!line.instruction || line.is(rdna::Opcode::s_waitcnt)) continue;
    const rdna::Operand source = line.instruction->src[0];
    const bool feeds = line.is(rdna::Opcode::v_readfirstlane_b32) && source >= rdna::operand::vgpr(4) &&
                       source <= rdna::operand::vgpr(7) && suspects.empty() && &line != &lines.back();
    if (!feeds || blames_moves) suspects.push_back(*line.instruction);
  }
  return suspects;
}

std::string rules_section(const Account& account, const Words& values) {
  const std::vector<rdna::Instruction> instructions = suspects_of(account);
  std::string text = "\n## What the expected value rests on\n\n";
  for (const Rule& rule : rules_for(instructions, values)) {
    text += fmt::format("- **{}.** {} *{}.*\n", rule.topic, rule.text, rule.source);
  }
  text += text.ends_with("\n\n") ? "No special rule applies, only what the manual says of each opcode.\n" : "";
  text += "\n| Opcode | The truth rests on |\n|---|---|\n";
  std::set<rdna::Opcode> listed;
  bool has_evidence = false;
  for (const rdna::Instruction& each : instructions) {
    if (!listed.insert(each.opcode).second) continue;
    text += fmt::format("| `{}` | {} |\n", rdna::info(each.opcode).mnemonic, evidence_for(each.opcode));
    has_evidence |= evidence_for(each.opcode) != manual_alone;
  }
  return text + (has_evidence
                     ? "\nHardware rows (RDNA 1 and 2), MPFR and compiled kernels cover some forms and values "
                       "of an opcode, and perhaps not these.\n"
                     : "\n**It rests on our reading of the manual alone.** Measure it before you act on it.\n");
}

std::string hardware_section(const Account& account) {
  if (!account.probe) {
    return fmt::format("\n## No body for `hw_oracle.py`\n{}", fenced(public_block(account.why_no_probe)));
  }
  const char* const caveat = account.wrapper_refused ? "**The subject does not accept the wrapper of `hw_oracle.py`,** "
                                                       "so this body only confirms the expected values. "
                                                     : "";
  const bool is_short = account.expected.size() <= most_listed_values;
  return fmt::format(
      "\n## Confirm it on hardware\n\n{}In this folder, on a machine with an AMD GPU:\n{}\nIt should print "
      "`expected.txt`{}",
      caveat, fenced("hw_oracle.py " + oracle_arguments(*account.probe)),
      is_short ? ":\n" + fenced(results_text(account.expected)) : ", one line for each row.\n");
}

std::string replay_section(const Account& account) {
  std::string commands = report::public_line("lockstep check case.toml" + account.check_flags) + "\n";
  if (account.probe) {
    commands += report::public_line("lockstep rows " + oracle_arguments(*account.probe) + account.rows_flags) + "\n";
  }
  if (account.has_request) commands += "ANYPS5_NO_SHADER_CACHE=1 agc_shader_replay --spv case.req\n";
  std::string text = "\n## Replay\n" + fenced(commands);
  if (!account.explanation.empty()) text += "\nOn `case.toml`:\n" + fenced(public_block(account.explanation));
  return text;
}

}  // namespace

std::string to_markdown(const Account& account) {
  std::string text = heading(account);
  const std::vector<Cell> cells = cells_of_interest(account);
  if (!account.code.empty()) {
    const std::string code = account.probe ? account.probe->body : rdna::to_assembly(account.code, account.wave_size);
    text += "\n## Instructions\n" + fenced(public_block(code));
    if (account.probe) text += values_section(account, cells);
    if (!account.ran_subject || account.signature.starts_with("wrong-result")) {
      text += rules_section(account, values_of(account, cells));
    } else {
      text += "\nThe failure is not a wrong value, so it rests on no rule of the hardware. See the last section.\n";
    }
  }
  return text + hardware_section(account) + replay_section(account);
}

}  // namespace lockstep::exporting
