#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "lab/check/batch.hpp"
#include "oracles/case/request_case.hpp"
#include "oracles/subjects/replay_subject.hpp"

// The cases for a replay tool. Each batch needs a bench whose subject is one.
namespace lockstep::lab {

Result<std::unique_ptr<ReplaySubject>> open_replay_tool(std::string_view subject, std::vector<std::string>& warnings);

struct StoredRequests {
  std::vector<std::string> files;  // that of each case
  std::vector<RequestCase> cases;
};

// The requests and programs in these files and folders, of which there must be one. `warnings` learns of the rest.
Result<StoredRequests> load_for_replay(const std::vector<std::string>& paths, const ReplaySubject& tool,
                                       std::vector<std::string>& warnings);

// Those that a user names are run more often than those of the corpus.
Batch replayed_files(const std::string& source, StoredRequests stored, bool thorough);

struct Numbers {
  std::uint64_t seed = 0;
  std::uint64_t first = 0;
  std::uint64_t count = 0;
};

// Of every stage, fresh and mutated.
Batch replayed_requests(const Numbers& numbers, std::uint32_t version);
// They are private. `paths` is where the seeds came from.
Batch replayed_mutants(const Numbers& numbers, std::vector<RequestCase> seeds, const std::vector<std::string>& paths);
Result<Batch> replayed_sweeps(const Numbers& numbers, const std::string& opcodes, std::uint32_t version);
// The shapes in turn.
Batch replayed_growth(const Numbers& numbers);

}  // namespace lockstep::lab
