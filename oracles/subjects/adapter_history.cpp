#include "oracles/subjects/adapter_history.hpp"

#include <algorithm>

#include "recompiler/support/files.hpp"

namespace lockstep {
namespace {

// These bound a job's memory, and the time of the replays to three times that of the requests kept.
constexpr std::size_t most_requests = 1024;
constexpr std::uint64_t most_bytes = 32 << 20;

std::uint64_t bytes_of(const adapter::Request& request) {
  std::uint64_t bytes = 4 * request.code.size();
  for (const adapter::Region& region : request.regions) bytes += region.contents.size();
  return bytes;
}

Error with_note(Error error, const std::string& note) {
  error.message += note;
  return error;
}

}  // namespace

void RequestHistory::add(adapter::Request request) {
  ++sent_;
  bytes_ += bytes_of(request);
  requests_.push_back(std::move(request));
  while (requests_.size() > most_requests || (bytes_ > most_bytes && requests_.size() > 1)) {
    bytes_ -= bytes_of(requests_.front());
    requests_.pop_front();
  }
}

Result<bool> RequestHistory::crashes_with_last(std::size_t count, const process::Command& command) const {
  LOCKSTEP_ASSIGN(const auto fresh, AdapterProcess::start(command));
  for (std::size_t i = requests_.size() - count; i < requests_.size() && fresh->is_ready(); ++i) {
    const Result<adapter::Answer> answer = fresh->answer(requests_[i]);
    if (!answer && !fresh->crashed()) return answer.error();
  }
  return fresh->crashed();
}

std::string RequestHistory::save_last(std::size_t count, const std::string& file) const {
  if (file.empty()) return {};
  std::string frames = adapter::wire::encode(adapter::Greeting{});
  for (std::size_t id = 1; id <= count; ++id) {
    adapter::Request request = requests_[requests_.size() - count + id - 1];
    request.id = id;
    frames += adapter::wire::encode(std::move(request));
  }
  const Status written = write_file(file, Bytes(frames.begin(), frames.end()));
  return written ? "\nTo repeat it, give the adapter this file as its input: " + file
                 : "\nThe requests were not saved: " + written.error().message;
}

Error RequestHistory::explain(const Error& crash, const process::Command& command, const std::string& file) const {
  if (sent_ == 1) return with_note(crash, save_last(1, file));
  for (std::size_t count = 1;; count = std::min(2 * count, requests_.size())) {
    const Result<bool> crashes = crashes_with_last(count, command);
    if (!crashes)
      return with_note(crash, "\nIts replay in a fresh process failed otherwise: " + crashes.error().message);
    if (*crashes && count == 1) return with_note(crash, "\nSo does a fresh process." + save_last(1, file));
    if (*crashes) {
      const std::string how = verdict_of_misbehaviour(crash).value_or(Verdict::agree()).explanation;
      return misbehaved(Misbehaviour::HistoryCrash,
                        fmt::format("answers this request in a fresh process, but crashes when the {} before it are "
                                    "replayed too. At first {}{}",
                                    count - 1, how, save_last(count, file)));
    }
    if (count == requests_.size()) {
      return with_note(
          crash, fmt::format("\nA fresh process does not, even with the last {} of its {} requests.", count, sent_));
    }
  }
}

}  // namespace lockstep
