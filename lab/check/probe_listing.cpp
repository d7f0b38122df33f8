#include "lab/check/probe_listing.hpp"

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "fuzz/sweeps/sweep.hpp"
#include "lab/provenance.hpp"

namespace lockstep::lab {
namespace {

struct OpcodeLine {
  std::string_view mnemonic;
  std::string_view answer;
  std::vector<std::string_view> refused_forms;
};

std::string_view answer_for(const fuzz::Learned& learned, rdna::Opcode opcode) {
  if (learned.left_out.contains(opcode)) return "left-out";
  if (learned.has_frame && learned.repertoire.has(opcode)) return "accepted";
  return learned.repertoire.supporting.contains(opcode) ? "supporting" : "refused";
}

std::vector<OpcodeLine> opcode_lines(const fuzz::Learned& learned) {
  const std::vector<rdna::Opcode> opcodes = *fuzz::swept_opcodes();
  std::vector<OpcodeLine> lines;
  for (const rdna::Opcode opcode : opcodes) {
    OpcodeLine& line = lines.emplace_back(OpcodeLine{rdna::info(opcode).mnemonic, answer_for(learned, opcode), {}});
    if (learned.repertoire.refused_in_wave32.contains(opcode)) line.refused_forms.emplace_back("wave32");
    const auto refused = learned.repertoire.refused_forms.find(opcode);
    for (std::size_t form = 0; form < fuzz::form_count && refused != learned.repertoire.refused_forms.end(); ++form) {
      if (refused->second[form]) line.refused_forms.push_back(name_of(static_cast<fuzz::Form>(form)));
    }
  }
  return lines;
}

}  // namespace

std::string listing_text(const Probed& probed) {
  std::string text;
  const auto add = [&](std::string_view name, const auto& value) { text += fmt::format("{:<32}{}\n", name, value); };
  for (const auto& [mnemonic, answer, forms] : opcode_lines(probed.learned)) {
    add(mnemonic, fmt::format("{}{}{}", answer, forms.empty() ? "" : ", but not ", fmt::join(forms, " ")));
  }
  text += '\n';
  for (const std::string& feature : probed.summary.features_accepted) add(feature, "accepted");
  for (const std::string& feature : probed.summary.features_refused) add(feature, "refused");
  const fuzz::Repertoire& allowed = probed.learned.repertoire;
  if (probed.learned.has_frame) {
    add("most threads", allowed.most_threads);
    add("most statements", allowed.most_statements);
    if (allowed.most_memory_instructions) add("most memory instructions", *allowed.most_memory_instructions);
  }
  text += '\n';
  for (const auto& [program, verdict] : probed.learned.failures)
    add(program.name + ' ', "FAILED: " + verdict.signature);
  return text + summary_text(probed.summary);
}

std::string listing_json(const Probed& probed, const CheckOptions& options) {
  using Json = nlohmann::ordered_json;
  Json json = report_header(probed.target, options.seed);
  json["subject"] = options.subject;
  add_summary(json, probed.summary);
  const fuzz::Repertoire& allowed = probed.learned.repertoire;
  json["most_threads"] = allowed.most_threads;
  json["most_statements"] = allowed.most_statements;
  json["most_memory_instructions"] =
      allowed.most_memory_instructions ? Json(*allowed.most_memory_instructions) : Json{};
  json["opcodes"] = json["failures"] = Json::array();
  for (const auto& [mnemonic, answer, forms] : opcode_lines(probed.learned)) {
    json["opcodes"].push_back({{"mnemonic", mnemonic}, {"answer", answer}, {"refused_forms", forms}});
  }
  for (const auto& [program, verdict] : probed.learned.failures) {
    json["failures"].push_back(
        {{"name", program.name}, {"signature", verdict.signature}, {"explanation", verdict.explanation}});
  }
  return to_text(json);
}

}  // namespace lockstep::lab
