#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "recompiler/support/bytes.hpp"
#include "recompiler/support/result.hpp"

// Errors name the file and the cause.
namespace lockstep {

Result<Bytes> read_file(const std::string& path, std::uint64_t max_bytes = 1ULL << 32);

// Text as editors save it (UTF-8 or UTF-16, with or without a byte-order mark; any line ends), as UTF-8 with "\n".
Result<std::string> decode_text(std::span<const std::uint8_t> bytes);
Result<std::string> read_text_file(const std::string& path);

// A regular file is replaced in one step, so that a failure leaves the old contents.
Status write_file(const std::string& path, std::span<const std::uint8_t> bytes);
Status write_text_file(const std::string& path, std::string_view text);

}  // namespace lockstep
