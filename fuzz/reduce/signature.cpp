#include "fuzz/reduce/signature.hpp"

#include <algorithm>
#include <cctype>
#include <set>
#include <sstream>

#include "fuzz/reduce/code_steps.hpp"
#include "recompiler/support/text.hpp"

namespace lockstep::fuzz::shrink {
namespace {

using enum rdna::Opcode;
using Names = std::set<std::string>;

constexpr std::size_t most_names = 8;
constexpr std::size_t most_diagnostic_words = 12;
constexpr std::size_t longest_word = 24;

// Failures whose explanation quotes a validator, a host or the subject. Those of the second list show on all sorts of
// code, so there the quotation always says more than an opcode does.
constexpr std::string_view diagnosed[] = {"rejected-module", "undefined-behaviour", "compile-error", "refused",
                                          "bad-manifest"};
constexpr std::string_view always_diagnosed[] = {"invalid-module", "compile-work"};

// Spellings of one operation, which a recompiler translates in one place.
constexpr std::pair<std::string_view, std::string_view> spellings[] = {
    {"_mac_", "_mad_"},   {"_madak_", "_mad_"},  {"_madmk_", "_mad_"},   {"_fmac_", "_fma_"},    {"_fmaak_", "_fma_"},
    {"_fmamk_", "_fma_"}, {"_subrev_", "_sub_"}, {"_legacy_", "_"},      {"_min3_", "_min_"},    {"_max3_", "_min_"},
    {"_med3_", "_min_"},  {"_max_", "_min_"},    {"_min_", "_min/max_"}, {"dwordx16", "dword"},  {"dwordx2", "dword"},
    {"dwordx3", "dword"}, {"dwordx4", "dword"},  {"dwordx8", "dword"},   {"_xyzw", "_x"},        {"_xyz", "_x"},
    {"_xy", "_x"},        {"_b96", "_b32"},      {"_b128", "_b32"},      {"tbuffer_", "buffer_"}};

// What control flow is built from. Which of these are left differs from one finding of a fault to the next.
bool works_on_masks(std::string_view operation) {
  constexpr std::string_view starts[] = {"v_cmp", "s_saveexec", "s_and_", "s_andn2_", "s_or_", "s_orn2_", "s_xor_"};
  return std::ranges::any_of(starts, [&](std::string_view start) { return operation.starts_with(start); });
}
bool steers(std::string_view operation) { return works_on_masks(operation) || operation.starts_with("s_cmp_"); }

// A missing bounds check shows in every opcode of a memory unit, so the signature names only the unit.
constexpr std::string_view out_of_bounds = "out-of-bounds";
constexpr std::string_view memory_units[] = {"ds", "buffer", "flat", "global", "scratch"};

bool is_out_of_bounds(const Verdict& verdict) {
  return contains(first_line(verdict.explanation), out_of_bounds) && verdict.signature == "undefined-behaviour";
}

// Empty for an operation of no memory unit.
std::string unit_of(const std::string& operation) {
  const std::string unit = operation.substr(0, operation.find('_'));
  return std::ranges::count(memory_units, unit) != 0 ? unit : "";
}

struct Essence {
  Names operations;
  Names plain_operations;
  Names flow;
  Names modifiers;

  void add(const Line& line, std::size_t at) {
    if (!line.instruction) {
      operations.insert("data");
    } else if (line.repeats > 1) {
      flow.insert("padding");
    } else if (line.is(s_call_b64) || line.is(s_swappc_b64) || line.is(s_setpc_b64) || line.is(s_getpc_b64)) {
      flow.insert("call");
    } else if (line.branches()) {
      flow.insert(line.target && *line.target <= at ? "loop" : "branch");
    } else if (!line.is(s_waitcnt) && !line.is(s_nop) && !line.is(s_endpgm)) {
      const rdna::Opcode opcode = line.instruction->opcode;
      (is_plain(opcode) ? plain_operations : operations).insert(operation_of(rdna::info(opcode)));
      modifiers.merge(modifiers_of(*line.instruction));
    }
  }

