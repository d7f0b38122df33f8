// A journal is text: the line of its format, a line for each part of the fingerprint, and a line for each result.
#include "lab/compare/journal.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/file.h>
#include <unistd.h>

#include "lab/inputs.hpp"
#include "lab/provenance.hpp"
#include "recompiler/support/files.hpp"

namespace lockstep::compare {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view format_line = "lockstep compare journal, format 1";
constexpr std::string_view ignore_all = "# Private: derived from your inputs. Do not commit or upload it.\n*\n";

std::string journal_path(const std::string& folder) { return folder + "/journal"; }

std::string line_of(const Fingerprint::value_type& part) {
  return fmt::format("{}: {}", part.first, lab::sha256_hex(Bytes(part.second.begin(), part.second.end())));
}

// Nothing for a last line without its end, which a killed writer may leave.
std::optional<std::string_view> take_ended_line(std::string_view& text) {
  const std::size_t end = text.find('\n');
  if (end == std::string_view::npos) return std::nullopt;
  const std::string_view line = text.substr(0, end);
  text.remove_prefix(end + 1);
  return line;
}

std::vector<std::string> unfinished_latest_first(const std::string& out) {
  std::vector<std::pair<fs::file_time_type, std::string>> found;
  std::error_code error;
  for (fs::directory_iterator entry{out, error}, end; !error && entry != end; entry.increment(error)) {
    std::error_code missing;
    const fs::file_time_type written = fs::last_write_time(journal_path(entry->path()), missing);
    if (!missing && entry->path().filename().string().starts_with("run-")) found.emplace_back(written, entry->path());
  }
  std::ranges::sort(found, std::greater{});
  std::vector<std::string> folders;
  folders.reserve(found.size());
  for (auto& [written, folder] : found) folders.push_back(std::move(folder));
  return folders;
}

Result<std::string> make_run_folder(const std::string& out) {
  for (;;) {
    LOCKSTEP_TRY(lab::make_folder(out));
    std::string folder = (fs::path(out) / "run-XXXXXX").string();
    if (mkdtemp(folder.data()) != nullptr) return folder;
    const int cause = errno;
    // A comparison that has just ended may have removed the empty folder.
    if (std::error_code ignored; cause == ENOENT && !fs::exists(out, ignored)) continue;
    return environment_error("{}: cannot make a folder in it: {}", out, std::strerror(cause));
  }
}

}  // namespace

Result<Journal> Journal::open_locked(const std::string& folder) {
  const std::string path = journal_path(folder);
  process::FileDescriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
  if (file.number() < 0) return environment_error("{}: cannot write it: {}", path, std::strerror(errno));
  if (flock(file.number(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    return bad_input("{}: that comparison is still running", folder);
  }
  return Journal{folder, std::move(file)};
}

Result<Journal> Journal::start(const std::string& out, const Fingerprint& fingerprint) {
  const Result<std::string> folder = make_run_folder(out);
  if (!folder) return environment_error("{}; choose another with --out", folder.error().message);
  LOCKSTEP_TRY(write_text_file(*folder + "/.gitignore", ignore_all));
  LOCKSTEP_ASSIGN(Journal journal, open_locked(*folder));
  std::string header = fmt::format("{}\n", format_line);
  for (const auto& part : fingerprint) header += line_of(part) + '\n';
  LOCKSTEP_TRY(journal.write_text(header));
  return journal;
}

Result<Journal> Journal::resume(const std::string& out, const Fingerprint& fingerprint) {
  std::optional<Error> refusal;
  for (const std::string& folder : unfinished_latest_first(out)) {
    Result<Journal> journal = open_locked(folder);
    const Status usable = journal ? journal->read(fingerprint) : journal.error();
    if (usable) return journal;
    if (!refusal) refusal = usable.error();
  }
  const std::string why = refusal ? refusal->message : out + " holds no unfinished comparison";
  return bad_input("cannot resume: {}; run without --resume to start afresh", why);
}

Status Journal::read(const Fingerprint& fingerprint) {
  const std::string path = journal_path(folder_);
  LOCKSTEP_ASSIGN(const Bytes bytes, read_file(path));
  std::string_view rest{reinterpret_cast<const char*>(bytes.data()), bytes.size()};
  if (take_ended_line(rest) != format_line) return bad_input("{}: not a journal in the format of this version", path);
  std::vector<std::string> changed;
  for (const auto& part : fingerprint) {
    if (take_ended_line(rest) != line_of(part)) changed.push_back(part.first);
  }
  if (!changed.empty()) return bad_input("{}: {} changed since then", path, fmt::join(changed, " and "));

  while (const std::optional<std::string_view> line = take_ended_line(rest)) {
    std::optional<InputResult> result = decode_result(*line);
    if (!result) return bad_input("{}: line {} is damaged", path, fingerprint.size() + earlier_.size() + 2);
    earlier_.push_back(std::move(*result));
  }
  if (!rest.empty() && ftruncate(file_.number(), static_cast<off_t>(bytes.size() - rest.size())) != 0) {
    return environment_error("{}: cannot write it: {}", path, std::strerror(errno));
  }
  return {};
}

Status Journal::append(const InputResult& result) { return write_text(encode(result) + '\n'); }

Status Journal::write_text(std::string_view text) {
  while (!text.empty()) {
    const ssize_t count = write(file_.number(), text.data(), text.size());
    if (count < 0) return environment_error("{}: cannot write it: {}", journal_path(folder_), std::strerror(errno));
    text.remove_prefix(count);
  }
  return {};
}

void Journal::discard() {
  std::error_code ignored;
  fs::remove(journal_path(folder_), ignored);
  if (std::distance(fs::directory_iterator(folder_, ignored), {}) > 1) return;
  fs::remove(folder_ + "/.gitignore", ignored);
  rmdir(folder_.c_str());
  rmdir(fs::path(folder_).parent_path().c_str());
}

}  // namespace lockstep::compare
