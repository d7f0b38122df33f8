#include "lab/inputs.hpp"

#include <algorithm>
#include <filesystem>

#include "recompiler/support/text.hpp"

namespace lockstep::lab {
namespace {

namespace fs = std::filesystem;

bool has_ending(const fs::path& path, const std::vector<std::string_view>& endings) {
  const std::string extension = lower_case(path.extension().string());
  return endings.empty() || std::ranges::find(endings, extension) != endings.end();
}

Result<std::vector<std::string>> files_below(const std::string& folder, const std::vector<std::string_view>& endings) {
  std::vector<std::string> files;
  std::error_code error;
  for (fs::recursive_directory_iterator entry{folder, error}, end; !error && entry != end; entry.increment(error)) {
    if (entry->path().filename().string().starts_with("._"))
      continue;  // what macOS puts beside each file of an archive
    // A dangling link is kept, so that reading it reports the loss.
    if (std::error_code ignored; !entry->is_directory(ignored) && has_ending(entry->path(), endings)) {
      files.push_back(entry->path().string());
    }
  }
  if (error) return bad_input("{}: cannot list it: {}", folder, error.message());
  if (files.empty()) {
    std::string wanted;
    for (const std::string_view ending : endings) wanted += fmt::format("{}{} ", wanted.empty() ? "" : "or ", ending);
    return bad_input("{}: the folder holds no {}file", folder, wanted);
  }
  std::ranges::sort(files);
  return files;
}

}  // namespace

Result<std::vector<std::string>> expand_paths(const std::vector<std::string>& paths,
                                              const std::vector<std::string_view>& endings) {
  std::vector<std::string> files;
  for (const std::string& path : paths) {
    std::error_code error;
    const fs::file_status status = fs::status(path, error);
    if (error) return bad_input("{}: cannot read it: {}", path, error.message());
    if (!fs::is_directory(status)) {
      files.push_back(path);
      continue;
    }
    LOCKSTEP_ASSIGN(const auto below, files_below(path, endings));
    files.insert(files.end(), below.begin(), below.end());
  }
  return files;
}

Result<std::string> corpus_folder() {
  std::error_code error;
  const fs::path folder =
      fs::read_symlink("/proc/self/exe", error).parent_path().parent_path() / "share/lockstep/cases";
  const fs::path real = fs::canonical(folder, error);
  if (error)
    return environment_error("the built-in corpus is missing from {}; build or install again", folder.string());
  return real.string();
}

Status make_folder(const std::string& path) {
  std::error_code error;
  fs::create_directories(path, error);
  if (error) return environment_error("{}: cannot make the folder: {}", path, error.message());
  return {};
}

}  // namespace lockstep::lab
