// Counts the verdicts of `equiv` on modules against their changed forms and their mutants. ci/eval-equiv runs it.

#include <cstdio>
#include <filesystem>
#include <map>
#include <span>
#include <string>

#include <fmt/format.h>

#include "lab/equiv/canonical.hpp"
#include "lab/equiv/equiv.hpp"
#include "lab/equiv/tests/mutants.hpp"
#include "lab/inputs.hpp"
#include "lab/spirv_file.hpp"
#include "recompiler/spirv/tools.hpp"
#include "recompiler/support/files.hpp"
#include "recompiler/support/text.hpp"

namespace lockstep::equiv {
namespace {

namespace fs = std::filesystem;

struct Settings {
  fs::path originals;
  fs::path changed;
  fs::path out;
  std::size_t mutants = 0;
  std::size_t stride = 1;
  std::uint64_t seed = 1;
};

Result<std::uint64_t> parse_number(std::string_view text) {
  if (const auto number = number_from<std::uint64_t>(text)) return *number;
  return bad_input("'{}' is not a number", text);
}

Result<Settings> parse_settings(std::span<char*> arguments) {
  if (arguments.size() != 7) return bad_input("usage: {} ORIGINALS CHANGED OUT MUTANTS STRIDE SEED", arguments[0]);
  Settings settings{arguments[1], arguments[2], arguments[3]};
  LOCKSTEP_ASSIGN(settings.mutants, parse_number(arguments[4]));
  LOCKSTEP_ASSIGN(settings.stride, parse_number(arguments[5]));
  LOCKSTEP_ASSIGN(settings.seed, parse_number(arguments[6]));
  if (settings.stride == 0) return bad_input("the stride must be at least 1");
  return settings;
}

bool is_of_a_stage_that_runs(const spirv::Module& module) {
  for (const spirv::Instruction instruction : module) {
    if (instruction.opcode != spv::Op::OpEntryPoint) continue;
    const auto stage = static_cast<spv::ExecutionModel>(instruction.operands[0]);
    return stage == spv::ExecutionModel::Vertex || stage == spv::ExecutionModel::Fragment ||
           stage == spv::ExecutionModel::GLCompute;
  }
  return false;
}

class Tally {
 public:
  void add(Verdict verdict) {
    ++counts_[verdict];
    ++total_;
  }
  [[nodiscard]] std::size_t total() const { return total_; }
  [[nodiscard]] bool has(Verdict verdict) const { return counts_.contains(verdict); }

  void print(std::string_view subject) const {
    fmt::print("{} {}", total_, subject);
    for (const auto& [verdict, count] : counts_) {
      const double percent = 100.0 * static_cast<double>(count) / static_cast<double>(total_);
      fmt::print(", {} {} ({:.1f}%)", count, name_of(verdict), percent);
    }
    fmt::print("\n");
  }

 private:
  std::map<Verdict, std::size_t> counts_;
  std::size_t total_ = 0;
};

class Evaluation {
 public:
  explicit Evaluation(Settings settings) : settings_(std::move(settings)) { options_.seed = settings_.seed; }

  // Gives the exit status.
  Result<int> run() {
    LOCKSTEP_ASSIGN(const std::vector<std::string> paths, lab::expand_paths({settings_.changed.string()}, {".spv"}));
    for (const std::string& path : paths) LOCKSTEP_TRY(judge(fs::path(path).lexically_relative(settings_.changed)));
    fmt::print("{} modules, {} of other stages, {} that the passes leave the same\n", paths.size(), other_stages_,
               unchanged_);
    changed_forms_.print("changed forms");
    mutants_.print("mutants");
    if (changed_forms_.has(Verdict::Different) || has_invalid_mutant_) return 1;
    return changed_forms_.total() == 0 ? 3 : 0;
  }

 private:
  Status judge(const fs::path& name) {
    const std::string original_path = (settings_.originals / name).string();
    const std::string changed_path = (settings_.changed / name).string();
    LOCKSTEP_ASSIGN(const spirv::Module original, lab::load_spirv_file(original_path));
    LOCKSTEP_ASSIGN(const spirv::Module changed, lab::load_spirv_file(changed_path));
    if (!is_of_a_stage_that_runs(original)) {
      ++other_stages_;
    } else if (same_canonical_form(original, changed)) {
      ++unchanged_;
    } else if (const std::size_t index = kept_++; index % settings_.stride == 0) {
      const Report report = compare_modules(original.serialize(), changed.serialize(), options_);
      changed_forms_.add(report.verdict);
      if (report.verdict != Verdict::Equivalent) list("changed form", report, original_path, changed_path);
      return judge_mutants(name, original, index);
    }
    return {};
  }

  Status judge_mutants(const fs::path& name, const spirv::Module& original, std::size_t index) {
    const Words words = original.serialize();
    std::size_t number = 0;
    for (const Mutant& mutant : make_mutants(original, settings_.seed << 32 | index, settings_.mutants)) {
      const fs::path path = (settings_.out / name).replace_extension(fmt::format("{}.spv", number++));
      if (const Status valid = spirv::validate(mutant.words); !valid && spirv::validate(words)) {
        has_invalid_mutant_ = true;
        fmt::print("invalid mutant of {} ({}): {}\n", name.string(), mutant.description, valid.error().message);
        continue;
      }
      const Report report = compare_modules(words, mutant.words, options_);
      mutants_.add(report.verdict);
      if (report.verdict == Verdict::Different) continue;
      LOCKSTEP_TRY(lab::make_folder(path.parent_path().string()));
      LOCKSTEP_TRY(write_file(path.string(), to_bytes(mutant.words)));
      list("mutant (" + mutant.description + ")", report, (settings_.originals / name).string(), path.string());
    }
    return {};
  }

  static void list(std::string_view subject, const Report& report, std::string_view a, std::string_view b) {
    fmt::print("{} {}: {}\n  lockstep equiv {} {}\n", name_of(report.verdict), subject, report.summary,
               lab::shell_quoted(a), lab::shell_quoted(b));
    (void)std::fflush(stdout);
  }

  Settings settings_;
  Options options_;
  std::size_t other_stages_ = 0;
  std::size_t unchanged_ = 0;
  std::size_t kept_ = 0;
  Tally changed_forms_;
  Tally mutants_;
  bool has_invalid_mutant_ = false;
};

Result<int> evaluate(std::span<char*> arguments) {
  LOCKSTEP_ASSIGN(Settings settings, parse_settings(arguments));
  return Evaluation(std::move(settings)).run();
}

}  // namespace
}  // namespace lockstep::equiv

int main(int argc, char** argv) {
  const auto status = lockstep::equiv::evaluate({argv, static_cast<std::size_t>(argc)});
  if (!status) fmt::print(stderr, "error: {}\n", status.error().message);
  return status ? *status : 2;
}
