// A task is counted only when all is known that could turn the run red, examination included. Until then it is among
// the campaign's unfinished tasks, so a run that is killed at any moment is resumed without a gap and without counting
// twice. Any other failure is counted at once and becomes a lead, whose task runs again when there is time to reduce
// it.
#include "lab/campaign/search.hpp"

#include <algorithm>
#include <deque>

#include "fuzz/reduce/isolated_check.hpp"
#include "lab/campaign/fuzzers.hpp"
#include "lab/campaign/leads.hpp"
#include "lab/campaign/orders.hpp"
#include "lab/interruption.hpp"
#include "lab/jobs.hpp"
#include "oracles/subjects/replay_subject.hpp"
#include "recompiler/support/random.hpp"

namespace lockstep::lab {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

constexpr Seconds save_interval = 3s;
constexpr Seconds progress_interval = 100ms;
constexpr Seconds longest_reduction = 60s;
// After the time is up, for the cases in hand, and for the examination of those that fail.
constexpr Seconds search_grace = 6s;
constexpr Seconds examination_grace = 30s;
constexpr Seconds reduction_grace = 10s;
// A replay tool's slow cases are its findings, so to leave one behind would be to pass it.
constexpr Seconds replay_grace = 120s;

constexpr double fuzzers_share = 0.15;  // of the jobs' time
// Beyond this, only a failure that could turn the run red is reduced.
constexpr std::size_t most_findings = 1000;
// Of one kind. Half a reduction has a signature of its own, but is seldom news.
constexpr std::size_t most_unreduced_findings = 8;

using Standing = Sifted::Standing;

struct Work {
  Order order;
  Clock::time_point start = Clock::now();
  std::optional<Lead> lead;  // if the task has been counted already
  bool in_base = false;
  std::string suspect;
};

// A limit that was reached once, or a kill from outside, says nothing about the subject if the case then passes.
bool may_be_chance(const Verdict& verdict) {
  return verdict.signature.ends_with("hang") || verdict.signature == "out-of-memory" ||
         (verdict.signature == "crash" && verdict.explanation.find("signal 9 ") != std::string::npos);
}

class Search {
 public:
  Search(SearchPlan plan, Campaign& campaign, Ledger& ledger, const CampaignWatcher& watcher)
      : plan_(std::move(plan)),
        options_(plan_.options),
        campaign_(campaign),
        ledger_(ledger),
        watcher_(watcher),
        work_(options_.jobs != 0 ? options_.jobs : usable_cores()),
        resumed_(campaign.unfinished.begin(), campaign.unfinished.end()),
        next_fuzzer_(mix(campaign.identity.seed + campaign.next_task + options_.shard.index) >> 1) {}

  Status run() {
    const Status searched = keep_jobs_busy();
    const Status kept = keep_failures_in_hand();
    return searched ? kept : searched;
  }

 private:
  [[nodiscard]] Seconds elapsed() const { return Clock::now() - start_; }
  [[nodiscard]] Seconds time_left() const { return options_.time ? Seconds{*options_.time} - elapsed() : Seconds{1e9}; }
  [[nodiscard]] bool cases_left() const {
    return !resumed_.empty() || !options_.cases || campaign_.next_task < *options_.cases;
  }
  [[nodiscard]] bool wants_more() const { return time_left() > 0s && cases_left(); }
  [[nodiscard]] double jobs_seconds() const { return elapsed().count() * static_cast<double>(work_.size()); }

  [[nodiscard]] bool worth_waiting() const {
    return std::ranges::any_of(work_, [&](const std::optional<Work>& work) {
      if (work && is_replay(options_.subject)) return -time_left() < replay_grace;
      return work && -time_left() < (work->order.kind == Order::Kind::Search ? search_grace : examination_grace);
    });
  }

  // Counting the slices in hand.
  [[nodiscard]] bool fuzzers_have_their_share() const {
    const auto in_hand = std::ranges::count_if(
        work_, [](const std::optional<Work>& work) { return work && work->order.kind == Order::Kind::Fuzzer; });
    return static_cast<double>(in_hand) >= fuzzers_share * static_cast<double>(work_.size()) ||
           spent_on_fuzzers_.count() >= fuzzers_share * jobs_seconds();
  }

  Result<Jobs::Runner> start_job() {
    // This is the job's copy of the driver. The runner must be its only owner, to reap its worker when it goes.
    LOCKSTEP_ASSIGN(const auto workbench, Workbench::open(options_, std::move(plan_.driver)));
    const std::string corpora = options_.corpus.empty() ? options_.out + "/corpus" : options_.corpus;
    return Jobs::Runner{
        [this, workbench, corpora](const Bytes& order) { return carry_out(order, plan_.mix, corpora, *workbench); }};
  }

