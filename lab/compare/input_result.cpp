// A change to these lists is a change to the journal's format.
#include "lab/compare/input_result.hpp"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "lab/stored_json.hpp"

template <>
struct nlohmann::adl_serializer<std::optional<lockstep::compare::Samples>> {
  using Samples = lockstep::compare::Samples;

  static void to_json(json& to, const std::optional<Samples>& from) {
    if (from) to = {from->total, from->own, from->with_callees};
  }
  static void from_json(const json& from, std::optional<Samples>& to) {
    if (!from.is_null()) to = Samples{from.at(0), from.at(1), from.at(2)};
  }
};

namespace lockstep::equiv {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Coverage, blocks, blocks_run, differing_blocks, differing_blocks_run)
}

namespace lockstep::compare {

// A number that no enumerator has stays out of range.
void from_json(const nlohmann::json& from, Verdict& to) {
  to = static_cast<Verdict>(std::min(from.get<unsigned>(), 255U));
}
void from_json(const nlohmann::json& from, Validity& to) {
  to = static_cast<Validity>(std::min(from.get<unsigned>(), 255U));
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TimedPair, base, head)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Judgement, verdict, reason, validity, interface_changes, interface_widens,
                                   opcode_changes, is_by_testing, tested_inputs, coverage, detail, equiv_input)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SideResult, hashes, words, failure, message, last_seconds, peak_bytes, samples)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(InputResult, index, finished, sides, pairs, judgement, kept, repeat)

namespace {

std::string one_line(const nlohmann::json& value) {
  return value.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

bool in_range(const Judgement& judgement) {
  return judgement.verdict <= Verdict::BothFailed && judgement.validity[base] <= Validity::NotSpirv &&
         judgement.validity[head] <= Validity::NotSpirv;
}
bool in_range(const InputResult& result) { return in_range(result.judgement); }

template <class T>
std::optional<T> decode(std::string_view line) {
  try {
    const nlohmann::json json = nlohmann::json::parse(line);
    if (!lab::is_safe_to_convert(json)) return std::nullopt;
    T value = json.get<T>();
    if (in_range(value) && lab::is_safe_to_convert(nlohmann::json(value))) return value;
    return std::nullopt;
  } catch (const nlohmann::json::exception&) {
    return std::nullopt;
  }
}

}  // namespace

std::string encode(const Judgement& judgement) { return one_line(judgement); }
std::string encode(const InputResult& result) { return one_line(result); }
std::optional<Judgement> decode_judgement(std::string_view line) { return decode<Judgement>(line); }
std::optional<InputResult> decode_result(std::string_view line) { return decode<InputResult>(line); }

}  // namespace lockstep::compare
