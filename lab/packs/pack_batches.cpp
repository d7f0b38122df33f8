// A pack that is refused, or fails, is split until the probe that is to blame stands alone. Every part that runs on the
// way is judged, so no run is wasted.
#include "lab/packs/pack_batches.hpp"

#include <algorithm>
#include <cctype>
#include <chrono>
#include <memory>

#include "fuzz/packs/pack.hpp"
#include "fuzz/programs/code_writer.hpp"
#include "fuzz/programs/opcode_families.hpp"
#include "lab/check/program_batches.hpp"
#include "lab/check/truth_source.hpp"
#include "lab/inputs.hpp"
#include "lab/packs/pack_lessons.hpp"
#include "oracles/subjects/runner_subject.hpp"
#include "recompiler/rdna/codec.hpp"
#include "recompiler/support/text.hpp"

namespace lockstep::lab {
namespace {

using fuzz::PackedProbe;
using Probes = std::vector<PackedProbe>;
using Clock = std::chrono::steady_clock;

constexpr std::uint64_t default_rounds = 2;
// Well within what a job may spend on one case, even if one more run then hangs.
constexpr std::chrono::seconds splitting_time{100};

const std::string row_name = fmt::format("{}: execution", packs_batch);

bool is_unsupported(const Judgement& judgement) { return judgement.verdict.kind == Verdict::Kind::Unsupported; }

// Whether the reason names one of the probe's own opcodes, in either case.
bool is_named_in(std::string_view reason, const PackedProbe& probe) {
  const std::string text = lower_case(reason);
  return std::ranges::any_of(rdna::instructions_in(probe.code), [&](const rdna::Instruction& each) {
    const std::string_view name = rdna::info(each.opcode).mnemonic;
    const std::size_t at = text.find(name);
    return at != std::string::npos && std::isalnum(static_cast<unsigned char>(text[at + name.size()])) == 0;
  });
}

std::pair<Probes, Probes> halves(const Probes& probes) {
  const auto middle = probes.begin() + std::ssize(probes) / 2;
  return {{probes.begin(), middle}, {middle, probes.end()}};
}

std::pair<Probes, Probes> split(const Probes& probes, const std::string& reason) {
  std::pair<Probes, Probes> parts;
  for (const PackedProbe& probe : probes) (is_named_in(reason, probe) ? parts.first : parts.second).push_back(probe);
  return parts.first.empty() || parts.second.empty() ? halves(probes) : parts;
}

struct PackSource {
  fuzz::PackRound round;
  bool with_sequences = false;
  unsigned most_findings = 0;
  PackLessons lessons;
};

class PackJudge {
 public:
  PackJudge(PackSource& source, fuzz::PackNumber number, std::string name, Bench& bench)
      : source_(source), lessons_(source.lessons), number_(number), name_(std::move(name)), bench_(bench) {
    if (auto* const subject = dynamic_cast<Runner*>(&bench.subject)) runners_.push_back(subject);
    if (bench.truths != nullptr && bench.truths->runner() != nullptr) runners_.push_back(bench.truths->runner());
  }

  std::vector<Judgement> run() && {
    const Launch wanted = fuzz::choose_pack_launch(source_.round, number_);
    const std::uint32_t other_size = wanted.wave_size == 32 ? 64 : 32;
    for (const Launch& launch : {wanted, fuzz::pack_launch(wanted.wave_size, {}), fuzz::pack_launch(other_size, {})}) {
      if (run_with(launch)) break;
    }
    if (judgements_.empty()) leave_out(1, "every probe of the pack is of an opcode that has failed already");
    return std::move(judgements_);
  }

 private:
  // False if the launch itself is refused.
  bool run_with(const Launch& launch) {
    judgements_.clear();
    const auto tried = std::ranges::find(lessons_.launches, launch, &std::pair<Launch, bool>::first);
    const bool is_new = tried == lessons_.launches.end();
    if (!is_new && !tried->second) {
      leave_out(1, "the subject refuses the launch, even with no probe");
      return false;
    }

    Probes probes = generate(launch);
    if (probes.empty()) return true;
    Judgement whole = judge(probes);
    if (is_unsupported(whole) && sift(probes)) {
      if (probes.empty()) return true;
      whole = judge(probes);
    }
    if (is_new && is_unsupported(whole)) {
      const Judgement bare = judge({});
      lessons_.launches.emplace_back(launch, !is_unsupported(bare));
      if (is_unsupported(bare)) {
        judgements_.push_back(bare);
        return false;
      }
      if (learn_constant_scalars()) return run_with(launch);
    }
    if (whole.verdict.is_mismatch() && blame_common_code()) return true;
    settle(probes, std::move(whole));
    return true;
  }

