#include "oracles/checks/out_of_memory.hpp"

#include "gpu_exec/process/child.hpp"
#include "gpu_exec/process/message.hpp"
#include "lockstep/allocation_failure.hpp"

namespace lockstep {
namespace {

using Compile = std::function<Result<CompiledShader>()>;

enum class Ending : std::uint8_t { Right, WrongResult, Escaped, Leak };

bool same_result(const Result<CompiledShader>& a, const Result<CompiledShader>& b) {
  if (a && b) return a->module == b->module && a->buffer_sizes == b->buffer_sizes;
  return !a && !b && a.error().kind == b.error().kind && a.error().message == b.error().message;
}

Ending compile_with_failure(const Compile& compile, const Result<CompiledShader>& wanted, FailurePoint point) {
  bool right = true;
  const AllocationCounts counts = watch_for_leaks(
      [&] {
        const Result<CompiledShader> got = compile();
        right = right && (same_result(got, wanted) || (!got && got.error().kind == ErrorKind::OutOfMemory));
      },
      point);
  if (counts.threw) return Ending::Escaped;
  if (!right) return Ending::WrongResult;
  return counts.live > 0 ? Ending::Leak : Ending::Right;
}

Verdict verdict_on(const process::Reply& reply, FailurePoint point) {
  const auto mismatch = [&](const char* signature, std::string_view what) {
    return Verdict::mismatch(signature, fmt::format("when {}, the compile {}", describe(point), what));
  };
  if (reply.outcome != process::Outcome::Answered) return mismatch("out-of-memory-crash", reply.reason);
  Ending ending{};
  process::MessageReader{reply.message}.get(ending);
  switch (ending) {
    case Ending::Right: break;
    case Ending::WrongResult:
      return mismatch("out-of-memory-wrong-result", "neither gives its usual result nor reports out of memory");
    case Ending::Escaped: return mismatch("out-of-memory-escaped", "lets std::bad_alloc escape");
    case Ending::Leak: return mismatch("out-of-memory-leak", "leaves memory that is never freed");
  }
  return Verdict::agree();
}

}  // namespace

OutOfMemoryResult check_out_of_memory(const Compile& compile, std::optional<std::uint64_t> suspect) {
  // The first compile also builds the tables that last, so that indices do not depend on what ran before.
  const Result<CompiledShader> wanted = compile();
  const std::uint64_t allocations = watch_allocations([&] { static_cast<void>(compile()); }).attempts;
  if (allocations == 0) return {Verdict::inconclusive("the compile allocates nothing")};

  const auto child = process::Child::start([&](const process::Channel& channel) {
    while (const std::optional<Bytes> request = channel.receive()) {
      FailurePoint point;
      process::MessageReader{*request}.get(point);
      if (!channel.send(process::MessageWriter{}.put(compile_with_failure(compile, wanted, point)).take())) return;
    }
  });
  if (!child) return {Verdict::inconclusive(child.error().message)};

  OutOfMemoryResult result;
  const auto survives = [&](FailurePoint point) {
    ++result.failures;
    result.verdict = verdict_on((*child)->ask(process::MessageWriter{}.put(point).take(), {}), point);
    if (result.verdict.is_mismatch()) result.failing_allocation = point.index;
    return result.verdict.agrees();
  };
  const auto survives_both = [&](std::uint64_t index) {
    return survives({index, Failing::Once}) && survives({index, Failing::Persistently});
  };
  if (suspect && *suspect < allocations && !survives_both(*suspect)) return result;
  for (std::uint64_t index = 0; index < allocations; ++index) {
    if (index != suspect && !survives_both(index)) return result;
  }
  if (!wanted) result.verdict = Verdict::unsupported("the program is refused: " + wanted.error().message);
  return result;
}

}  // namespace lockstep
