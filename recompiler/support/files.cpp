#include "recompiler/support/files.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <memory>

#include <sys/stat.h>
#include <unistd.h>

#include "recompiler/support/input_file.hpp"

namespace lockstep {
namespace {

// Enough for the 4 million instructions that code may have.
constexpr std::uint64_t largest_plain_text_bytes = 256ULL << 20;

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

Result<std::string> from_utf16(std::span<const std::uint8_t> bytes, bool big_endian) {
  if (bytes.size() % 2 != 0) return bad_input("not text: it ends in the middle of a UTF-16 character");
  const std::size_t high = big_endian ? 0 : 1;
  std::u16string units(bytes.size() / 2, 0);
  for (std::size_t i = 0; i < units.size(); ++i) units[i] = bytes[2 * i + high] << 8 | bytes[2 * i + 1 - high];
  try {
    return std::filesystem::path{units}.string();  // the standard library's one converter that is not deprecated
  } catch (const std::system_error&) {
    return bad_input("not text: it holds a broken UTF-16 character");
  }
}

Result<std::string> to_utf8(std::span<const std::uint8_t> bytes) {
  if (bytes.size() >= 2) {
    if ((bytes[0] == 0xff && bytes[1] == 0xfe) || (bytes[0] != 0 && bytes[1] == 0)) return from_utf16(bytes, false);
    if ((bytes[0] == 0xfe && bytes[1] == 0xff) || (bytes[0] == 0 && bytes[1] != 0)) return from_utf16(bytes, true);
  }
  return std::string(bytes.begin(), bytes.end());
}

struct Spelling {
  std::string_view saved;
  std::string_view plain;
};

// What web pages and joined files leave behind, and nobody can see: no-break and zero-width spaces, byte-order marks.
constexpr Spelling invisibles[] = {
    {"\xc2\xa0", " "}, {"\xe2\x80\xaf", " "}, {"\xe2\x80\x8b", ""}, {"\xef\xbb\xbf", ""}};

// Between double quotes stands a name or a path, which must keep every character.
std::string in_plain_spelling(std::string_view saved) {
  std::string text;
  text.reserve(saved.size());
  for (bool is_quoted = false; !saved.empty();) {
    const char letter = saved[0];
    Spelling next{saved.substr(0, 1), saved.substr(0, 1)};
    if (letter == '\r' || letter == '\n') {
      next = {saved.substr(0, saved.starts_with("\r\n") ? 2 : 1), "\n"};
      is_quoted = false;
    } else if (letter == '"') {
      is_quoted = !is_quoted;
    } else if (saved.starts_with("\\\"") || saved.starts_with("\\\\")) {
      next = {saved.substr(0, 2), saved.substr(0, 2)};
    } else if (!is_quoted && static_cast<unsigned char>(letter) > '~') {
      for (const Spelling& each : invisibles) {
        if (saved.starts_with(each.saved)) next = each;
      }
    }
    for (const char plain : next.plain) text += plain;
    saved.remove_prefix(next.saved.size());
  }
  return text;
}

bool write_whole(const std::string& path, std::span<const std::uint8_t> bytes) {
  File file{std::fopen(path.c_str(), "wb")};
  if (!file) return false;
  if (!bytes.empty() && std::fwrite(bytes.data(), 1, bytes.size(), file.get()) != bytes.size()) return false;
  return std::fclose(file.release()) == 0;
}

}  // namespace

Result<Bytes> read_file(const std::string& path, std::uint64_t max_bytes) {
  LOCKSTEP_ASSIGN(InputFile file, InputFile::open(path));
  return std::move(file).read(max_bytes);
}

Result<std::string> decode_text(std::span<const std::uint8_t> bytes) {
  LOCKSTEP_ASSIGN(const std::string saved, to_utf8(bytes));
  if (const std::size_t zero = saved.find('\0'); zero != std::string::npos) {
    return bad_input("line {}: not text in UTF-8 or UTF-16: it holds a zero byte",
                     1 + std::ranges::count(std::string_view{saved}.substr(0, zero), '\n'));
  }
  return in_plain_spelling(saved);
}

Result<std::string> read_text_file(const std::string& path) {
  LOCKSTEP_ASSIGN(InputFile file, InputFile::open(path));
  LOCKSTEP_ASSIGN(const Bytes bytes, std::move(file).read_as_text(largest_plain_text_bytes));
  auto text = decode_text(bytes);
  if (!text) return text.error().within(path);
  return text;
}

Status write_file(const std::string& path, std::span<const std::uint8_t> bytes) {
  // Renaming over a device, a pipe or a link would replace the thing itself.
  struct stat status{};
  const bool in_place = lstat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode);
  const std::string written = in_place ? path : fmt::format("{}.{}.part", path, getpid());
  if (write_whole(written, bytes) && (in_place || std::rename(written.c_str(), path.c_str()) == 0)) return {};

  const int cause = errno;
  if (!in_place) std::remove(written.c_str());
  return environment_error("{}: cannot write it: {}", path, std::strerror(cause));
}

Status write_text_file(const std::string& path, std::string_view text) {
  return write_file(path, {reinterpret_cast<const std::uint8_t*>(text.data()), text.size()});
}

}  // namespace lockstep