  // A fault in the wrapper or the scaffold would be found again in probe after probe.
  bool blame_common_code() {
    Probes scaffold;
    Judgement judgement = judge(scaffold);
    if (!judgement.verdict.is_mismatch()) {
      for (const rdna::Opcode opcode : fuzz::scaffold_opcodes) {
        const PackedProbe probe = plain_probe(opcode);
        const bool can_run = !lessons_.would_be_refused(probe) && !(setting_.narrow && needs_whole_waves(probe));
        if (can_run && !lessons_.is_resting(probe, number_.index)) scaffold.push_back(probe);
      }
      judgement = judge(scaffold);
    }
    if (!judgement.verdict.is_mismatch()) return false;
    findings_ = source_.most_findings - 1;
    settle(scaffold, std::move(judgement));
    return true;
  }

  [[nodiscard]] PackedProbe plain_probe(rdna::Opcode opcode) const {
    fuzz::Choices choices{pack_.row_seed};
    return fuzz::opcode_probe(choices, opcode, setting_, fuzz::Shape::Plain);
  }

  Probes generate(const Launch& launch) {
    const auto is_narrow = [&](Runner* runner) { return runner->width(launch.wave_size) < launch.wave_size; };
    setting_ = {launch, lessons_.allowed(), std::ranges::any_of(runners_, is_narrow)};
    pack_ = fuzz::generate_pack(source_.round, number_, setting_, source_.with_sequences);
    Probes probes;
    for (const PackedProbe& probe : pack_.probes) {
      if (setting_.narrow && needs_whole_waves(probe)) {
        leave_out(1, fmt::format("{}: a cross-lane probe, and the runner's subgroups are narrower than a wave",
                                 subject_of(probe)));
      } else if (!is_left_out(probe)) {
        probes.push_back(probe);
      }
    }
    // One section needs no selection.
    const auto is_resting = [&](rdna::Opcode opcode) { return lessons_.is_resting(opcode, number_.index); };
    if (!probes.empty() && std::ranges::any_of(fuzz::selecting_opcodes, is_resting)) {
      const unsigned kept = probes[pack_.row_seed % probes.size()].section;
      std::erase_if(probes, [&](const PackedProbe& probe) { return probe.section != kept; });
    }
    return probes;
  }

  // Sifting would find these too, but slowly.
  static bool needs_whole_waves(const PackedProbe& probe) {
    if (std::ranges::any_of(rdna::instructions_in(probe.code), crosses_lanes)) return true;
    return probe.opcode && fuzz::is_named(rdna::info(*probe.opcode), "s_*exec_b*");
  }

  bool is_left_out(const PackedProbe& probe) {
    if (!lessons_.would_be_refused(probe)) return lessons_.is_resting(probe, number_.index);
    leave_out(1, fmt::format("{}, which was refused before", subject_of(probe)));
    return true;
  }

  [[nodiscard]] bool is_like_a_failure(const PackedProbe& probe) const {
    const auto has_failed = [&](const rdna::Instruction& each) { return failed_.contains(each.opcode); };
    return failed_.contains(probe.opcode) || std::ranges::any_of(rdna::instructions_in(probe.code), has_failed);
  }

  // Most scalar probes would be refused for this one opcode's sake.
  bool learn_constant_scalars() {
    constexpr auto opcode = rdna::Opcode::v_readfirstlane_b32;
    if (setting_.constant_scalars() || lessons_.has_accepted(opcode) || accepts_plainly(opcode)) return false;
    lessons_.note_refused(opcode);
    return true;
  }

  bool accepts_plainly(rdna::Opcode opcode) {
    const PackedProbe plain = plain_probe(opcode);
    if (is_unsupported(judge({plain}))) return false;
    lessons_.note_accepted(plain);
    return true;
  }

  // Takes out what no runner would even be started for. Returns whether there was any.
  bool sift(Probes& probes) {
    const ProgramCase program = fuzz::pack_program(pack_, probes);
    const Memory memory = initial_memory(program.shader, program.inputs.front());
    std::optional<Verdict> obstacle;
    for (Runner* const runner : runners_) obstacle = obstacle ? obstacle : runner->obstacle(program.shader, memory, 0);
    if (!obstacle) return false;
    if (probes.size() == 1) {
      leave_out(1, fmt::format("{}: {}", subject_of(probes.front()), obstacle->explanation));
      probes.clear();
      return true;
    }
    auto [first, second] = split(probes, obstacle->explanation);
    const bool sifted = sift(first);
    if (!sift(second) && !sifted) return false;
    probes = std::move(first);
    probes.insert(probes.end(), second.begin(), second.end());
    return true;
  }

  [[nodiscard]] Judgement judge(const Probes& probes) const {
    const Batch batch = made_programs(
        std::string{packs_batch}, [&](std::uint64_t) { return name_; },
        [&](std::uint64_t) { return fuzz::pack_program(pack_, probes); }, 1, 1, {.compare_bytes = false});
    return std::move(batch.judge(0, bench_).front());
  }

  void explore(Probes probes) {
    std::erase_if(probes, [&](const PackedProbe& probe) { return is_like_a_failure(probe) || is_left_out(probe); });
    if (probes.empty() || findings_ >= source_.most_findings) return;
    if (out_of_time()) return leave_out(probes.size(), "the pack's time went into finding what is refused");
    settle(probes, judge(probes));
  }

