#include "lab/equiv/equiv_job.hpp"

#include "lab/inputs.hpp"
#include "lab/provenance.hpp"
#include "lab/spirv_file.hpp"
#include "recompiler/support/files.hpp"

namespace lockstep::equiv {
namespace {

Result<Words> read_module(const std::string& path) {
  LOCKSTEP_ASSIGN(const spirv::Module module, lab::load_spirv_file(path));
  return module.serialize();
}

// The file is named after its contents, so it never replaces another finding.
Result<std::string> store_input(const std::string& folder, const std::string& text) {
  const std::string path =
      fmt::format("{}/equiv-{:.12}.input", folder, lab::sha256_hex(Bytes(text.begin(), text.end())));
  LOCKSTEP_TRY(lab::make_folder(folder));
  LOCKSTEP_TRY(write_text_file(path, text));
  return path;
}

std::string replay_command(const Job& job, const std::string& input) {
  const std::string floats = to_string(job.options.floats);
  return fmt::format("{} equiv {} {} --replay {}{}", lab::shell_quoted(job.program), lab::shell_quoted(job.a),
                     lab::shell_quoted(job.b), lab::shell_quoted(input), floats == "exact" ? "" : " --float " + floats);
}

}  // namespace

Result<JobResult> run_job(const Job& job) {
  if (!std::has_single_bit(job.options.subgroup_size)) {
    return bad_input("--subgroup is {}; it must be 4, 8, 16, 32 or 64", job.options.subgroup_size);
  }
  LOCKSTEP_ASSIGN(const Words a, read_module(job.a));
  LOCKSTEP_ASSIGN(const Words b, read_module(job.b));
  JobResult result;
  if (!job.replay.empty()) {
    LOCKSTEP_ASSIGN(const std::string text, read_text_file(job.replay));
    Result<Report> report = replay_input(a, b, text, job.options);
    if (!report) return report.error().within(job.replay);
    result.report = std::move(*report);
    return result;
  }
  result.report = compare_modules(a, b, job.options);
  if (const std::optional<std::string>& text = result.report.input_file) {
    if (const Result<std::string> path = store_input(job.out, *text)) {
      result.replay = replay_command(job, *path);
    } else {
      result.warnings.push_back("the input is not stored (--out names another folder): " + path.error().message);
    }
  }
  return result;
}

}  // namespace lockstep::equiv
