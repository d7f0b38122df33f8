#pragma once

#include <cstdint>
#include <string>
#include <utility>

namespace lockstep {

// What a check found. A check never prints or aborts, so one check serves every caller.
struct Verdict {
  enum class Kind : std::uint8_t { Agree, Mismatch, Inconclusive, Unsupported };

  Kind kind = Kind::Inconclusive;
  std::string signature;    // of a mismatch: a few words for its kind, the same for every case that fails this way
  std::string explanation;  // for people; may span lines

  static Verdict agree() { return {Kind::Agree, {}, {}}; }
  static Verdict mismatch(std::string signature, std::string explanation) {
    return {Kind::Mismatch, std::move(signature), std::move(explanation)};
  }
  static Verdict inconclusive(std::string reason) { return {Kind::Inconclusive, {}, std::move(reason)}; }
  static Verdict unsupported(std::string reason) { return {Kind::Unsupported, {}, std::move(reason)}; }

  [[nodiscard]] bool agrees() const { return kind == Kind::Agree; }
  [[nodiscard]] bool is_mismatch() const { return kind == Kind::Mismatch; }
};

}  // namespace lockstep
