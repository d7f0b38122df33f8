#include "lab/replay/replay_batches.hpp"

#include <memory>

#include "fuzz/mutators/listing.hpp"
#include "fuzz/requests/growing_requests.hpp"
#include "fuzz/requests/stage_requests.hpp"
#include "fuzz/sweeps/sweep.hpp"
#include "lab/check/cost_batches.hpp"
#include "lab/check/request_batches.hpp"
#include "lab/inputs.hpp"
#include "lab/replay/replay_check.hpp"
#include "oracles/checks/compiles.hpp"
#include "oracles/requests/request_program.hpp"

namespace lockstep::lab {
namespace {

constexpr std::string_view lost_row = "requests: compiled";
// After this many, a job of `check` has its finding, and waits no more for the full limit.
constexpr unsigned hangs_worth_waiting_for = 2;

Judgement judgement_of(std::string row, Replayed replayed) {
  Judgement judgement{std::move(row), std::move(replayed.verdict)};
  if (!judgement.verdict.is_mismatch()) return judgement;
  const RequestCase& test = replayed.shown_by;
  judgement.case_file = to_toml(test);
  judgement.instructions = fuzz::Listing{test.request.program.code}.size();
  judgement.is_private = test.is_private;
  judgement.listing = short_listing(test);
  return judgement;
}

using MakeCase = std::function<RequestCase(std::uint64_t index)>;

// Without a `source`, rows are named after the stages.
Batch compiled(const std::string& source, std::uint64_t count, const MakeCase& make, bool thorough) {
  const auto hangs = std::make_shared<unsigned>(0);
  const auto judge = [=](std::uint64_t index, Bench& bench) {
    RequestCase test = make(index);
    const std::string row = source.empty() ? request::stage_name(test.request.program.stage) + " requests" : source;
    ReplayEffort effort = thorough ? thorough_replay : ReplayEffort{};
    effort.hurried = !thorough && count != endless && *hangs >= hangs_worth_waiting_for;
    Replayed replayed = check_on_replay_tool(std::move(test), *replay_tool_of(bench.subject), effort);
    if (replayed.verdict.signature == hang_signature) {
      ++*hangs;
      if (effort.hurried) replayed.verdict = Verdict::inconclusive("it was cut short, as hangs are already reported");
    }
    return std::vector{judgement_of(row + ": compiled", std::move(replayed))};
  };
  const auto case_file = [=](std::uint64_t index) {
    RequestCase test = make(index);
    if (!test.finding) test.finding = FindingNote{std::string{compiles_check}};
    return to_toml(test);
  };
  return {.row = std::string{lost_row}, .count = count, .judge = judge, .case_file = case_file};
}

void number(Batch& batch, std::string_view kind, const Numbers& numbers, const std::string& arguments) {
  batch.name = [=, kind = std::string{kind}](std::uint64_t index) {
    return fmt::format("{}-{}-{}", kind, numbers.seed, numbers.first + index);
  };
  batch.replay = [=](std::uint64_t index) {
    return fmt::format("{} --cases 1 --seed {} --first {}", arguments, numbers.seed, numbers.first + index);
  };
}

}  // namespace

Result<std::unique_ptr<ReplaySubject>> open_replay_tool(std::string_view subject, std::vector<std::string>& warnings) {
  LOCKSTEP_ASSIGN(auto tool, ReplaySubject::open(subject.substr(replay_prefix.size())));
  for (std::string& warning : tool->warnings()) warnings.push_back(std::move(warning));
  return tool;
}

Result<StoredRequests> load_for_replay(const std::vector<std::string>& paths, const ReplaySubject& tool,
                                       std::vector<std::string>& warnings) {
  LOCKSTEP_ASSIGN(const auto files, expand_paths(paths, {".toml", ".req"}));
  StoredRequests stored;
  std::size_t left_out = 0;
  for (const std::string& file : files) {
    LOCKSTEP_ASSIGN(const std::vector<AnyCase> cases, load_cases(file, warnings));
    for (const AnyCase& any : cases) {
      if (std::optional<RequestCase> test = as_request(any, tool)) {
        stored.files.push_back(file);
        stored.cases.push_back(std::move(*test));
      } else {
        ++left_out;
      }
    }
  }
  if (stored.cases.empty()) return bad_input("{}: a replay tool takes only requests and programs", paths.front());
  if (left_out != 0)
    warnings.push_back(fmt::format("{} cases are neither requests nor programs, and are left out", left_out));
  return stored;
}

Batch replayed_files(const std::string& source, StoredRequests stored, bool thorough) {
  const auto shared = std::make_shared<const StoredRequests>(std::move(stored));
  Batch batch =
      compiled(source, shared->cases.size(), [shared](std::uint64_t index) { return shared->cases[index]; }, thorough);
  batch.name = [shared](std::uint64_t index) { return shared->cases[index].name; };
  batch.replay = [shared](std::uint64_t index) { return shell_quoted(shared->files[index]); };
  return batch;
}

Batch replayed_requests(const Numbers& numbers, std::uint32_t version) {
  const auto make = [=](std::uint64_t index) {
    fuzz::Choices choices = fuzz::Choices::for_case(numbers.seed, numbers.first + index);
    return RequestCase{.request = fuzz::any_stage_request(choices, version)};
  };
  Batch batch = compiled("", numbers.count, make, false);
  number(batch, "request", numbers, fmt::format("--only {}", requests_batch));
  return batch;
}

Batch replayed_mutants(const Numbers& numbers, std::vector<RequestCase> seeds, const std::vector<std::string>& paths) {
  const auto shared = std::make_shared<const std::vector<RequestCase>>(std::move(seeds));
  const auto make = [=](std::uint64_t index) {
    fuzz::Choices choices = fuzz::Choices::for_case(numbers.seed, numbers.first + index);
    return RequestCase{.request = fuzz::mutant_of_any_stage(*shared, choices), .is_private = true};
  };
  Batch batch = compiled("own mutants", numbers.count, make, false);
  std::string arguments;
  for (const std::string& path : paths) arguments += shell_quoted(path) + ' ';
  number(batch, "mutant", numbers, fmt::format("{}--only {}", arguments, requests_batch));
  return batch;
}

Result<Batch> replayed_sweeps(const Numbers& numbers, const std::string& opcodes, std::uint32_t version) {
  LOCKSTEP_ASSIGN(const auto swept, fuzz::swept_opcodes(opcodes));
  const auto make = [=](std::uint64_t index) {
    const std::uint64_t turn = numbers.first + index;
    const fuzz::Sweep sweep = fuzz::numbered_sweep(swept[turn % swept.size()], numbers.seed, turn / swept.size());
    return RequestCase{.request = to_request(sweep.program, request::Stage::Compute, version)};
  };
  Batch batch = compiled("sweeps", numbers.count != 0 ? numbers.count : swept.size(), make, false);
  number(batch, "sweep", numbers, "--opcodes " + shell_quoted(opcodes));
  return batch;
}

Batch replayed_growth(const Numbers& numbers) {
  const auto judge = [=](std::uint64_t index, Bench& bench) {
    ReplaySubject& tool = *replay_tool_of(bench.subject);
    const std::string row{cost_check};
    if (tool.abilities().hangs_at_once) {
      return std::vector<Judgement>{{row, Verdict::inconclusive("the tool does not end even on an empty shader")}};
    }
    const std::uint64_t turn = numbers.first + index;
    const std::uint32_t wave_size = fuzz::Choices::for_case(numbers.seed, turn).pick({32U, 64U});
    RequestCase test = growing_case(turn % fuzz::growing_shapes, wave_size, tool);
    return std::vector{judgement_of(row, check_on_replay_tool(std::move(test), tool))};
  };
  Batch batch{.row = std::string{cost_check}, .count = numbers.count, .judge = judge};
  number(batch, cost_check, numbers, fmt::format("--only {}", cost_check));
  return batch;
}

}  // namespace lockstep::lab
