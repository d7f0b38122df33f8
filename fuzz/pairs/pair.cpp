#include "fuzz/pairs/pair.hpp"

namespace lockstep::fuzz {

std::span<const Pair> all_pairs() {
  static const std::vector<Pair> pairs{
#define PAIR(name) name##_pair(),
#include "fuzz/pairs/pairs.inc"
#undef PAIR
  };
  return pairs;
}

Result<const Pair*> find_pair(std::string_view name) {
  std::string known;
  for (const Pair& pair : all_pairs()) {
    if (pair.name == name) return &pair;
    known += fmt::format("{}{}", known.empty() ? "" : ", ", pair.name);
  }
  return bad_input("unknown pair '{}'; the pairs are {}", name, known);
}

PairResult check_generated(const Pair& pair, Choices& choices, const PairBench& bench, std::optional<AnyCase>& test) {
  Result<AnyCase> made = pair.generate(choices);
  if (!made) return {Verdict::inconclusive("no case could be made: " + made.error().message)};
  test = std::move(*made);
  return pair.check(*test, bench);
}

std::string finding_text(const Pair& pair, AnyCase test, const PairResult& result, const std::string& subject) {
  const FindingNote note{std::string{pair.name}, result.verdict.signature, subject, {}, result.failing_allocation};
  std::visit([&](auto& each) { each.finding = note; }, test);
  return case_text(test);
}

Status apply_pair_settings(const std::vector<std::string>& settings, CompileOptions& options) {
  for (const std::string_view setting : settings) {
    const std::size_t equals = setting.find('=');
    const std::string_view side = equals == std::string_view::npos ? "" : setting.substr(equals + 1);
    if (side != "old" && side != "new") return bad_input("--pair {}: write NAME=old or NAME=new", setting);
    LOCKSTEP_ASSIGN(const Pair* pair, find_pair(setting.substr(0, equals)));
    if (side == "new") continue;
    if (pair->use_old == nullptr) return bad_input("--pair {}: the pipeline cannot run this old form", setting);
    pair->use_old(options);
  }
  return {};
}

}  // namespace lockstep::fuzz
