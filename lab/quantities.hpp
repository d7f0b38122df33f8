#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// Numbers as options give them.
namespace lockstep::lab {

// Decimal, or hexadecimal after 0x.
std::optional<std::uint64_t> parse_number(std::string_view word);
// "90s", "10m", "8h" or "250ms"; a bare number is seconds.
std::optional<std::chrono::milliseconds> parse_duration(const std::string& word);
// "512M" or "16G", in bytes; "none" is 0.
std::optional<std::uint64_t> parse_size(std::string_view word);

}  // namespace lockstep::lab
