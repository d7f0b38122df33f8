#include "recompiler/support/files.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>

#include <sys/stat.h>
#include <unistd.h>

namespace lockstep {
namespace {

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

void append_utf8(std::string& text, std::uint32_t point) {
  const int extra = point < 0x80 ? 0 : point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
  constexpr std::array<std::uint32_t, 4> lead{0x00, 0xc0, 0xe0, 0xf0};
  text += static_cast<char>(lead[extra] | point >> (6 * extra));
  for (int i = extra - 1; i >= 0; --i) text += static_cast<char>(0x80 | (point >> (6 * i) & 0x3f));
}

Result<std::string> from_utf16(std::span<const std::uint8_t> bytes, bool big_endian) {
  if (bytes.size() % 2 != 0) return bad_input("not text: it ends in the middle of a UTF-16 character");
  const auto unit = [&](std::size_t i) -> std::uint32_t {
    return big_endian ? bytes[i] << 8 | bytes[i + 1] : bytes[i + 1] << 8 | bytes[i];
  };
  std::string text;
  for (std::size_t i = 0; i < bytes.size(); i += 2) {
    std::uint32_t point = unit(i);
    if ((point & 0xfc00) == 0xd800 && i + 2 < bytes.size()) {
      i += 2;
      point = 0x10000 + ((point & 0x3ff) << 10 | (unit(i) & 0x3ff));
    }
    append_utf8(text, point);
  }
  return text;
}

Result<std::string> to_utf8(std::span<const std::uint8_t> bytes) {
  if (bytes.size() >= 2) {
    if ((bytes[0] == 0xff && bytes[1] == 0xfe) || (bytes[0] != 0 && bytes[1] == 0)) return from_utf16(bytes, false);
    if ((bytes[0] == 0xfe && bytes[1] == 0xff) || (bytes[0] == 0 && bytes[1] != 0)) return from_utf16(bytes, true);
  }
  return std::string(bytes.begin(), bytes.end());
}

bool write_whole(const std::string& path, std::span<const std::uint8_t> bytes) {
  File file{std::fopen(path.c_str(), "wb")};
  if (!file) return false;
  if (!bytes.empty() && std::fwrite(bytes.data(), 1, bytes.size(), file.get()) != bytes.size()) return false;
  return std::fclose(file.release()) == 0;
}

}  // namespace

Result<Bytes> read_file(const std::string& path, std::uint64_t max_bytes) {
  const auto unreadable = [&] { return bad_input("{}: cannot read it: {}", path, std::strerror(errno)); };
  const auto too_large = [&] { return bad_input("{}: larger than the limit of {} bytes", path, max_bytes); };
  const File file{std::fopen(path.c_str(), "rb")};
  if (!file) return unreadable();

  Bytes bytes;
  if (struct stat status{}; fstat(fileno(file.get()), &status) == 0 && S_ISREG(status.st_mode)) {
    if (static_cast<std::uint64_t>(status.st_size) > max_bytes) return too_large();
    bytes.reserve(status.st_size);
  }
  std::array<std::uint8_t, 1 << 16> chunk;
  while (const std::size_t count = std::fread(chunk.data(), 1, chunk.size(), file.get())) {
    if (bytes.size() + count > max_bytes) return too_large();
    bytes.insert(bytes.end(), chunk.begin(), chunk.begin() + count);
  }
  if (std::ferror(file.get()) != 0) return unreadable();
  return bytes;
}

Result<std::string> decode_text(std::span<const std::uint8_t> bytes) {
  LOCKSTEP_ASSIGN(const std::string raw, to_utf8(bytes));
  if (raw.find('\0') != std::string::npos) return bad_input("not text: it holds zero bytes");
  std::string text;
  text.reserve(raw.size());
  for (std::size_t i = raw.starts_with("\xef\xbb\xbf") ? 3 : 0; i < raw.size(); ++i) {
    if (raw[i] != '\r') {
      text += raw[i];
    } else if (i + 1 == raw.size() || raw[i + 1] != '\n') {
      text += '\n';
    }
  }
  return text;
}

Result<std::string> read_text_file(const std::string& path) {
  LOCKSTEP_ASSIGN(const Bytes bytes, read_file(path));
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
