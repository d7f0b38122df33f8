#include "lab/campaign/orders.hpp"

#include <algorithm>

#include "gpu_exec/process/message.hpp"
#include "lab/campaign/fuzzers.hpp"
#include "lab/check/wire.hpp"
#include "lab/provenance.hpp"
#include "lab/reduce/hasty_reduction.hpp"
#include "oracles/checks/execution.hpp"

namespace lockstep::lab {
namespace {

bool is_mismatch(const Judgement& judgement) { return judgement.verdict.is_mismatch(); }

Order unpack_order(const Bytes& bytes) {
  Order order;
  Bytes judgements;
  process::MessageReader{bytes}
      .get(order.kind, order.task, order.time, judgements, order.fuzzer, order.hasty)
      .get(order.suspects.alike, order.suspects.others, order.suspects.common);
  order.judgements = unpack(judgements).judgements;
  return order;
}

Answer search(const MixTask& task, bool hasty, Workbench& workbench) {
  Bench bench = hasty ? in_haste(workbench.bench(task.setup)) : workbench.bench(task.setup);
  Answer answer{task.source.batch.judge(task.index, bench)};
  if (task.setup.on_driver) {
    // The other checks do not depend on the host, and the same case runs on the machine too.
    std::erase_if(answer.judgements, [](const Judgement& each) { return !each.row.ends_with("execution"); });
    for (Judgement& each : answer.judgements) {
      each.row = is_within_tolerance(each.verdict) ? tolerant_row("driver") : "driver: execution";
    }
  }
  if (const auto failure = failure_in(answer.judgements, task)) answer.in_base = base_fails_too(*failure, workbench);
  return answer;
}

Answer examine_task(const Order& order, const MixTask& task, Workbench& workbench) {
  std::optional<Failure> failure = failure_in(order.judgements, task);
  if (!failure) return {};
  const Batch& batch = task.source.batch;
  if (failure->judgement.case_file.empty() && batch.case_file) {
    const auto make = [&] { return process::MessageWriter{}.put(batch.case_file(task.index)).take(); };
    if (const auto reply = in_child(make, limits_for(failure->cpu_limit))) {
      process::MessageReader{reply->message}.get(failure->judgement.case_file);
    }
  }
  return {.examined = examine(*failure, workbench, order.time)};
}

}  // namespace

Bytes pack(const Order& order) {
  const Bytes judgements = pack(JobReply{{}, order.judgements});
  return process::MessageWriter{}
      .put(order.kind, order.task, order.time, judgements, order.fuzzer, order.hasty)
      .put(order.suspects.alike, order.suspects.others, order.suspects.common)
      .take();
}

Answer unpack_answer(const Bytes& bytes) {
  Answer answer;
  Bytes judgements;
  Bytes examined;
  process::MessageReader{bytes}
      .get(judgements, answer.in_base, examined, answer.cpu_seconds)
      .get(answer.sifted.standing, answer.sifted.suspect, answer.sifted.case_file);
  answer.judgements = unpack(judgements).judgements;
  answer.examined = unpack_examined(examined);
  return answer;
}

Judgement* first_mismatch(std::vector<Judgement>& judgements) {
  const auto failed = std::ranges::find_if(judgements, is_mismatch);
  return failed == judgements.end() ? nullptr : &*failed;
}

std::optional<Failure> failure_in(const std::vector<Judgement>& judgements, const MixTask& task) {
  const auto failed = std::ranges::find_if(judgements, is_mismatch);
  if (failed == judgements.end()) return std::nullopt;
  return Failure{*failed, task.setup, task.source.cpu_limit, task.source.is_private};
}

Bytes carry_out(const Bytes& packed, const Mix& mix, const std::string& corpora, Workbench& workbench) {
  const double before = cpu_seconds();
  const Order order = unpack_order(packed);
  Answer answer;
  if (order.kind == Order::Kind::Search) {
    answer = search(mix.task(order.task), order.hasty, workbench);
  } else if (order.kind == Order::Kind::Sift) {
    const std::optional<Failure> failure = failure_in(order.judgements, mix.task(order.task));
    answer.sifted = sift(failure.value_or(Failure{}), order.suspects, workbench);
  } else if (order.kind == Order::Kind::Examine) {
    answer = examine_task(order, mix.task(order.task), workbench);
  } else {
    const auto time = std::chrono::ceil<std::chrono::seconds>(order.time);
    FuzzerSlice slice = run_fuzzer(order.fuzzer, corpora, order.task, time, workbench);
    answer = {.judgements = {std::move(slice.judgement)}, .examined = std::move(slice.examined)};
  }
  const Bytes judgements = pack(JobReply{{}, std::move(answer.judgements)});
  return process::MessageWriter{}
      .put(judgements, answer.in_base, pack(answer.examined), cpu_seconds() - before)
      .put(answer.sifted.standing, answer.sifted.suspect, answer.sifted.case_file)
      .take();
}

}  // namespace lockstep::lab
