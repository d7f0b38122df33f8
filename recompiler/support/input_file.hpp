#pragma once

#include <cstdint>
#include <cstdio>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "recompiler/support/bytes.hpp"
#include "recompiler/support/result.hpp"

namespace lockstep {

// The most that a case, a log or a module's assembly may hold. Words take over twice their size when they are spelt
// out.
inline constexpr std::uint64_t largest_text_bytes = 1ULL << 32;

// A file whose start can be looked at before it is known what it is, and so how large it may be. It is read only once,
// so a pipe will do. Errors name the file and the cause.
class InputFile {
 public:
  static Result<InputFile> open(const std::string& path);

  [[nodiscard]] const std::string& path() const { return path_; }
  // Of the name, in lower case and with its dot.
  [[nodiscard]] std::string ending() const;
  // The first 64 KiB.
  [[nodiscard]] std::span<const std::uint8_t> head() const { return bytes_; }
  [[nodiscard]] bool starts_with(std::string_view signature) const;

  Result<Bytes> read(std::uint64_t max_bytes) &&;
  // Gives up at the first long stretch of zeros, so that a sparse giant is not read to its end. The bytes are not
  // decoded yet.
  Result<Bytes> read_as_text(std::uint64_t max_bytes = largest_text_bytes) &&;

 private:
  struct Close {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };

  InputFile() = default;
  // The number of bytes that it appended; 0 at the end.
  Result<std::size_t> read_chunk();
  [[nodiscard]] Status check_size(std::uint64_t max_bytes) const;

  std::string path_;
  std::unique_ptr<std::FILE, Close> file_;
  std::uint64_t stated_size_ = 0;  // a pipe states none
  Bytes bytes_;
};

}  // namespace lockstep