  [[nodiscard]] bool has_masks() const {
    return std::ranges::any_of(operations, works_on_masks) || std::ranges::any_of(plain_operations, works_on_masks);
  }
};

// The words of the first line after the check's own preamble, without any that could be a number, an id or a path.
std::string diagnostic_of(const std::string& explanation) {
  std::string line{first_line(explanation)};
  // Where an undefined value is used says little. The machine gives its cause last.
  const auto colon = line.find("an undefined value, from ") != std::string::npos ? line.rfind(": ") : line.find(": ");
  if (colon != std::string::npos) line.erase(0, colon + 2);
  // Any two accesses may race for want of the same barrier.
  if (line.starts_with("race: "))
    return line.find(" of variable ") != std::string::npos ? " race in workgroup memory" : " race in a buffer";
  std::istringstream words{line};
  std::string text;
  std::size_t count = 0;
  for (std::string word; count < most_diagnostic_words && words >> word;) {
    word.erase(word.find_last_not_of(".,:;") + 1);
    const auto is_letter = [](unsigned char letter) { return std::isalpha(letter) != 0 || letter == '_'; };
    if (word.empty() || word == "invalid" || word.size() > longest_word || !std::ranges::all_of(word, is_letter))
      continue;
    text += " " + (word.starts_with("OpAtomic") ? "OpAtomic" : word);
    ++count;
  }
  return text;
}

std::string joined(const Names& names) {
  std::string text;
  std::size_t count = 0;
  for (const std::string& name : names) {
    if (++count > most_names) return text + " ...";
    text += " " + name;
  }
  return text;
}

// As "f32" of "v_add_f32".
std::string type_of(const std::string& operation) { return operation.substr(operation.rfind('_') + 1); }

bool is_plain_operation(const std::string& name) {
  static const Names plain = [] {
    Names names;
    for (const rdna::OpcodeInfo& row : rdna::all_opcodes()) {
      if (is_plain(row.opcode)) names.insert(operation_of(row));
    }
    return names;
  }();
  return plain.contains(name);
}

// What a signature says of a line.
struct Description {
  Names operations;
  Names modifiers;
  Names types;  // a plain operation with a modifier stands for all of its type, which the reducer swaps for it

