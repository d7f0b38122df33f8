#include "lab/compare/input_set.hpp"

#include <algorithm>
#include <filesystem>
#include <set>

#include "lab/generate_job.hpp"
#include "lab/inputs.hpp"
#include "oracles/subjects/replay_tool.hpp"
#include "recompiler/support/text.hpp"

namespace lockstep::compare {
namespace {

namespace fs = std::filesystem;

bool has_replay_tool(const BySide<Side>& sides) { return std::ranges::any_of(sides, &Side::is_replay_tool); }

// The folders are resolved and the last name is kept, since a tool may go by a link's ending.
std::string located(const std::string& path) {
  std::error_code error;
  const fs::path absolute = fs::absolute(path, error);
  const fs::path folder = fs::weakly_canonical(absolute.parent_path(), error);
  return error ? absolute : folder / absolute.filename();
}

std::vector<std::string> wanted_endings(const Options& options, const BySide<Side>& sides) {
  if (options.endings.empty() && has_replay_tool(sides)) return {std::string(replay_tool::input_ending)};
  std::vector<std::string> endings = options.endings;
  for (std::string& ending : endings) {
    if (!ending.starts_with('.')) ending.insert(0, 1, '.');
    ending = lower_case(ending);
  }
  return endings;
}

Result<std::vector<Input>> supplied_inputs(const Options& options, const BySide<Side>& sides) {
  const std::vector<std::string> endings = wanted_endings(options, sides);
  LOCKSTEP_ASSIGN(const auto names, lab::expand_paths(options.paths, {endings.begin(), endings.end()}));
  // What an earlier comparison left in a folder of inputs is no input, unless the user points at it.
  const std::string run_folders = located(options.out + "/run-");
  const bool wants_kept = std::ranges::any_of(
      options.paths, [&](const std::string& path) { return located(path).starts_with(run_folders); });
  std::set<std::string> seen;
  for (const std::string& report : {options.markdown, options.json}) {
    if (report.empty()) continue;
    seen.insert(located(report));
    for (const std::string& path : options.paths) {
      if (located(path) == located(report)) return bad_input("{}: a report would overwrite this input", path);
    }
  }

  std::vector<Input> inputs;
  for (const std::string& name : names) {
    const std::string path = located(name);
    if ((path.starts_with(run_folders) && !wants_kept) || !seen.insert(path).second) continue;
    LOCKSTEP_ASSIGN(HashedFile file, hash_file(path));
    inputs.push_back({name, std::move(file)});
  }
  return inputs;
}

Result<std::vector<std::string>> generate(const std::string& kind, std::uint64_t count, const Options& options,
                                          const std::string& scratch) {
  const std::string folder = scratch + '/' + kind;
  LOCKSTEP_TRY(lab::run_generate({.kind = kind, .folder = folder, .count = count, .seed = options.equiv.seed}));
  return lab::expand_paths({folder}, {});
}

Result<std::string> readable_kind(const Options& options, const BySide<Side>& sides, Runner& runner,
                                  const std::string& scratch) {
  if (!options.kind.empty()) return options.kind;
  if (has_replay_tool(sides)) return std::string("request");
  std::vector<std::string> kinds = lab::generated_kinds();
  // Modules first: a command that takes any file, as cp does, makes a module only of a module.
  std::ranges::partition(kinds, [](const std::string& kind) { return kind == "module"; });
  for (const std::string& kind : kinds) {
    LOCKSTEP_ASSIGN(const auto samples, generate(kind, std::min<std::uint64_t>(options.cases, 3), options, scratch));
    for (const std::string& sample : samples) {
      for (const Side& side : sides) {
        LOCKSTEP_ASSIGN(const Run run, runner.run(side, sample));
        if (run.failure.empty()) return kind;
      }
    }
  }
  return bad_input("--cases: neither command compiled any kind of generated input; choose one with --kind to see why");
}

}  // namespace

Result<std::vector<Input>> gather_inputs(const Options& options, const BySide<Side>& sides, Runner& runner,
                                         const std::string& scratch) {
  if (options.cases == 0 && !options.kind.empty()) return bad_input("--kind needs --cases");
  LOCKSTEP_ASSIGN(std::vector<Input> inputs, supplied_inputs(options, sides));
  if (options.cases != 0) {
    LOCKSTEP_ASSIGN(const std::string kind, readable_kind(options, sides, runner, scratch));
    LOCKSTEP_ASSIGN(const auto paths, generate(kind, options.cases, options, scratch));
    for (const std::string& path : paths) {
      LOCKSTEP_ASSIGN(HashedFile file, hash_file(path));
      inputs.push_back({fs::path(path).filename().string(), std::move(file), true});
    }
  }
  if (inputs.empty()) return bad_input("there are no inputs: give files or folders, or --cases N");
  return inputs;
}

}  // namespace lockstep::compare
