#pragma once

#include <cstdint>
#include <span>
#include <string_view>

// What libFuzzer targets call. These are the only checks that print and abort, which is how the engine hears of a find.
namespace lockstep::fuzz {

// On a mismatch, prints the case as a file that `lockstep check` replays.
void fuzz_pair(std::string_view name, std::span<const std::uint8_t> bytes);

}  // namespace lockstep::fuzz
