#include "lab/rows/rows_job.hpp"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "lab/provenance.hpp"
#include "lab/rows/trace_text.hpp"
#include "recompiler/support/files.hpp"
#include "recompiler/support/limits.hpp"

namespace lockstep::lab {
namespace {

constexpr std::size_t words_per_lane = 16;
constexpr unsigned first_output_register = 10;

Result<RowsReport> read_inputs(const RowsOptions& options) {
  RowsReport report{.settings = options.settings};
  LOCKSTEP_ASSIGN(report.body, read_text_file(options.body_file));
  if (report.body.find_first_not_of(" \t\n") == std::string::npos) {
    return bad_input("{}: the file is empty; it should hold instructions", options.body_file);
  }
  LOCKSTEP_ASSIGN(const std::string text, read_text_file(options.rows_file));
  auto rows = parse_rows(text);
  if (!rows) return rows.error().within(options.rows_file);
  if (rows->empty()) return bad_input("{}: no rows; each line should hold four integers", options.rows_file);
  if (options.traced_row && *options.traced_row >= rows->size()) {
    return bad_input("there is no lane {} to trace; {} fills lanes 0 to {}", *options.traced_row, options.rows_file,
                     rows->size() - 1);
  }
  report.inputs = std::move(*rows);
  if (!options.extra_file.empty()) {
    LOCKSTEP_ASSIGN(report.settings.extra, read_file(options.extra_file, limits::case_memory_bytes));
  }
  return report;
}

void append_outputs(RowsReport& report, const ProbeOutput& output, std::size_t lanes, std::uint32_t outs) {
  for (std::size_t lane = 0; lane < lanes; ++lane) {
    const auto words = std::span{output.words}.subspan(lane * words_per_lane, outs);
    report.outputs.emplace_back(words.begin(), words.end());
    for (unsigned i = 0; i < outs && report.warnings.empty(); ++i) {
      if (output.open[lane * words_per_lane + i] == 0) continue;
      report.warnings.push_back(
          fmt::format("row {}, v{} (and perhaps more) comes from an uninitialised value or a race; hardware may differ",
                      report.outputs.size(), first_output_register + i));
    }
  }
}

}  // namespace

Result<RowsReport> run_rows(const RowsOptions& options) {
  LOCKSTEP_ASSIGN(RowsReport report, read_inputs(options));
  // The hardware oracle's dispatch sizes, which a body can observe through v0 and LDS.
  const std::size_t capacity = report.settings.wave_size == 64 ? 512 : 1024;
  std::optional<ProbeRunner> runner;
  for (std::size_t first = 0; first < report.inputs.size(); first += capacity) {
    const auto rows = std::span{report.inputs}.subspan(first, std::min(capacity, report.inputs.size() - first));
    const auto probe = probe_from_rows(report.body, rows, report.settings);
    if (!probe) return probe.error().within(options.body_file);
    if (options.validate_only) break;
    if (!runner) {
      LOCKSTEP_ASSIGN(runner, ProbeRunner::open(options.probe));
      report.runtime = "lockstep " + runner->name();
    }
    if (options.traced_row && *options.traced_row - first < rows.size()) {
      const auto thread = static_cast<std::uint32_t>(*options.traced_row - first);
      LOCKSTEP_ASSIGN(report.trace, trace_text(*probe, report.body, thread, options.probe.interpreter));
    }
    const ProbeOutput output = runner->run(*probe);
    if (!output.verdict.agrees()) {
      report.verdict = output.verdict;
      return report;
    }
    append_outputs(report, output, rows.size(), options.outs);
  }
  report.verdict = Verdict::agree();
  return report;
}

std::string to_json(const RowsReport& report, const RowsOptions& options) {
  using Json = nlohmann::ordered_json;
  const FloatMode& mode = report.settings.mode;
  Json json{{"schema_version", 1},
            {"assembly_target", "gfx1013"},
            {"wave_size", report.settings.wave_size},
            {"floating_point_modes",
             {{"ieee", int{mode.ieee}},
              {"denorm32", mode.denorm32},
              {"denorm16", mode.denorm16},
              {"dx10_clamp", int{mode.dx10_clamp}},
              {"round32", mode.round32},
              {"round16", mode.round16},
              {"fp16_overflow", int{mode.fp16_overflow}}}},
            {"lds_bytes", report.settings.lds_bytes},
            {"memory", options.coarse ? "coarse" : "fine"},
            {"body", report.body},
            {"extra_bytes", report.settings.extra.size()},
            {"extra_sha256", sha256_hex(report.settings.extra)},
            {"runtime", report.runtime}};
  for (unsigned i = 0; i < options.outs; ++i) {
    json["output_registers"].push_back(fmt::format("v{}", first_output_register + i));
  }
  for (std::size_t row = 0; row < report.outputs.size(); ++row) {
    json["rows"].push_back({{"input", report.inputs[row]}, {"output", report.outputs[row]}});
  }
  return to_text(json);
}

}  // namespace lockstep::lab
