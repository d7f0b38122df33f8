#include "lab/compare/measure.hpp"

#include <algorithm>

#include "lab/compare/examine.hpp"
#include "lab/interruption.hpp"
#include "lab/provenance.hpp"
#include "lab/spirv_file.hpp"

namespace lockstep::compare {
namespace {

// Of the distinct modules of a non-deterministic side. Each costs its memory and a run of equiv.
constexpr std::size_t most_variants = 4;

class InputMeasurement {
 public:
  InputMeasurement(const Measurement& how, const std::string& input, InputResult& result)
      : how_(how), input_(input), result_(result) {}

  Result<BySide<Bytes>> finish() {
    LOCKSTEP_TRY(run_pair(0));  // the warm-up
    const bool failed_at_once = any_failed();
    while (!any_failed() && !interrupted() && result_.pairs.size() < how_.pairs) {
      LOCKSTEP_TRY(run_pair(result_.pairs.size() + 1));
      if (!any_failed() && !interrupted()) {
        result_.pairs.push_back({result_.sides[base].last_seconds, result_.sides[head].last_seconds});
      }
    }
    // A second run tells a failure that comes and goes from a lasting one.
    if (failed_at_once && how_.pairs != 0) LOCKSTEP_TRY(run_pair(1));
    if (any_failed()) result_.pairs.clear();
    if (!any_failed() && !how_.options.profile.empty()) take_samples();
    if (!interrupted()) LOCKSTEP_TRY(judge());
    result_.finished = !interrupted();

    BySide<Bytes> modules;
    if (!variants_[base].empty()) modules[base] = std::move(variants_[base].front());
    if (!variants_[head].empty()) modules[head] = std::move(variants_[head][judged_variant_]);
    return modules;
  }

 private:
  [[nodiscard]] bool any_failed() const {
    return !result_.sides[base].failure.empty() || !result_.sides[head].failure.empty();
  }

  Status run_pair(std::size_t pair) {
    const std::size_t first = base_goes_first(result_.index, pair) ? base : head;
    LOCKSTEP_TRY(run_side(first));
    return run_side(1 - first);
  }

  Status run_side(std::size_t side) {
    if (interrupted() || hit_a_limit_[side]) return {};
    LOCKSTEP_ASSIGN(Run run, how_.runner.run(how_.sides[side], input_));
    if (interrupted()) return {};
    how_.after_run();

    SideResult& result = result_.sides[side];
    const process::Ending ending = run.process.ending;
    hit_a_limit_[side] = ending == process::Ending::TimedOut || ending == process::Ending::OutOfMemory;
    result.last_seconds = run.process.cpu_seconds;
    result.peak_bytes = std::max(result.peak_bytes, run.process.peak_bytes);
    if (!run.failure.empty()) {
      result.failure = std::move(run.failure);
      result.message = std::move(run.message);
    } else if (std::ranges::find(variants_[side], run.module) == variants_[side].end()) {
      const std::string hash = lab::sha256_hex(run.module);
      if (result.hashes.empty()) {
        const Result<Words> words = lab::spirv_words_of(run.module);
        result.words = words ? words->size() : run.module.size() / 4;
      }
      if (std::ranges::count(result.hashes, hash) == 0) result.hashes.push_back(hash);
      if (variants_[side].size() < most_variants) variants_[side].push_back(std::move(run.module));
    }
    return {};
  }

  // An input that cannot be profiled on both sides is left out, and the report counts those.
  void take_samples() {
    BySide<Samples> samples;
    for (const std::size_t side : {base, head}) {
      const Result<Samples> taken = how_.runner.sample(how_.sides[side], input_);
      if (!taken) return;
      samples[side] = *taken;
    }
    for (const std::size_t side : {base, head}) result_.sides[side].samples = samples[side];
  }

  Status judge() {
    const auto& [of_base, of_head] = result_.sides;
    Judgement& judgement = result_.judgement;
    judgement = {};
    if (of_base.hashes.empty() && of_head.hashes.empty()) {
      judgement.verdict = Verdict::BothFailed;
    } else if (of_head.hashes.empty() || (!of_head.failure.empty() && of_base.failure.empty())) {
      judgement.verdict = Verdict::Lost;
    } else if (of_base.hashes.empty()) {
      if (!variants_[head].empty()) {
        LOCKSTEP_ASSIGN(judgement, examine({}, variants_[head].front(), how_.options));
      }
      judgement.verdict = Verdict::Gained;
    } else if (!of_base.non_deterministic()) {
      // With a base that differs from itself, a difference could not be laid at head's door.
      LOCKSTEP_TRY(judge_modules());
    }
    add_to_reason();
    return {};
  }

  Status judge_modules() {
    Judgement& judgement = result_.judgement;
    const Bytes& expected = variants_[base].front();
    judgement.verdict = Verdict::Identical;
    for (std::size_t i = 0; i < variants_[head].size() && judgement.verdict != Verdict::Different; ++i) {
      if (variants_[head][i] == expected) continue;
      LOCKSTEP_ASSIGN(judgement, examine(expected, variants_[head][i], how_.options));
      judged_variant_ = i;
    }
    // The next run may give a module that we have not seen.
    if (result_.non_deterministic() && judgement.verdict != Verdict::Different) {
      if (judgement.verdict == Verdict::Equivalent) judgement.reason = "no difference was found in those examined";
      judgement.verdict = Verdict::Undecided;
    }
    return {};
  }

  void add_to_reason() {
    std::string reason;
    const auto add = [&](const std::string& part) { reason += (reason.empty() || part.empty() ? "" : "; ") + part; };
    for (const std::size_t side : {base, head}) {
      const SideResult& result = result_.sides[side];
      if (result.non_deterministic()) {
        const std::string how = result.failure.empty() ? fmt::format("{} distinct modules", result.hashes.size())
                                                       : "one run compiled, and another " + result.failure;
        add(fmt::format("{} is non-deterministic: {}", side_names[side], how));
      } else if (!result.failure.empty()) {
        add(fmt::format("{} {}", side_names[side], result.failure));
      }
    }
    add(result_.judgement.reason);
    result_.judgement.reason = std::move(reason);
  }

  const Measurement& how_;
  const std::string& input_;
  InputResult& result_;
  BySide<std::vector<Bytes>> variants_;
  BySide<bool> hit_a_limit_{};  // too dear to repeat
  std::size_t judged_variant_ = 0;
};

}  // namespace

Result<BySide<Bytes>> measure(const Measurement& how, const std::string& input, InputResult& result) {
  return InputMeasurement{how, input, result}.finish();
}

}  // namespace lockstep::compare
