#include "lab/compare/kept_files.hpp"

#include <filesystem>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "lab/inputs.hpp"
#include "lab/public_text.hpp"
#include "recompiler/support/files.hpp"

namespace lockstep::compare {
namespace {

bool needs_looking_into(Verdict verdict, Requirement require) {
  return verdict == Verdict::Different || verdict == Verdict::Undecided || verdict == Verdict::Lost ||
         (verdict == Verdict::Equivalent && require == Requirement::Identical);
}

std::string equiv_command(const Options& options, const std::string& kept, const Judgement& judgement) {
  std::vector<std::string> words{options.program, "equiv", kept + "/base.spv", kept + "/head.spv"};
  const auto add = [&](const char* flag, const std::string& value) { words.insert(words.end(), {flag, value}); };
  const equiv::Options usual;
  const std::string floats = equiv::to_string(options.equiv.floats);
  if (floats != equiv::to_string(usual.floats)) add("--float", floats);
  if (!judgement.equiv_input.empty()) {
    add("--replay", kept + "/equiv-input.txt");
  } else {
    if (options.equiv.seed != usual.seed) add("--seed", std::to_string(options.equiv.seed));
    if (options.equiv.effort != usual.effort) add("--effort", std::to_string(options.equiv.effort));
  }
  return process::to_string(process::CommandLine{.arguments = words});
}

}  // namespace

std::string private_details(const InputResult& result) {
  std::string text;
  const auto add = [&](const std::string& part) { text += part + (part.empty() || part.ends_with('\n') ? "" : "\n"); };
  for (const std::size_t side : {base, head}) {
    const std::string& message = result.sides[side].message;
    if (!message.empty()) add(fmt::format("{} printed:\n{}", side_names[side], message));
  }
  add(result.judgement.detail);
  return lab::without_home(text);
}

Status keep_files(const std::string& folder, const Options& options, const BySide<Side>& sides, const Input& input,
                  const BySide<Bytes>& modules, InputResult& result) {
  Judgement& judgement = result.judgement;
  if (!needs_looking_into(judgement.verdict, options.require)) return {};
  // The number keeps equal names apart, so the name may be cut to fit.
  const std::string file_name = std::filesystem::path(input.name).filename().string();
  result.kept = fmt::format("{}/{}-{}", folder, result.index + 1, lab::printable(file_name.substr(0, 50)));
  LOCKSTEP_TRY(lab::make_folder(result.kept));

  std::string input_path = input.file.path;
  if (input.is_generated) {
    input_path = result.kept + '/' + file_name;
    LOCKSTEP_ASSIGN(const Bytes bytes, read_file(input.file.path));
    LOCKSTEP_TRY(write_file(input_path, bytes));
  }
  for (const std::size_t side : {base, head}) {
    const SideResult& own = result.sides[side];
    if (!modules[side].empty())
      LOCKSTEP_TRY(write_file(fmt::format("{}/{}.spv", result.kept, side_names[side]), modules[side]));
    if (!own.failure.empty() || own.non_deterministic())
      result.repeat.push_back(command_to_repeat(sides[side], input_path));
  }
  if (judgement.validity[head] != Validity::NotChecked || result.repeat.empty()) {
    const bool is_broken = judgement.validity[head] >= Validity::Invalid;
    result.repeat.push_back(is_broken ? "spirv-val " + process::shell_quoted(result.kept + "/head.spv")
                                      : equiv_command(options, result.kept, judgement));
  }
  if (!judgement.equiv_input.empty()) {
    LOCKSTEP_TRY(write_text_file(result.kept + "/equiv-input.txt", std::exchange(judgement.equiv_input, {})));
  }
  return write_text_file(
      result.kept + "/details.txt",
      fmt::format("{}{}: {}: {}\n{}\n{}",
                  input.is_generated ? "" : "PRIVATE: derived from your input. Do not upload it.\n",
                  lab::without_home(input.name), name(judgement.verdict), judgement.reason,
                  lab::without_home(fmt::format("{}", fmt::join(result.repeat, "\n"))), private_details(result)));
}

}  // namespace lockstep::compare
