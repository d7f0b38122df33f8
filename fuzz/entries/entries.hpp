#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "oracles/verdict.hpp"
#include "recompiler/support/bytes.hpp"

// What each libFuzzer target does with its bytes, apart from the engine, so that tests run it too. Pairs have their
// own.
namespace lockstep::fuzz {

using Input = std::span<const std::uint8_t>;

// Input that a parser refuses is unsupported.
struct EntryResult {
  Verdict verdict;
  std::string case_file;  // replays a mismatch, where the input itself is not enough
};

#define ENTRY(name) EntryResult name##_entry(Input bytes);
#define REQUEST_ENTRY ENTRY
#include "fuzz/entries/entries.inc"
#undef REQUEST_ENTRY
#undef ENTRY

// The bytes of a mutant. Bytes that are no request give a fresh one.
Bytes mutate_request_bytes(Input bytes, std::uint64_t seed, Input donor = {});

}  // namespace lockstep::fuzz
