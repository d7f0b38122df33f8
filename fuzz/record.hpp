#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "fuzz/entries/entries.hpp"

// What libFuzzer targets call. These are the only checks that print and abort, which is how the engine hears of a find.
namespace lockstep::fuzz {

// On a mismatch, both print the case as a file that `lockstep check` replays.
void record(const EntryResult& result);
void fuzz_pair(std::string_view name, std::span<const std::uint8_t> bytes);

}  // namespace lockstep::fuzz
