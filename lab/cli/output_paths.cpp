#include "lab/cli/output_paths.hpp"

#include <algorithm>
#include <filesystem>

namespace lockstep::cli {
namespace {

namespace fs = std::filesystem;

fs::path resolved(const fs::path& path) {
  std::error_code ignored;
  return fs::weakly_canonical(fs::absolute(path, ignored), ignored);
}

// A command makes its output folder, and the folders above that.
bool will_be_made(const fs::path& folder, const std::vector<Argument>& arguments) {
  const std::string wanted = (resolved(folder) / "").string();
  return std::ranges::any_of(arguments, [&](const Argument& each) {
    return each.writes == Argument::Writes::Folder && !each.path->empty() &&
           (resolved(*each.path) / "").string().starts_with(wanted);
  });
}

Status check_file(const std::string& path, const std::vector<Argument>& arguments) {
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) return bad_input("{}: cannot write it: it is a folder", path);
  const fs::path folder = fs::path{path}.parent_path();
  if (folder.empty() || fs::is_directory(folder, ignored) || will_be_made(folder, arguments)) return {};
  return bad_input("{}: cannot write it: there is no folder {}", path, folder.string());
}

Status check_folder(const std::string& path) {
  std::error_code ignored;
  if (!fs::exists(path, ignored) || fs::is_directory(path, ignored)) return {};
  return bad_input("{}: cannot make the folder: a file has that name", path);
}

Status check_alone(const std::string& path, const Argument& other, const std::string& word) {
  std::error_code ignored;
  const bool exists = fs::exists(path, ignored);
  if (exists && !fs::is_regular_file(path, ignored)) return {};  // such as /dev/stdout
  if (other.writes == Argument::Writes::File) {
    return resolved(path) == resolved(word) ? bad_input("{}: {} writes it too", path, other.names) : Status{};
  }
  if (exists && fs::equivalent(path, word, ignored)) return bad_input("{}: the output would overwrite the input", path);
  return {};
}

}  // namespace

Status check_output_paths(const std::vector<Argument>& arguments, const std::vector<std::vector<std::string>>& words) {
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const Argument& output = arguments[i];
    if (output.writes == Argument::Writes::Nothing || words[i].empty()) continue;
    if (output.writes == Argument::Writes::Folder) {
      LOCKSTEP_TRY(check_folder(*output.path));
      continue;
    }
    LOCKSTEP_TRY(check_file(*output.path, arguments));
    for (std::size_t other = 0; other < arguments.size(); ++other) {
      const bool names_files = !arguments[other].names.starts_with('-') || arguments[other].placeholder == "FILE";
      if (other == i || !names_files) continue;
      for (const std::string& word : words[other]) LOCKSTEP_TRY(check_alone(*output.path, arguments[other], word));
    }
  }
  return {};
}

}  // namespace lockstep::cli