  void settle(const Probes& probes, Judgement judgement) {
    const bool fails = judgement.verdict.is_mismatch();
    if (!fails && !is_unsupported(judgement)) return accept(probes, std::move(judgement));
    const unsigned findings_before = findings_;
    if (probes.size() > 1 && !fails && lessons_.refuses_most()) {
      for (const PackedProbe& probe : probes) explore({probe});
    } else if (probes.size() > 1) {
      auto [first, second] = fails ? halves(probes) : split(probes, judgement.verdict.explanation);
      explore(std::move(first));
      explore(std::move(second));
    } else if (fails && !probes.empty()) {
      failed_.insert(probes.front().opcode);
      lessons_.note_failed(probes.front(), number_.index);
    } else if (!fails) {
      learn_from_refusal(probes.front());
      leave_out(1, fmt::format("{}: {}", subject_of(probes.front()), judgement.verdict.explanation));
    }
    // It takes all of these probes, if no part fails alone.
    if (fails && findings_ == findings_before) {
      ++findings_;
      judgements_.push_back(std::move(judgement));
    }
  }

  void accept(const Probes& probes, Judgement judgement) {
    for (const PackedProbe& probe : probes) lessons_.note_accepted(probe);
    if (judgement.verdict.agrees())
      judgements_.insert(judgements_.end(), probes.size() - 1, {judgement.row, judgement.verdict});
    judgements_.push_back(std::move(judgement));
  }

  void learn_from_refusal(const PackedProbe& probe) {
    if (!probe.opcode) return;
    const bool has_forms = forms_of(probe).any();
    if (!lessons_.has_accepted(*probe.opcode) && !(has_forms && accepts_plainly(*probe.opcode))) {
      lessons_.note_refused(*probe.opcode);
    } else if (has_forms) {
      lessons_.note_refused_forms(probe);
    }
  }

  static std::string_view subject_of(const PackedProbe& probe) {
    return probe.opcode ? rdna::info(*probe.opcode).mnemonic : "a sequence";
  }

  void leave_out(std::size_t probes, const std::string& reason) {
    judgements_.insert(judgements_.end(), probes, {row_name, Verdict::unsupported(reason)});
  }

  [[nodiscard]] bool out_of_time() const { return Clock::now() - start_ > splitting_time; }

  PackSource& source_;
  PackLessons& lessons_;
  fuzz::PackNumber number_;
  std::string name_;
  Bench& bench_;
  std::vector<Runner*> runners_;
  Clock::time_point start_ = Clock::now();
  fuzz::ProbeSetting setting_;
  fuzz::Pack pack_;
  unsigned findings_ = 0;
  std::set<std::optional<rdna::Opcode>> failed_;  // nothing stands for a sequence
  std::vector<Judgement> judgements_;
};

Status survey(std::string_view name, Runner::Role role, std::vector<std::string>& warnings) {
  if (!is_runner(name)) return {};
  LOCKSTEP_ASSIGN(const auto runner, Runner::open(name.substr(runner_prefix.size()), role));
  for (const std::uint32_t wave_size : {32U, 64U}) {
    const std::uint32_t width = runner->width(wave_size);
    if (width == wave_size) continue;
    warnings.push_back(fmt::format(
        "{} keeps {} of a wave's {} lanes together, so such cross-lane cases are unsupported", name, width, wave_size));
  }
  return {};
}

}  // namespace

bool involves_runner(std::string_view subject, const Terms& terms) {
  return is_runner(subject) || is_runner(terms.truth);
}

Status survey_runners(std::string_view subject, const Terms& terms, std::vector<std::string>& warnings) {
  LOCKSTEP_TRY(survey(subject, Runner::Role::Subject, warnings));
  return survey(terms.truth, Runner::Role::Hardware, warnings);
}

Result<Batch> generated_packs(const PackOptions& options, const Terms& terms) {
  const std::string& opcodes = options.opcodes;
  const std::uint64_t seed = options.seed;
  const std::uint64_t first = options.first;
  const std::set<rdna::Opcode> waived = terms.waived_opcodes();
  LOCKSTEP_ASSIGN(fuzz::PackRound round, fuzz::plan_pack_round(opcodes.empty() ? "*" : opcodes, waived));
  const auto source = std::make_shared<PackSource>(
      PackSource{std::move(round), opcodes.empty(), options.most_findings, PackLessons{waived}});
  const auto name = [=](std::uint64_t index) { return fmt::format("pack-{}-{}", seed, first + index); };
  const std::string picked = opcodes.empty() ? "" : " --opcodes " + shell_quoted(opcodes);
  return Batch{
      .row = row_name,
      .count = options.count.value_or(default_rounds * source->round.size()),
      .name = name,
      .replay =
          [=](std::uint64_t index) {
            return fmt::format("--only {}{} --cases 1 --seed {} --first {}", packs_batch, picked, seed, first + index);
          },
      .judge = [=](std::uint64_t index,
                   Bench& bench) { return PackJudge{*source, {seed, first + index}, name(index), bench}.run(); },
  };
}

}  // namespace lockstep::lab
