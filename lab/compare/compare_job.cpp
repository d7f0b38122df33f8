#include "lab/compare/compare_job.hpp"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>

#include <sys/utsname.h>
#include <unistd.h>

#include "gpu_exec/process/scratch_directory.hpp"
#include "lab/compare/journal.hpp"
#include "lab/compare/kept_files.hpp"
#include "lab/compare/measure.hpp"
#include "lab/interruption.hpp"
#include "lab/provenance.hpp"
#include "recompiler/spirv/tools.hpp"
#include "recompiler/support/files.hpp"

namespace lockstep::compare {
namespace {

// Without the host's name, which is the user's business.
std::string describe_machine() {
  std::string processor = "unknown processor";
  std::ifstream processors("/proc/cpuinfo");
  for (std::string line; std::getline(processors, line);) {
    if (!line.starts_with("model name") || line.find(": ") == std::string::npos) continue;
    processor = line.substr(line.find(": ") + 2);
    break;
  }
  utsname system{};
  uname(&system);
  const double memory = static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  return fmt::format("{}, {} logical cores, {:.0f} GiB, {} {} {}", processor, sysconf(_SC_NPROCESSORS_ONLN),
                     memory / (1 << 30), system.sysname, system.release, system.machine);
}

Fingerprint fingerprint_of(const Report& report) {
  Fingerprint parts;
  for (const std::size_t side : {base, head}) {
    std::string hashes;
    for (const HashedFile& file : report.sides[side].files) hashes += file.sha256;
    parts.emplace_back(fmt::format("the {} binary", side_names[side]), hashes);
    parts.emplace_back(fmt::format("the {} command", side_names[side]), process::to_string(report.sides[side].line));
  }
  std::string inputs;
  for (const Input& input : report.inputs) {
    inputs += input.file.sha256 + (input.is_generated ? input.name : input.file.path) + '\0';
  }
  parts.emplace_back("the inputs", inputs);
  const Options& options = report.options;
  parts.emplace_back("the settings",
                     fmt::format("{} {} {} {} {} {} {} {}", report.pairs, options.timeout.count(), options.memory_cap,
                                 options.equiv.seed, options.equiv.effort, equiv::to_string(options.equiv.floats),
                                 options.equiv_timeout.count(), options.profile));
  parts.emplace_back("the machine", report.machine);
  parts.emplace_back("the version of lockstep", lab::lockstep_version() + spirv::tools_version());
  return parts;
}

// Asked before the work, which can take hours.
Status check_writable(const std::string& path) {
  if (path.empty()) return {};
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored)) return bad_input("{}: cannot write it: it is a folder", path);
  const bool exists = std::filesystem::exists(path, ignored);
  const std::string place = exists ? path : (std::filesystem::absolute(path, ignored).parent_path() / ".").string();
  if (access(place.c_str(), W_OK) == 0) return {};
  return bad_input("{}: cannot write it: {}", path, std::strerror(errno));
}

class Comparison {
 public:
  Comparison(const Options& options, const Listener& listener)
      : options_(options), listener_(listener), runner_(*launcher_, options) {}

  Result<Conclusion> run() {
    LOCKSTEP_TRY(check_writable(options_.markdown));
    LOCKSTEP_TRY(check_writable(options_.json));
    LOCKSTEP_ASSIGN(const auto scratch, process::ScratchDirectory::create());
    const Status prepared = prepare(scratch.path());
    if (interrupted()) return environment_error("interrupted before anything was measured");
    LOCKSTEP_TRY(prepared);

    LOCKSTEP_ASSIGN(Journal journal,
                    (options_.resume ? Journal::resume : Journal::start)(options_.out, fingerprint_of(report_)));
    if (const Status measured = measure_all(journal); !measured) {
      if (std::ranges::none_of(results_, &InputResult::finished)) journal.discard();
      return measured.error();
    }
    collect_results();
    launcher_.reset();  // its children's CPU time is counted once it has ended
    listener_.show(report_);
    if (!options_.markdown.empty()) LOCKSTEP_TRY(write_text_file(options_.markdown, to_markdown(report_)));
    if (!options_.json.empty()) LOCKSTEP_TRY(write_text_file(options_.json, to_json(report_)));
    if (report_.complete()) journal.discard();
    return conclude(report_);
  }

 private:
  Status prepare(const std::string& scratch) {
    report_.options = options_;
    report_.machine = describe_machine();
    for (const std::size_t side : {base, head}) {
      Result<Side> made = make_side(options_.sides[side], *launcher_);
      if (!made) return made.error().within(fmt::format("--{}", side_names[side]));
      report_.sides[side] = std::move(*made);
      if (options_.profile.empty()) continue;
      report_.symbol[side] = find_symbol(report_.sides[side].line.arguments.front(), options_.profile);
    }
    if (same_in_every_way(report_.sides[base], report_.sides[head])) {
      listener_.warn("base and head are the same in every way (binary, arguments, environment); was head rebuilt?");
    }
    if (!options_.profile.empty()) LOCKSTEP_TRY(check_profiler(*launcher_));
    LOCKSTEP_ASSIGN(report_.inputs, gather_inputs(options_, report_.sides, runner_, scratch));
    report_.pairs = options_.runs.value_or(default_runs(report_.inputs.size()));
    return {};
  }

  Status measure_all(Journal& journal) {
    results_.resize(report_.inputs.size());
    for (std::size_t index = 0; index < results_.size(); ++index) results_[index].index = index;
    for (const InputResult& earlier : journal.earlier_results()) {
      if (earlier.index < results_.size()) results_[earlier.index] = earlier;
    }
    report_.resumed = std::ranges::count_if(results_, &InputResult::finished);

    const std::uint64_t runs_of_input = 2 * (report_.pairs + 1ULL);
    std::uint64_t done = 0;
    std::uint64_t total = runs_of_input * (results_.size() - report_.resumed);
    const Measurement how{options_, report_.sides, runner_, report_.pairs, [&] { listener_.progress(++done, total); }};
    for (InputResult& result : results_) {
      if (result.finished || interrupted()) continue;
      const std::uint64_t done_before = done;
      const Input& input = report_.inputs[result.index];
      LOCKSTEP_ASSIGN(const BySide<Bytes> modules, measure(how, input.file.path, result));
      LOCKSTEP_TRY(check_nothing_changed(input));
      if (result.finished) LOCKSTEP_TRY(keep_files(journal.folder(), options_, report_.sides, input, modules, result));
      LOCKSTEP_TRY(journal.append(result));
      total -= runs_of_input - (done - done_before);  // a failure spares the timed runs
    }
    return {};
  }

  // Of a side's files only the program is watched: another that the command names may be its log.
  [[nodiscard]] Status check_nothing_changed(const Input& input) const {
    for (const Side& side : report_.sides) LOCKSTEP_TRY(check_unchanged(side.files.front()));
    return check_unchanged(input.file);
  }

  void collect_results() {
    std::vector<TimedPairs> times;
    for (InputResult& result : results_) {
      if (!result.finished) continue;
      times.push_back(result.pairs);
      report_.results.push_back(std::move(result));
    }
    report_.timing = compare_times(times);
  }

  const InterruptionScope interruption_;
  const Options& options_;
  const Listener& listener_;
  std::optional<process::Launcher> launcher_{std::in_place};
  Runner runner_;
  Report report_;
  std::vector<InputResult> results_;  // one for each input, finished or not
};

}  // namespace

Result<Conclusion> run_compare(const Options& options, const Listener& listener) {
  return Comparison{options, listener}.run();
}

}  // namespace lockstep::compare
