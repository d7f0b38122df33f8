#pragma once

#include <initializer_list>
#include <string_view>

#include "fuzz/entries/entries.hpp"
#include "recompiler/support/result.hpp"

// What the entries of parsers are made of. Beyond what the sanitizers see, a parser is held to this: it refuses with a
// message, and what it accepts can be written, and reads back the same.
namespace lockstep::fuzz {

inline std::string_view as_text(Input bytes) { return {reinterpret_cast<const char*>(bytes.data()), bytes.size()}; }

inline EntryResult refused(const Error& error) {
  if (error.kind == ErrorKind::Internal || error.message.empty()) {
    return {Verdict::mismatch("parser-error", "bad input gave an internal or empty error: " + error.message)};
  }
  return {Verdict::unsupported(error.message)};
}

// For a parser of what we never write.
template <class T>
EntryResult read_or_refused(const Result<T>& value) {
  return value ? EntryResult{Verdict::agree()} : refused(value.error());
}

// `write` makes of a value what `read` takes.
EntryResult round_trip(const auto& input, auto read, auto write) {
  const auto value = read(input);
  if (!value) return refused(value.error());
  const auto written = write(*value);
  const auto again = read(written);
  if (!again) return {Verdict::mismatch("round-trip", "what was written cannot be read: " + again.error().message)};
  if (write(*again) != written) return {Verdict::mismatch("round-trip", "what was written reads back otherwise")};
  return {Verdict::agree()};
}

// Several parsers in one target, each given the same input: the first mismatch, or else whether any accepted it.
inline EntryResult together(std::initializer_list<EntryResult> results) {
  const EntryResult* best = results.begin();
  for (const EntryResult& result : results) {
    if (result.verdict.is_mismatch()) return result;
    if (result.verdict.agrees()) best = &result;
  }
  return *best;
}

}  // namespace lockstep::fuzz
