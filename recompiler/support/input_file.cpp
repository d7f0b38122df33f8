#include "recompiler/support/input_file.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <filesystem>

#include <sys/stat.h>
#include <unistd.h>

#include "recompiler/support/text.hpp"

namespace lockstep {
namespace {

constexpr std::size_t chunk_bytes = 1 << 16;

Error unreadable(const std::string& path) { return bad_input("{}: cannot read it: {}", path, std::strerror(errno)); }

}  // namespace

Result<InputFile> InputFile::open(const std::string& path) {
  InputFile input;
  input.path_ = path;
  input.file_.reset(std::fopen(path.c_str(), "rb"));
  struct stat status{};
  if (!input.file_ || fstat(fileno(input.file_.get()), &status) != 0) return unreadable(path);
  if (S_ISDIR(status.st_mode)) return bad_input("{}: it is a folder, and a file is needed here", path);
  if (S_ISREG(status.st_mode)) input.stated_size_ = status.st_size;
  LOCKSTEP_ASSIGN(const std::size_t count, input.read_chunk());
  if (S_ISFIFO(status.st_mode) && count == 0) {
    return bad_input("{}: the pipe is empty, or was read already; save its contents to a file", path);
  }
  const bool is_device = S_ISCHR(status.st_mode) || S_ISBLK(status.st_mode);
  if (is_device && count == chunk_bytes && isatty(fileno(input.file_.get())) == 0) {
    return bad_input("{}: it is a device, and a file is needed here", path);
  }
  return input;
}

std::string InputFile::ending() const { return lower_case(std::filesystem::path{path_}.extension().string()); }

bool InputFile::starts_with(std::string_view signature) const {
  return std::string_view{reinterpret_cast<const char*>(bytes_.data()), bytes_.size()}.starts_with(signature);
}

Result<Bytes> InputFile::read(std::uint64_t max_bytes) && {
  LOCKSTEP_TRY(check_size(max_bytes));
  bytes_.reserve(stated_size_);
  for (std::size_t count = bytes_.size(); count != 0;) {
    LOCKSTEP_ASSIGN(count, read_chunk());
    LOCKSTEP_TRY(check_size(max_bytes));
  }
  return std::move(bytes_);
}

Result<Bytes> InputFile::read_as_text(std::uint64_t max_bytes) && {
  for (std::size_t count = bytes_.size(); count != 0;) {
    LOCKSTEP_TRY(check_size(max_bytes));
    const auto is_zero = [](std::uint8_t byte) { return byte == 0; };
    if (count == chunk_bytes && std::ranges::all_of(std::span{bytes_}.last(count), is_zero)) {
      return bad_input("{}: not text: it holds a long stretch of zero bytes, at byte {}", path_, bytes_.size() - count);
    }
    LOCKSTEP_ASSIGN(count, read_chunk());
  }
  return std::move(bytes_);
}

Result<std::size_t> InputFile::read_chunk() {
  if (std::feof(file_.get()) != 0) return std::size_t{0};
  std::array<std::uint8_t, chunk_bytes> chunk;
  const std::size_t count = std::fread(chunk.data(), 1, chunk.size(), file_.get());
  if (std::ferror(file_.get()) != 0) return unreadable(path_);
  bytes_.insert(bytes_.end(), chunk.begin(), chunk.begin() + count);
  return count;
}

Status InputFile::check_size(std::uint64_t max_bytes) const {
  if (std::max<std::uint64_t>(stated_size_, bytes_.size()) <= max_bytes) return {};
  return bad_input("{}: larger than the limit of {} bytes", path_, max_bytes);
}

}  // namespace lockstep
