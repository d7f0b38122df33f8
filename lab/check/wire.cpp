#include "lab/check/wire.hpp"

#include "gpu_exec/process/message.hpp"

namespace lockstep::lab {
namespace {

auto with_fields(auto& judgement, auto use) {
  auto& verdict = judgement.verdict;
  use(judgement.row, verdict.kind, verdict.signature, verdict.explanation, judgement.comparisons, judgement.decisive,
      judgement.program, judgement.opcodes, judgement.case_file, judgement.listing, judgement.instructions,
      judgement.is_private);
}

}  // namespace

Bytes pack(const JobReply& reply) {
  process::MessageWriter writer;
  writer.put(reply.device, reply.subject_version, reply.judgements.size());
  for (const Judgement& each : reply.judgements)
    with_fields(each, [&](const auto&... fields) { writer.put(fields...); });
  return writer.take();
}

JobReply unpack(const Bytes& bytes) {
  process::MessageReader reader{bytes};
  JobReply reply;
  std::size_t count = 0;
  reader.get(reply.device, reply.subject_version, count);
  reply.judgements.resize(count);
  for (Judgement& each : reply.judgements) with_fields(each, [&](auto&... fields) { reader.get(fields...); });
  return reply;
}

}  // namespace lockstep::lab
