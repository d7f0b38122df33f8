#include <nlohmann/json.hpp>

#include "lab/compare/report.hpp"
#include "lab/provenance.hpp"
#include "lab/public_text.hpp"

namespace lockstep::compare {
namespace {

using Json = nlohmann::ordered_json;

// An interval without an upper end has a `high` of null.
Json json_of(const TimeRatio& time) {
  return {{"ratio", time.ratio},
          {"low", time.low},
          {"high", time.high},
          {"verdict", name(time.verdict)},
          {"base_seconds", time.base_seconds},
          {"head_seconds", time.head_seconds}};
}

Json json_of(const Samples& samples) {
  return {{"samples", samples.total}, {"own", samples.own}, {"with_callees", samples.with_callees}};
}

Json json_of(const Side& side) {
  Json files = Json::array();
  for (const HashedFile& file : side.files)
    files.push_back({{"path", lab::without_home(file.path)}, {"sha256", file.sha256}});
  return {{"label", lab::without_home(side.label)},
          {"command", lab::without_home(process::to_string(side.line))},
          {"files", files}};
}

Json json_of_side(const InputResult& result, std::size_t side) {
  const SideResult& own = result.sides[side];
  Json seconds = Json::array();
  for (const TimedPair& pair : result.pairs) seconds.push_back(side == base ? pair.base : pair.head);
  Json json{{"sha256", own.hashes},
            {"words", own.words},
            {"validity", name(result.judgement.validity[side])},
            {"non_deterministic", own.non_deterministic()},
            {"cpu_seconds", seconds},
            {"peak_bytes", own.peak_bytes}};
  if (!own.failure.empty()) json["failure"] = own.failure;
  if (own.samples) json["profile"] = json_of(*own.samples);
  return json;
}

Json json_of_input(const Report& report, std::size_t at) {
  const InputResult& result = report.results[at];
  const Input& input = report.inputs[result.index];
  const Judgement& judgement = result.judgement;
  Json json{{"path", lab::without_home(input.name)},
            {"verdict", name(judgement.verdict)},
            {"reason", judgement.reason},
            {"sha256", input.file.sha256},
            {"generated", input.is_generated},
            {"non_deterministic", result.non_deterministic()},
            {"base", json_of_side(result, base)},
            {"head", json_of_side(result, head)},
            {"interface_changes", judgement.interface_changes},
            {"opcode_changes", judgement.opcode_changes}};
  if (judgement.is_by_testing) {
    const equiv::Coverage& coverage = judgement.coverage;
    json["testing"] = {{"inputs", judgement.tested_inputs},
                       {"blocks", coverage.blocks},
                       {"blocks_run", coverage.blocks_run},
                       {"differing_blocks", coverage.differing_blocks},
                       {"differing_blocks_run", coverage.differing_blocks_run}};
  }
  if (!result.pairs.empty()) json["time"] = json_of(report.timing.inputs[at]);
  if (!result.kept.empty()) json["kept"] = lab::without_home(result.kept);
  return json;
}

Json paths_of(const Report& report, const std::vector<std::size_t>& indices) {
  Json paths = Json::array();
  for (const std::size_t at : indices) paths.push_back(lab::without_home(report.inputs[report.results[at].index].name));
  return paths;
}

}  // namespace

std::string to_json(const Report& report) {
  const Options& options = report.options;
  Json json = lab::report_header("machine", options.equiv.seed);
  json["machine"] = report.machine;
  json["result"] = conclude(report).word();
  json["require"] = requirement_names.at(static_cast<std::size_t>(options.require));
  json["float"] = equiv::to_string(options.equiv.floats);
  json["runs"] = report.pairs;
  json["complete"] = report.complete();
  json["not_run"] = report.inputs.size() - report.results.size();
  json["resumed"] = report.resumed;
  for (const std::size_t side : {base, head}) json[side_names[side]] = json_of(report.sides[side]);
  for (std::size_t i = 0; i < verdict_names.size(); ++i) {
    json["counts"][verdict_names[i]] = report.count(static_cast<Verdict>(i));
  }
  json["time"] = json_of(report.timing.total);
  json["time"]["helped"] = paths_of(report, report.timing.helped);
  json["time"]["hurt"] = paths_of(report, report.timing.hurt);
  json["peak_bytes"] = {{"base", report.peak_bytes(base)}, {"head", report.peak_bytes(head)}};
  if (!options.profile.empty()) {
    json["profile"]["symbol"] = options.profile;
    for (const std::size_t side : {base, head}) {
      Json& own = json["profile"][side_names[side]] = json_of(report.samples(side));
      own["inputs"] = report.inputs_reaching_symbol(side);
    }
  }
  Json& inputs = json["inputs"] = Json::array();
  for (std::size_t at = 0; at < report.results.size(); ++at) inputs.push_back(json_of_input(report, at));
  return lab::to_text(json);
}

}  // namespace lockstep::compare
