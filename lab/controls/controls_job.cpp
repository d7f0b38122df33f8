#include "lab/controls/controls_job.hpp"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "gpu_exec/process/message.hpp"
#include "lab/inputs.hpp"
#include "lab/job_pool.hpp"
#include "lab/provenance.hpp"
#include "recompiler/support/files.hpp"

namespace lockstep::lab {
namespace {

using namespace std::chrono_literals;

constexpr std::chrono::milliseconds reduction_time = 60s;

std::optional<double> median(std::vector<double> values) {
  if (values.empty()) return std::nullopt;
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

Result<std::vector<std::string>> chosen_ids(const std::vector<std::string>& named) {
  std::vector<std::string> ids;
  for (const std::string& id : named) {
    LOCKSTEP_TRY(open_subject("fault:" + id));
    if (std::ranges::find(ids, id) == ids.end()) ids.push_back(id);
  }
  if (!ids.empty()) return ids;
  for (const FaultInfo& fault : all_faults()) ids.emplace_back(fault.id);
  return ids;
}

}  // namespace

std::size_t ControlsReport::missed() const { return std::ranges::count(controls, false, &Control::caught); }

double ControlsReport::median_cpu_seconds() const {
  std::vector<double> seconds;
  for (const Control& control : controls) seconds.push_back(control.cpu_seconds);
  return median(seconds).value_or(0);
}

std::optional<double> ControlsReport::median_instructions() const {
  std::vector<double> sizes;
  for (const Control& control : controls) {
    const bool counts = control.reduced && control.kind == "wrong-result" && control.check.ends_with("execution");
    if (counts) sizes.push_back(static_cast<double>(control.instructions));
  }
  return median(sizes);
}

Result<ControlsReport> run_controls(const ControlsOptions& options,
                                    const std::function<void(std::uint64_t done, std::uint64_t total)>& progress) {
  LOCKSTEP_ASSIGN(const std::vector<std::string> ids, chosen_ids(options.faults));
  ControlsReport report{.seed = options.seed};
  LOCKSTEP_ASSIGN(const Mix mix, Mix::plan({}, options.seed, true, report.warnings));
  if (!options.out.empty()) LOCKSTEP_TRY(make_folder(options.out));

  const TaskRunner run_one = [&](std::uint64_t task) {
    const auto control = run_control(ids[task], mix, options.time, options.reduce ? reduction_time : 0ms);
    return process::MessageWriter{}
        .put(control ? "" : control.error().message, control ? pack(*control) : Bytes{})
        .take();
  };
  Status trouble;
  const auto finish = [&](std::uint64_t task, const process::Reply& reply) {
    std::string failure = "its job " + reply.reason;
    Bytes answer;
    if (reply.outcome == process::Outcome::Answered) process::MessageReader{reply.message}.get(failure, answer);
    if (answer.empty()) {
      trouble = environment_error("{}: {}", ids[task], failure);
      return;
    }
    const Control& control = report.controls.emplace_back(unpack_control(answer));
    const std::string path = stored_case_path(options, control);
    if (trouble && !path.empty()) trouble = write_text_file(path, control.case_file);
    progress(task + 1, ids.size());
  };
  // A job keeps to its CPU time by itself. This limit leaves room for a busy machine.
  const auto wall_time = 50 * options.time + 30min;
  LOCKSTEP_TRY(run(JobPool{ids.size(), options.jobs, wall_time, [&] { return Result<TaskRunner>{run_one}; }, finish}));
  LOCKSTEP_TRY(trouble);
  return report;
}

std::string stored_case_path(const ControlsOptions& options, const Control& control) {
  return options.out.empty() || control.case_file.empty() ? "" : fmt::format("{}/{}.toml", options.out, control.id);
}

std::string to_json(const ControlsReport& report, const ControlsOptions& options) {
  using Json = nlohmann::ordered_json;
  Json json = report_header("machine", report.seed);
  json["missed"] = report.missed();
  json["median_cpu_seconds"] = report.median_cpu_seconds();
  const std::optional<double> instructions = report.median_instructions();
  json["median_instructions"] = instructions ? Json(*instructions) : Json{};
  json["faults"] = Json::array();
  for (const Control& control : report.controls) {
    const std::string path = stored_case_path(options, control);
    json["faults"].push_back({{"id", control.id},
                              {"caught", control.caught},
                              {"check", control.check},
                              {"cpu_seconds", control.cpu_seconds},
                              {"cases", control.cases},
                              {"not_green", control.not_green},
                              {"kind", control.kind},
                              {"signature", control.signature},
                              {"name", control.case_name},
                              {"instructions", control.reduced ? Json(control.instructions) : Json{}},
                              {"case", path.empty() ? Json{} : Json(path)}});
  }
  return to_text(json);
}

}  // namespace lockstep::lab
