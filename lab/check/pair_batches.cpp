#include "lab/check/pair_batches.hpp"

#include "lab/inputs.hpp"

namespace lockstep::lab {
namespace {

constexpr std::uint64_t driver_period = 16;

std::string row_of(const fuzz::Pair& pair) { return fmt::format("pair: {}", pair.name); }

fuzz::PairBench pair_bench(const Bench& bench, Host& host) {
  CompileOptions options = bench.subject.options().value_or(CompileOptions{});
  options.target = bench.target.value_or(host.target());
  return {host, std::move(options)};
}

Judgement judgement_of(const fuzz::Pair& pair, const std::optional<AnyCase>& test, const fuzz::PairResult& result,
                       const Bench& bench) {
  Judgement judgement{row_of(pair), result.verdict, result.comparisons};
  if (result.verdict.is_mismatch()) judgement.case_file = finding_text(pair, *test, result, bench.subject.name());
  return judgement;
}

}  // namespace

Batch generated_pair_cases(const fuzz::Pair& pair, std::uint64_t seed, std::uint64_t first, std::uint64_t count,
                           bool with_driver) {
  const bool uses_both = pair.runs_modules && with_driver;
  const auto judge = [=, &pair](std::uint64_t index, Bench& bench) {
    fuzz::Choices choices = fuzz::Choices::for_case(seed, first + index);
    std::optional<AnyCase> test;
    const fuzz::PairResult result =
        check_generated(pair, choices, pair_bench(bench, uses_both ? *bench.both->machine : bench.host), test);
    std::vector<Judgement> judgements{judgement_of(pair, test, result, bench)};
    // A driver is asked only about what the machine found defined and finite.
    if (uses_both && result.verdict.agrees() && (first + index) % driver_period == 0) {
      judgements.push_back(judgement_of(pair, test, pair.check(*test, pair_bench(bench, *bench.both->driver)), bench));
      judgements.back().row = "pairs on the driver";
    }
    return judgements;
  };
  return Batch{
      .row = row_of(pair),
      .count = count,
      .name = [=, &pair](std::uint64_t index) { return fmt::format("{}-{}-{}", pair.name, seed, first + index); },
      .replay =
          [=, &pair](std::uint64_t index) {
            return fmt::format("--only {} --cases 1 --seed {} --first {}", pair.name, seed, first + index);
          },
      .judge = judge,
      .case_file =
          [=, &pair](std::uint64_t index) {
            fuzz::Choices choices = fuzz::Choices::for_case(seed, first + index);
            Result<AnyCase> test = pair.generate(choices);
            return test ? finding_text(pair, std::move(*test), {}, "") : std::string{};
          },
      .needs_both_hosts = uses_both,
  };
}

std::optional<Batch> stored_pair_case(const std::string& file, const AnyCase& test) {
  if (std::holds_alternative<RequestCase>(test)) return std::nullopt;
  const std::optional<FindingNote>& note = std::visit([](const auto& each) -> auto& { return each.finding; }, test);
  const auto named = fuzz::find_pair(note ? note->check : "");
  const auto* module = std::get_if<ModuleCase>(&test);
  const bool bare_module = module != nullptr && module->inputs.empty();
  if (!named && !bare_module && (std::holds_alternative<ProgramCase>(test) || module != nullptr)) {
    return std::nullopt;
  }
  const std::span<const fuzz::Pair> pairs = named ? std::span{*named, 1} : fuzz::all_pairs();
  const auto judge = [=](std::uint64_t, Bench& bench) {
    std::vector<Judgement> judgements;
    for (const fuzz::Pair& pair : pairs) {
      const fuzz::PairResult result = pair.check(test, pair_bench(bench, bench.host));
      if (pairs.size() > 1 && result.verdict.kind == Verdict::Kind::Unsupported) continue;
      judgements.push_back(judgement_of(pair, test, result, bench));
      if (bare_module) judgements.back().row += " (not run)";
    }
    return judgements;
  };
  return Batch{
      .row = row_of(pairs.front()),
      .count = 1,
      .name = [name = std::visit([](const auto& each) { return each.name; }, test)](std::uint64_t) { return name; },
      .replay = [file](std::uint64_t) { return shell_quoted(file); },
      .judge = judge,
  };
}

}  // namespace lockstep::lab
