#include "lab/check/terms.hpp"

#include <algorithm>
#include <array>
#include <cctype>

#include "fuzz/programs/opcode_families.hpp"
#include "lab/inputs.hpp"
#include "lab/provenance.hpp"
#include "recompiler/support/comments.hpp"
#include "recompiler/support/files.hpp"
#include "recompiler/support/text.hpp"

namespace lockstep::lab {
namespace {

using interp::Deviations;

struct Kind {
  std::string_view name;
  unsigned bits;
};

constexpr unsigned relaxed = interp::NanPayload | interp::ZeroSign | interp::Denormals | interp::LastBit;
constexpr std::array<Kind, 5> float_kinds{{{"nan-payload", interp::NanPayload},
                                           {"zero-sign", interp::ZeroSign},
                                           {"denormals", interp::Denormals},
                                           {"rounding", interp::LastBit},
                                           {"relaxed", relaxed}}};
constexpr std::string_view float_kind_names = "nan-payload, zero-sign, denormals, rounding, relaxed";

unsigned float_kind(std::string_view name) {
  // As `equiv --float` spells them.
  if (name == "nan") return interp::NanPayload;
  if (name == "zero") return interp::ZeroSign;
  const auto* const found = std::ranges::find(float_kinds, name, &Kind::name);
  return found == float_kinds.end() ? 0 : found->bits;
}

// In lower case. Blanks and commas part them, and so do the : and = that people put after a key.
std::vector<std::string> words_of(std::string_view text) {
  std::vector<std::string> words(1);
  for (const unsigned char letter : text) {
    if (std::isspace(letter) == 0 && letter != ',' && letter != ':' && letter != '=') {
      words.back() += static_cast<char>(std::tolower(letter));
    } else if (!words.back().empty()) {
      words.emplace_back();
    }
  }
  if (words.back().empty()) words.pop_back();
  return words;
}

bool computes_floats(const rdna::OpcodeInfo& row) {
  using enum rdna::OperandType;
  const auto is_float = [](rdna::OperandType type) {
    return type == F16 || type == F32 || type == F64 || type == PackedF16;
  };
  if (row.opcode == rdna::Opcode::v_cndmask_b32) return false;
  return is_float(row.result) || std::ranges::any_of(row.sources, is_float) ||
         fuzz::is_named(row, "*_f16 *_f32 *_f64 *atomic_f* *_format_* image_bvh*");
}

Status add_entry(const std::vector<std::string>& words, Deviations& deviations) {
  const bool whole = words.front() == "opcode";
  const unsigned kinds = whole ? unsigned{interp::Anything} : float_kind(words.front());
  if (kinds == 0) {
    return bad_input("'{}' is no kind of deviation; a line starts with {} or opcode", words.front(), float_kind_names);
  }
  if (words.size() == 1) {
    if (whole) return bad_input("'opcode' needs a mnemonic, as in 'opcode v_mullit_f32'");
    deviations.allow_everywhere(kinds);
  }
  for (const std::string& pattern : std::span{words}.subspan(1)) {
    if (float_kind(pattern) != 0) return bad_input("'{}' needs a line of its own", pattern);
    LOCKSTEP_ASSIGN(const auto opcodes, fuzz::opcodes_named(pattern));
    if (!whole && std::ranges::none_of(opcodes, computes_floats, rdna::info)) {
      return bad_input("'{}' names no float instruction, so {} cannot apply", pattern, words.front());
    }
    for (const rdna::Opcode opcode : opcodes) deviations.allow(opcode, kinds);
  }
  return {};
}

Status parse_deviations(const std::string& text, const std::string& path, Deviations& deviations) {
  constexpr std::string_view version_needed = "a deviations file starts with the line 'format = 1'";
  const Result<std::string> plain = without_comments(text);
  if (!plain) return plain.error().within(path);
  bool versioned = false;
  std::size_t number = 0;
  for (std::string_view rest = *plain; !rest.empty();) {
    ++number;
    const std::string_view line = trimmed(take_line(rest));
    const std::vector<std::string> words = words_of(line);
    if (words.empty()) continue;
    if (words.front() == "format") {
      versioned = words.size() == 2 && words.back() == "1";
      if (!versioned) return bad_input("{}:{}: it has '{}', and this Lockstep reads format 1", path, number, line);
    } else if (!versioned) {
      return bad_input("{}:{}: {}", path, number, version_needed);
    } else if (const Status added = add_entry(words, deviations); !added) {
      return bad_input("{}:{}: {}", path, number, added.error().message);
    }
  }
  if (!versioned) return bad_input("{}:1: {}", path, version_needed);
  return {};
}

}  // namespace

Status Terms::set_floats(std::string_view list) {
  const std::vector<std::string> words = words_of(list);
  const std::set<std::string> names(words.begin(), words.end());
  const auto refusal = [&] {
    return bad_input("'{}' is no float setting; use exact, none, or any of {} with commas between them", list,
                     float_kind_names);
  };
  if (names.empty()) return refusal();
  if (names.size() == 1 && names.contains("exact")) return {};
  for (const std::string& name : names) {
    if (name == "none" && names.size() == 1) {
      for (const rdna::OpcodeInfo& row : rdna::all_opcodes()) {
        if (computes_floats(row)) deviations_.allow(row.opcode, interp::Anything);
      }
    } else if (const unsigned kinds = float_kind(name); kinds != 0) {
      deviations_.allow_everywhere(kinds);
    } else {
      return refusal();
    }
    floats_ += (floats_.empty() ? "" : ",") + name;
  }
  return {};
}

Status Terms::read_deviations(const std::string& path) {
  LOCKSTEP_ASSIGN(const std::string text, read_text_file(path));
  LOCKSTEP_TRY(parse_deviations(text, path, deviations_));
  file_ = path;
  file_hash_ = sha256_hex(Bytes(text.begin(), text.end())).substr(0, 16);
  return {};
}

std::set<rdna::Opcode> Terms::waived_opcodes() const {
  std::set<rdna::Opcode> opcodes;
  for (const rdna::OpcodeInfo& row : rdna::all_opcodes()) {
    if ((deviations_.of(row.opcode) & interp::Anything) != 0) opcodes.insert(row.opcode);
  }
  return opcodes;
}

std::string Terms::flags() const {
  std::string text;
  if (!floats_.empty()) text += " --float " + floats_;
  if (!file_.empty()) text += " --deviations " + shell_quoted(file_);
  if (!truth.empty()) text += " --truth " + shell_quoted(truth);
  return text;
}

std::string Terms::identity() const {
  std::string text;
  if (!floats_.empty()) text += fmt::format("float {}; ", floats_);
  if (!file_.empty()) text += fmt::format("deviations with hash {}; ", file_hash_);
  if (!truth.empty()) text += fmt::format("truth {}; ", truth);
  return text;
}

}  // namespace lockstep::lab