  Status keep_jobs_busy() {
    Jobs jobs{work_.size(), [this] { return start_job(); }};
    Seconds shown{};
    Seconds saved{};
    while (!interrupted()) {
      LOCKSTEP_TRY(give_out_work(jobs));
      if (!wants_more() && !worth_waiting()) break;
      LOCKSTEP_ASSIGN(const auto finished, jobs.collect());
      campaign_.seconds = seconds_before_ + elapsed().count();
      for (const Jobs::Finished& each : finished) LOCKSTEP_TRY(finish(jobs, each));
      if (elapsed() - shown >= progress_interval) {
        shown = elapsed();
        watcher_.progress(campaign_, part_done());
      }
      if (elapsed() - saved >= save_interval) {
        saved = elapsed();
        LOCKSTEP_TRY(ledger_.save());
      }
    }
    return {};
  }

  Status give_out_work(Jobs& jobs) {
    for (auto job = jobs.idle_job(); job && time_left() > 0s; job = jobs.idle_job()) {
      if (std::optional<Lead> lead = leads_.take(jobs_seconds(), cases_left())) {
        LOCKSTEP_TRY(give(jobs, *job, {.order = search_order(lead->task), .lead = lead}));
      } else if (!cases_left()) {
        break;
      } else if (std::optional<Order> order = next_order()) {
        LOCKSTEP_TRY(give(jobs, *job, {std::move(*order)}));
      }
    }
    return {};
  }

  // Until the subject is known to hang, every module gets the machine's whole fuel.
  [[nodiscard]] Order search_order(std::uint64_t task) const {
    return {.kind = Order::Kind::Search, .task = task, .hasty = ledger_.has_confirmed_hang()};
  }

  [[nodiscard]] double part_done() const {
    double done = options_.time ? elapsed() / *options_.time : 0;
    if (options_.cases) done = std::max(done, static_cast<double>(campaign_.next_task) / *options_.cases);
    return std::min(done, 1.0);
  }

  // Nothing for a task that needs a driver when there is none.
  std::optional<Order> next_order() {
    if (std::optional<Order> slice = next_fuzzer_slice()) return slice;
    const std::uint64_t task = resumed_.empty() ? campaign_.next_task++ : resumed_.front();
    if (!resumed_.empty()) resumed_.pop_front();
    if (!plan_.driver && plan_.mix.task(task).setup.on_driver) return std::nullopt;
    campaign_.unfinished.insert(task);
    return search_order(task);
  }

  std::optional<Order> next_fuzzer_slice() {
    const Seconds slice = std::clamp<Seconds>(options_.time.value_or(100s) / 30, 1s, 30s);
    // The subject comes first, so that even the shortest run compares something.
    if (plan_.fuzzers.empty() || campaign_.checks.empty() || time_left() < slice) return std::nullopt;
    if (fuzzers_have_their_share()) return std::nullopt;
    ++next_fuzzer_;
    return Order{.kind = Order::Kind::Fuzzer,
                 .task = mix(next_fuzzer_),
                 .time = std::chrono::floor<std::chrono::seconds>(slice),
                 .fuzzer = plan_.fuzzers[next_fuzzer_ % plan_.fuzzers.size()]};
  }

  Status give(Jobs& jobs, std::size_t job, Work work) {
    const Order& order = work_[job].emplace(std::move(work)).order;
    const bool searching = order.kind == Order::Kind::Search || order.kind == Order::Kind::Sift;
    const process::Limits limits =
        searching ? limits_for(plan_.mix.task(order.task).source.cpu_limit) : process::Limits{1h, {}, job_memory_bytes};
    return jobs.give(job, pack(order), limits);
  }

  Status finish(Jobs& jobs, const Jobs::Finished& finished) {
    Work work = std::exchange(work_[finished.job], std::nullopt).value_or(Work{});
    const bool answered = finished.reply.outcome == process::Outcome::Answered;
    Answer answer = answered ? unpack_answer(finished.reply.message) : Answer{};
    campaign_.cpu_seconds += answer.cpu_seconds;
    if (work.order.kind == Order::Kind::Fuzzer) return finish_fuzzer(work, std::move(answer));
    if (work.order.kind == Order::Kind::Examine) return finish_examination(std::move(work), std::move(answer));
    if (work.order.kind == Order::Kind::Sift) {
      const Sifted sifted = answered ? std::move(answer.sifted) : unsifted(work.order.suspects);
      return follow_up(jobs, finished.job, std::move(work), sifted);
    }

    const std::string& row = plan_.mix.task(work.order.task).source.batch.row;
    if (!answered) answer.judgements = {{row, fuzz::lost_check(finished.reply)}};
    work.order.judgements = std::move(answer.judgements);
    work.in_base = answer.in_base;
    const Judgement* const failure = first_mismatch(work.order.judgements);
    if (failure == nullptr) return conclude(work, false);
    work.order.suspects = ledger_.suspects_for(*failure, work.in_base);
    if (work.order.suspects.alike.empty()) return follow_up(jobs, finished.job, std::move(work), {});
    work.order.kind = Order::Kind::Sift;
    return give(jobs, finished.job, std::move(work));
  }

