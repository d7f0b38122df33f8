#pragma once

#include <cstdint>
#include <span>
#include <string>

#include <nlohmann/json_fwd.hpp>

// What every report says about how it came to be.
namespace lockstep::lab {

std::string lockstep_version();

// Of this process and of the children that have ended.
double cpu_seconds();

std::string sha256_hex(std::span<const std::uint8_t> bytes);

// The keys that every JSON report starts with.
nlohmann::ordered_json report_header(const std::string& device, std::uint64_t seed);

// Indented, with a final newline. Bytes that are not UTF-8, as file names may hold, are replaced.
std::string to_text(const nlohmann::ordered_json& report);

}  // namespace lockstep::lab
