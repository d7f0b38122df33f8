#include "fuzz/reduce/isolated_check.hpp"

#include "gpu_exec/process/message.hpp"

namespace lockstep::fuzz {

Verdict lost_check(const process::Reply& reply) {
  const char* signature = reply.outcome == process::Outcome::TimedOut      ? "compile-hang"
                          : reply.outcome == process::Outcome::OutOfMemory ? "out-of-memory"
                                                                           : "crash";
  return Verdict::mismatch(signature, "the process that was checking this case " + reply.reason);
}

Verdict IsolatedCheck::operator()(const Bytes& request) {
  if (!limits_) return check_(request);
  if (!child_ || !child_->running()) {
    auto started = process::Child::start([this](const process::Channel& channel) {
      while (const std::optional<Bytes> next = channel.receive()) {
        const Verdict verdict = check_(*next);
        if (!channel.send(process::MessageWriter{}.put(verdict.kind, verdict.signature, verdict.explanation).take())) {
          return;
        }
      }
    });
    if (!started) return Verdict::inconclusive(started.error().message);
    child_ = std::move(*started);
  }
  const process::Reply reply = child_->ask(request, *limits_);
  if (reply.outcome != process::Outcome::Answered) return lost_check(reply);
  Verdict verdict;
  process::MessageReader{reply.message}.get(verdict.kind, verdict.signature, verdict.explanation);
  return verdict;
}

}  // namespace lockstep::fuzz
