#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lab/compare/options.hpp"
#include "lab/compare/profile.hpp"
#include "lab/compare/timing.hpp"

// What is known of one input. A field that is not marked private holds nothing of the shader, and can be posted.
namespace lockstep::compare {

enum class Verdict : std::uint8_t { Identical, Equivalent, Different, Undecided, Lost, Gained, BothFailed };
inline constexpr std::array<const char*, 7> verdict_names{"identical", "equivalent", "different",  "undecided",
                                                          "lost",      "gained",     "both-failed"};
inline const char* name(Verdict verdict) { return verdict_names.at(static_cast<std::size_t>(verdict)); }

// NotForVulkan keeps SPIR-V's own rules, but breaks one of Vulkan's or needs a feature that relaxes it.
enum class Validity : std::uint8_t { NotChecked, Valid, NotForVulkan, TooNew, Invalid, NotSpirv };
inline constexpr std::array<const char*, 6> validity_names{"not checked", "valid",   "not valid for plain Vulkan",
                                                           "too new",     "invalid", "not a SPIR-V module"};
inline const char* name(Validity validity) { return validity_names.at(static_cast<std::size_t>(validity)); }

struct Judgement {
  Verdict verdict = Verdict::Undecided;
  std::string reason;
  BySide<Validity> validity{};
  std::vector<std::string> interface_changes;
  bool interface_widens = false;
  std::map<std::string, std::int64_t> opcode_changes;  // head's count minus base's
  bool is_by_testing = false;
  std::uint64_t tested_inputs = 0;
  equiv::Coverage coverage;
  std::string detail;       // private
  std::string equiv_input;  // private: a file for `lockstep equiv --replay`
};

struct SideResult {
  std::vector<std::string> hashes;  // of the distinct modules that it wrote
  std::uint64_t words = 0;          // of the first
  std::string failure;              // of any run
  std::string message;              // private: what it printed then
  double last_seconds = 0;
  std::uint64_t peak_bytes = 0;
  std::optional<Samples> samples;

  [[nodiscard]] bool non_deterministic() const { return hashes.size() + (failure.empty() ? 0 : 1) > 1; }
};

struct InputResult {
  std::size_t index = 0;
  bool finished = false;  // else it was interrupted, and holds the runs so far
  BySide<SideResult> sides;
  TimedPairs pairs;
  Judgement judgement;
  std::string kept;                 // the folder with its modules
  std::vector<std::string> repeat;  // commands that show the verdict again

  [[nodiscard]] bool non_deterministic() const {
    return sides[base].non_deterministic() || sides[head].non_deterministic();
  }
};

// One line each, private fields included. Decoding gives nothing for damaged text.
std::string encode(const Judgement& judgement);
std::string encode(const InputResult& result);
std::optional<Judgement> decode_judgement(std::string_view line);
std::optional<InputResult> decode_result(std::string_view line);

}  // namespace lockstep::compare
