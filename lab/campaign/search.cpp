// A task is counted only when all is known about it, examination included. Until then it is among the campaign's
// unfinished tasks, so a run that is killed at any moment is resumed without a gap and without counting twice.
#include "lab/campaign/search.hpp"

#include <algorithm>
#include <deque>

#include "fuzz/reduce/isolated_check.hpp"
#include "lab/campaign/fuzzers.hpp"
#include "lab/campaign/orders.hpp"
#include "lab/interruption.hpp"
#include "lab/jobs.hpp"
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

// Parts of the jobs' time.
constexpr double second_looks_share = 0.1;  // for failures that an earlier finding would explain
constexpr double fuzzers_share = 0.15;
// One fault can have many signatures. With this many new ones of a kind the run is red anyway, and further failures of
// that kind only get second looks; with the second number, none.
constexpr std::size_t plenty_of_findings = 8;
constexpr std::size_t most_findings = 50;

struct Work {
  Order order;
  Clock::time_point start = Clock::now();
  bool second_look = false;
  bool in_base = false;
};

// A limit that was reached once, or a kill from outside, says nothing about the subject if the case then passes.
bool may_be_chance(const Verdict& verdict) {
  return verdict.signature == "compile-hang" || verdict.signature == "out-of-memory" ||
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

  [[nodiscard]] bool worth_waiting() const {
    return std::ranges::any_of(work_, [&](const std::optional<Work>& work) {
      return work && -time_left() < (work->order.kind == Order::Kind::Search ? search_grace : examination_grace);
    });
  }

  // Whether work of this sort, finished or in hand, has had less than its share of the jobs' time.
  [[nodiscard]] bool within_share(double share, Seconds spent, bool (*is_such)(const Work&)) const {
    std::size_t in_hand = 0;
    for (const std::optional<Work>& work : work_) in_hand += work && is_such(*work) ? 1 : 0;
    const double allowed_jobs = share * static_cast<double>(work_.size());
    return static_cast<double>(in_hand) < allowed_jobs && spent < allowed_jobs * elapsed();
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
    while (!interrupted() && (wants_more() || worth_waiting())) {
      for (auto job = jobs.idle_job(); job && wants_more(); job = jobs.idle_job()) {
        if (std::optional<Order> order = next_order()) LOCKSTEP_TRY(give(jobs, *job, {std::move(*order)}));
      }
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
    return Order{Order::Kind::Search, task};
  }

  std::optional<Order> next_fuzzer_slice() {
    const Seconds slice = std::clamp<Seconds>(options_.time.value_or(100s) / 30, 1s, 30s);
    const auto is_fuzzer = [](const Work& work) { return work.order.kind == Order::Kind::Fuzzer; };
    // The subject comes first, so that even the shortest run compares something.
    if (plan_.fuzzers.empty() || campaign_.checks.empty() || time_left() < slice) return std::nullopt;
    if (!within_share(fuzzers_share, spent_on_fuzzers_, is_fuzzer)) return std::nullopt;
    ++next_fuzzer_;
    return Order{.kind = Order::Kind::Fuzzer,
                 .task = mix(next_fuzzer_),
                 .time = std::chrono::floor<std::chrono::seconds>(slice),
                 .fuzzer = plan_.fuzzers[next_fuzzer_ % plan_.fuzzers.size()]};
  }

  Status give(Jobs& jobs, std::size_t job, Work work) {
    const Order& order = work_[job].emplace(std::move(work)).order;
    const bool searching = order.kind == Order::Kind::Search;
    const process::Limits limits =
        searching ? limits_for(plan_.mix.task(order.task).source.cpu_limit) : process::Limits{1h, {}, job_memory_bytes};
    return jobs.give(job, pack(order), limits);
  }

  Status finish(Jobs& jobs, const Jobs::Finished& finished) {
    Work work = std::exchange(work_[finished.job], std::nullopt).value_or(Work{});
    const bool answered = finished.reply.outcome == process::Outcome::Answered;
    Answer answer = answered ? unpack_answer(finished.reply.message) : Answer{};
    campaign_.cpu_seconds += answer.cpu_seconds;
    if (work.second_look) spent_on_second_looks_ += Clock::now() - work.start;
    if (work.order.kind == Order::Kind::Fuzzer) return finish_fuzzer(work, std::move(answer));
    if (work.order.kind == Order::Kind::Examine) return finish_examination(std::move(work), std::move(answer));

    const MixTask task = plan_.mix.task(work.order.task);
    if (!answered) answer.judgements = {{task.source.batch.row, fuzz::lost_check(finished.reply)}};
    Work next{.order = {Order::Kind::Examine, work.order.task, {}, std::move(answer.judgements)},
              .in_base = answer.in_base};
    if (const auto failure = failure_in(next.order.judgements, task)) {
      if (CampaignFinding* const blamed = blame_without_looking(failure->judgement, next)) {
        ++blamed->hits;
      } else {
        const Seconds time = std::min(longest_reduction, std::max(time_left(), Seconds{}) + reduction_grace);
        next.order.time = std::chrono::ceil<std::chrono::milliseconds>(time);
        return give(jobs, finished.job, std::move(next));
      }
    }
    count(next.order);
    return {};
  }

  // Null if the failure is to be examined. One that nothing explains always is, while the run could still be green.
  CampaignFinding* blame_without_looking(const Judgement& failure, Work& examination) {
    CampaignFinding* suspect = ledger_.suspect_for(failure, examination.in_base);
    const std::vector<CampaignFinding*> failing = ledger_.failing_like(failure);
    if (suspect == nullptr && failing.size() >= plenty_of_findings) suspect = failing.front();
    if (suspect == nullptr) return nullptr;
    examination.second_look =
        time_left() > 0s && failing.size() < most_findings &&
        within_share(second_looks_share, spent_on_second_looks_, [](const Work& work) { return work.second_look; });
    return examination.second_look ? nullptr : suspect;
  }

  Status finish_examination(Work work, Answer answer) {
    const MixTask task = plan_.mix.task(work.order.task);
    const Failure failure = failure_in(work.order.judgements, task).value_or(Failure{});
    const bool job_died = !answer.examined;
    Examined examined = std::move(answer.examined).value_or(unexamined(failure, options_.subject, "not examined yet"));
    CampaignFinding& finding = examined.finding;
    finding.name = task.source.batch.name(task.index);
    finding.replay_flags += options_.terms.flags();
    CampaignFinding* const suspect = ledger_.suspect_for(failure.judgement, work.in_base || finding.in_base);
    if (job_died) {
      // The task stays unfinished, so the next run tries again.
      finding.examined = false;
      return suspect != nullptr ? Status{} : add(std::move(examined));
    }
    if (!finding.reproduced && may_be_chance(failure.judgement.verdict)) {
      for (Judgement& each : work.order.judgements) {
        if (each.verdict.is_mismatch()) each.verdict = Verdict::inconclusive("only once, " + each.verdict.explanation);
      }
    } else if (suspect != nullptr && !finding.reduced) {
      ++suspect->hits;  // half a reduction has a signature of its own, but is no news
    } else {
      LOCKSTEP_TRY(add(std::move(examined)));
    }
    count(work.order);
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
  Seconds spent_on_second_looks_{};
  Seconds spent_on_fuzzers_{};
};

}  // namespace

Status search(SearchPlan plan, Campaign& campaign, Ledger& ledger, const CampaignWatcher& watcher) {
  return Search{std::move(plan), campaign, ledger, watcher}.run();
}

}  // namespace lockstep::lab