  [[nodiscard]] bool fits(const Line& line) const {
    if (!line.instruction || line.target || line.outside || (operations.empty() && modifiers.empty())) return false;
    const std::string operation = operation_of(rdna::info(line.instruction->opcode));
    const auto is_named = [&](const std::string& modifier) { return modifiers.contains(modifier); };
    return (operations.empty() || operations.contains(operation) || operations.contains(unit_of(operation)) ||
            types.contains(type_of(operation))) &&
           (modifiers.empty() || std::ranges::any_of(modifiers_of(*line.instruction), is_named));
  }
};

}  // namespace

Names modifiers_of(const rdna::Instruction& in) {
  // An extension is the point, whichever of its fields shows that.
  if (in.extension != rdna::Extension::None) return {in.extension == rdna::Extension::Sdwa ? "sdwa" : "dpp"};
  Names names;
  if (in.clamp) names.insert("clamp");
  if (in.omod != 0) names.insert("omod");
  if (in.abs != 0 || in.neg != 0 || in.neg_hi != 0) names.insert("neg/abs");
  if (in.op_sel != 0) names.insert("op_sel");
  if (in.memory.idxen) names.insert("idxen");
  return names;
}

std::string operation_of(const rdna::OpcodeInfo& row) {
  std::string name{row.mnemonic};
  if (name.starts_with("v_cmpx_")) return "v_cmpx";
  const bool compares = name.starts_with("v_cmp_") || name.starts_with("s_cmp_") || name.starts_with("s_cmpk_");
  if (compares && name.find("class") == std::string::npos) return name.substr(0, 5) + name.substr(name.rfind('_'));
  if (name.find("_saveexec_") != std::string::npos || name.find("_wrexec_") != std::string::npos) return "s_saveexec";
  for (const auto& [from, to] : spellings) {
    if (const auto at = name.find(from); at != std::string::npos) name.replace(at, from.size(), to);
  }
  return name;
}

std::string signature_of(const Verdict& verdict, const Listing& body) {
  // Two algorithms that differ do so on all sorts of code.
  if (verdict.signature.starts_with("different-")) return verdict.signature;
  Essence essence;
  for (std::size_t at = 0; at < body.size(); ++at) essence.add(body[at], at);
  if (essence.flow.contains("loop")) essence.flow.erase("branch");
  if (essence.flow.contains("loop") || essence.flow.contains("branch")) {
    if (essence.has_masks()) essence.flow.insert("masks");
    std::erase_if(essence.operations, steers);
  }
  const bool extended = essence.modifiers.contains("sdwa") || essence.modifiers.contains("dpp");
  if (essence.operations.empty() && essence.flow.empty() && !extended) essence.operations = essence.plain_operations;

  std::string text = joined(essence.operations) + joined(essence.modifiers) + joined(essence.flow);
  // One operation says more than a diagnostic does; several vary from one finding of a fault to the next.
  const bool one_operation = essence.operations.size() == 1 && essence.flow.empty();
  const auto is_in = [&](const auto& kinds) { return std::ranges::count(kinds, verdict.signature) != 0; };
  if (is_in(always_diagnosed) || (is_in(diagnosed) && !one_operation)) {
    text = diagnostic_of(verdict.explanation);
  } else if (one_operation && is_out_of_bounds(verdict) && !unit_of(*essence.operations.begin()).empty()) {
    text = " " + std::string{out_of_bounds} + " " + unit_of(*essence.operations.begin());
  }
  return text.empty() ? verdict.signature : verdict.signature + ":" + text;
}

Named::Named(const Listing& code, const Verdict& verdict) : code_(code) {
  Essence essence;
  for (std::size_t at = 0; at < code.size(); ++at) essence.add(code[at], at);
  if (essence.has_masks()) essence.flow.insert("masks");
  operations_ = std::move(essence.operations);
  operations_.merge(essence.plain_operations);
  modifiers_ = std::move(essence.modifiers);
  flow_ = std::move(essence.flow);
  if (!is_out_of_bounds(verdict)) return;
  flow_.emplace(out_of_bounds);
  for (const std::string& operation : Names{operations_}) operations_.insert(unit_of(operation));
}

std::optional<std::vector<std::size_t>> Named::lines(const std::string& signature) const {
  const std::size_t colon = signature.find(':');
  if (colon == std::string::npos && signature.ends_with(')')) return std::nullopt;  // it was not reduced
  std::istringstream words{colon == std::string::npos ? "" : signature.substr(colon + 1)};
  Description description;
  bool lacks_plain_operation = false;
  for (std::string word; words >> word;) {
    if (is_plain_operation(word)) description.types.insert(type_of(word));
    if (modifiers_.contains(word)) {
      description.modifiers.insert(word);
    } else if (operations_.contains(word) || is_plain_operation(word)) {
      description.operations.insert(word);
      lacks_plain_operation = lacks_plain_operation || !operations_.contains(word);
    } else if (!flow_.contains(word) && word != "...") {
      return std::nullopt;
    }
  }
  if (description.modifiers.empty()) description.types.clear();
  if (description.modifiers.empty() && lacks_plain_operation) return std::nullopt;
  std::vector<std::size_t> lines;
  for (std::size_t at = 0; at < code_.size(); ++at) {
    if (description.fits(code_[at])) lines.push_back(at);
  }
  if (lines.empty() && !description.modifiers.empty()) return std::nullopt;
  return lines;
}

}  // namespace lockstep::fuzz::shrink