  // A failure that nothing explains is examined at once, unless its kind has turned the run red already.
  Status follow_up(Jobs& jobs, std::size_t job, Work work, const Sifted& sifted) {
    Judgement& failure = *first_mismatch(work.order.judgements);
    const bool explained = sifted.standing == Standing::Explained;
    const bool urgent = sifted.standing == Standing::Unexplained && ledger_.failing_like(failure).findings == 0;
    if (work.lead) ledger_.add_hits(work.lead->suspect, -1);
    // A lead may have been explained while it waited.
    if (urgent || (work.lead && (!explained || work.lead->group.empty()))) {
      if (!sifted.case_file.empty()) failure.case_file = sifted.case_file;
      const Seconds time = std::min(longest_reduction, std::max(time_left(), Seconds{}) + reduction_grace);
      work.order.kind = Order::Kind::Examine;
      work.order.time = std::chrono::ceil<std::chrono::milliseconds>(time);
      work.suspect = sifted.suspect;
      return give(jobs, job, std::move(work));
    }
    ledger_.add_hits(sifted.suspect, 1);
    if (!work.lead && campaign_.findings.size() < most_findings) {
      const std::string group = fmt::format("{} {} {}", failure.row, failure.verdict.signature, sifted.suspect.empty());
      leads_.add(explained ? Lead{work.order.task, "", sifted.suspect, sifted.suspect}
                           : Lead{work.order.task, group, ledger_.family_of(failure), sifted.suspect});
    }
    return conclude(work, false);
  }

  Status finish_examination(Work work, Answer answer) {
    const MixTask task = plan_.mix.task(work.order.task);
    const Failure failure = failure_in(work.order.judgements, task).value_or(Failure{});
    const bool job_died = !answer.examined;
    Examined examined = std::move(answer.examined).value_or(unexamined(failure, options_.subject, "not examined yet"));
    CampaignFinding& finding = examined.finding;
    finding.name = task.source.batch.name(task.index);
    finding.replay_flags += options_.terms.flags();
    if (job_died && !work.lead) {
      // The task stays unfinished, so the next run tries again.
      finding.examined = false;
      return add(std::move(examined));
    }
    const std::size_t findings_before = campaign_.findings.size();
    const bool reduced = finding.reduced;
    const bool has_enough = ledger_.failing_like(failure.judgement).unreduced >= most_unreduced_findings;
    if (work.lead && !reduced && (!finding.reproduced || !work.suspect.empty() || has_enough)) {
      ledger_.add_hits(work.suspect, 1);
    } else if (!finding.reproduced && may_be_chance(failure.judgement.verdict)) {
      for (Judgement& each : work.order.judgements) {
        if (each.verdict.is_mismatch()) each.verdict = Verdict::inconclusive("only once, " + each.verdict.explanation);
      }
    } else {
      LOCKSTEP_TRY(add(std::move(examined)));
    }
    return conclude(work, reduced && campaign_.findings.size() > findings_before);
  }

  Status conclude(Work& work, bool found_something) {
    if (work.lead) {
      leads_.charge(*work.lead, Seconds{Clock::now() - work.start}.count(), found_something);
    } else {
      count(work.order);
    }
    return {};
  }

  Status finish_fuzzer(const Work& work, Answer answer) {
    spent_on_fuzzers_ += Clock::now() - work.start;
    const std::string& program = work.order.fuzzer;
    if (answer.judgements.empty()) answer.judgements = {{fuzzer_row(program), Verdict::inconclusive("its job died")}};
    ledger_.count(answer.judgements.front(), false);
    // It would only fail in the same way again.
    if (!answer.judgements.front().verdict.agrees()) std::erase(plan_.fuzzers, program);
    return answer.examined ? add(std::move(*answer.examined)) : Status{};
  }

  Status add(Examined examined) {
    LOCKSTEP_ASSIGN(const CampaignFinding* const added, ledger_.add(std::move(examined)));
    if (added != nullptr) watcher_.stored(*added);
    return {};
  }

  void count(Order& order) {
    const MixTask task = plan_.mix.task(order.task);
    for (Judgement& judgement : order.judgements) {
      judgement.decisive = judgement.decisive && task.source.batch.decisive;
      ledger_.count(judgement, task.source.is_private);
    }
    campaign_.unfinished.erase(order.task);
    if (order.task < first_new_task_) ledger_.drop_unexamined(task.source.batch.name(task.index));
  }

  // A failure that was seen must not be lost because its examination was cut off.
  Status keep_failures_in_hand() {
    for (std::optional<Work>& work : work_) {
      if (work && work->order.kind == Order::Kind::Examine) LOCKSTEP_TRY(finish_examination(std::move(*work), {}));
    }
    return {};
  }

  SearchPlan plan_;
  const CampaignOptions& options_;
  Campaign& campaign_;
  Ledger& ledger_;
  const CampaignWatcher& watcher_;
  std::vector<std::optional<Work>> work_;  // of each job
  std::deque<std::uint64_t> resumed_;
  std::uint64_t next_fuzzer_;
  std::uint64_t first_new_task_ = campaign_.next_task;
  double seconds_before_ = campaign_.seconds;
  Clock::time_point start_ = Clock::now();
  Seconds spent_on_fuzzers_{};
  Leads leads_{work_.size()};
};

}  // namespace

Status search(SearchPlan plan, Campaign& campaign, Ledger& ledger, const CampaignWatcher& watcher) {
  return Search{std::move(plan), campaign, ledger, watcher}.run();
}

}  // namespace lockstep::lab
