#include "lab/campaign/triage.hpp"

#include "gpu_exec/process/message.hpp"
#include "lab/check/program_batches.hpp"
#include "lab/inputs.hpp"
#include "lab/reduce/hasty_reduction.hpp"
#include "lab/reduce/noted_check.hpp"
#include "lab/replay/replay_reduction.hpp"
#include "oracles/checks/difference.hpp"
#include "oracles/checks/truth.hpp"

namespace lockstep::lab {
namespace {

using Side = Workbench::Side;

constexpr std::size_t listed_lanes = 16;

void with_fields(auto& examined, auto use) {
  auto& each = examined.finding;
  use(examined.contents, each.signature, each.kind, each.check, each.name, each.file, each.explanation, each.listing,
      each.instructions, each.replay_flags, each.fuzzer, each.driver, each.reproduced, each.reduced, each.is_private,
      each.in_base);
}

void put_lanes(process::MessageWriter& writer, const std::vector<LaneDifference>& lanes) {
  writer.put(lanes.size());
  for (const LaneDifference& lane : lanes) writer.put(lane.place, lane.expected, lane.actual);
}

std::vector<LaneDifference> get_lanes(process::MessageReader& reader) {
  std::size_t count = 0;
  reader.get(count);
  std::vector<LaneDifference> lanes(count);
  for (LaneDifference& lane : lanes) reader.get(lane.place, lane.expected, lane.actual);
  return lanes;
}

std::string replay_flags(const std::string& subject, const Setup& setup) {
  std::string flags = subject == "builtin" ? "" : " --subject " + shell_quoted(subject);
  if (!setup.on_driver) flags += " --on machine";
  if (setup.subgroup != Setup{}.subgroup) flags += fmt::format(" --subgroup {}", setup.subgroup);
  if (setup.floats != Setup{}.floats) flags += " --float-profile " + setup.floats;
  if (!setup.target.empty()) flags += " --target " + setup.target;
  return flags;
}

bool fails_as(const Verdict& verdict, const std::string& kind) {
  return verdict.is_mismatch() && verdict.signature == kind;
}

// Of the first input set that has any.
std::vector<LaneDifference> differing_lanes(const ProgramCase& program, Bench bench) {
  const Shader& shader = program.shader;
  const Truth truth = bench.truth_of(program);
  const ExecutionOptions options{*target_for(program, bench), false};
  std::vector<LaneDifference> lanes;
  for (std::size_t i = 0; i < program.inputs.size() && lanes.empty(); ++i) {
    const interp::Outcome& outcome = truth.outcomes[i];
    if (outcome.ending != interp::Ending::Finished) continue;
    const Memory before = initial_memory(shader, program.inputs[i]);
    Execution run = compile_and_execute(shader, {before}, outcome.control_steps, bench.subject, bench.host, options);
    while (!run.failure && lanes.size() < listed_lanes) {
      const auto word = compare_result(program, truth, i, run.memories[0]).wrong;
      if (!word) break;
      store(run.memories[0][word->region], word->offset, word->expected);
      const Region& region = shader.regions[word->region];
      interp::Options watching = bench.interpreter;
      watching.watch = region.address + word->offset;
      const auto writer = interp::run(shader, before, watching).watched_writer;
      const std::string who =
          writer ? fmt::format("lane {} of wave {} in group {}", writer->lane, writer->wave, writer->group) : "no lane";
      lanes.push_back({fmt::format("{}, {} + {:#x}", who, region.name, word->offset), word->expected, word->actual});
    }
  }
  return lanes;
}

class Examination {
 public:
  Examination(const Failure& failure, AnyCase test, Workbench& workbench)
      : failure_(failure), workbench_(workbench), test_(std::move(test)), setup_(failure.setup) {}

  Examined run(std::chrono::milliseconds reduction_time) && {
    const std::string subject = workbench_.bench(setup_).subject.name();
    finding_ = unexamined(failure_, subject, "not reproduced").finding;
    FindingNote& note = note_of(test_);
    note.subject = subject;
    note.signature = finding_.kind;
    if (const Verdict again = judge(setup_); again.is_mismatch()) {
      note.signature = finding_.kind = again.signature;
      finding_.signature = again.signature + " (not reduced)";
      finding_.explanation = again.explanation;
      finding_.reproduced = true;
      choose_setup();
      finding_.in_base = workbench_.has_base() && fails_as(judge(setup_, Side::Base), finding_.kind);
      reduce(reduction_time);
    }
    ask_driver();
    describe_program();
    finding_.replay_flags = replay_flags(subject, setup_);
    finding_.file = "case.toml";
    return {std::move(finding_), case_text(test_)};
  }

 private:
  // Twice the search's limit, so that a case that is merely slow is not taken for a hang.
  [[nodiscard]] process::Limits limits() const { return limits_for(2 * failure_.cpu_limit); }

  Verdict judge(const Setup& setup, Side side = Side::Head) {
    return workbench_.judge_isolated(test_, setup, side, limits());
  }

  ReplaySubject* replay_tool() { return replay_tool_of(workbench_.bench(setup_).subject); }

  // The machine reduces far faster than a driver, and every driver can replay a finding for the portable target.
  void choose_setup() {
    if (replay_tool() != nullptr) {
      setup_ = {};
      return;
    }
    const Setup& found = failure_.setup;
    const Setup plain{.target = "portable"};
    const Setup same_machine{.subgroup = found.subgroup, .floats = found.floats, .target = "portable"};
    if (finding_.kind == "compile-hang") {
      setup_.on_driver = false;  // each try would cost the whole limit
    } else if (fails_as(judge(plain), finding_.kind)) {
      setup_ = plain;
    } else if (!found.on_driver && same_machine != plain && fails_as(judge(same_machine), finding_.kind)) {
      setup_ = same_machine;
    }
    if (!std::holds_alternative<ProgramCase>(test_)) return;
    // A program's file holds its target, so that no flag is needed for it.
    const Bench bench = workbench_.bench(setup_);
    note_of(test_).target = bench.target.value_or(bench.host.target()).name;
    if (note_of(test_).check == "execution") setup_.target.clear();
  }

  void reduce(std::chrono::milliseconds time) {
    const bool base_must_pass = workbench_.has_base() && !finding_.in_base;
    const auto check = [&](const AnyCase& test, Bench& bench) {
      Verdict verdict = run_noted_check(test, bench);
      if (!base_must_pass || !verdict.is_mismatch()) return verdict;
      const bool slipped = fails_as(workbench_.judge(test, setup_, Side::Base), verdict.signature);
      return slipped ? Verdict::inconclusive("the base fails it too") : verdict;
    };
    const auto base_fails = [&](const AnyCase& test, const Verdict& verdict) {
      return base_must_pass && fails_as(workbench_.judge(test, setup_, Side::Base), verdict.signature);
    };
    const fuzz::ReduceOptions budget{.time = time, .isolation = limits_for(failure_.cpu_limit)};
    auto reduced = replay_tool() != nullptr
                       ? reduce_on_replay_tool(test_, *replay_tool(), budget,
                                               {Verdict::mismatch(finding_.kind, finding_.explanation), base_fails})
                       : reduce_hastily(test_, check, workbench_.bench(setup_), budget);
    if (!reduced) return;
    test_ = std::move(reduced->test);
    finding_.signature = reduced->signature;
    finding_.explanation = reduced->verdict.explanation;
    finding_.instructions = reduced->instructions;
    finding_.reduced = reduced->finished;
  }

  void ask_driver() {
    if (setup_.on_driver) {
      if (finding_.reproduced) finding_.driver = DriverLabel::Confirmed;
      finding_.explanation += "\nIt was seen on the driver and not on the machine, so the fault may be the driver's.";
    } else if (workbench_.has_driver() && finding_.kind != "compile-hang") {
      const Verdict verdict = judge({.on_driver = true});
      if (verdict.is_mismatch()) finding_.driver = DriverLabel::Confirmed;
      if (verdict.agrees()) finding_.driver = DriverLabel::MachineOnly;
    }
  }

  void describe_program() {
    if (const auto* request = std::get_if<RequestCase>(&test_)) finding_.listing = short_listing(*request);
    auto* const program = std::get_if<ProgramCase>(&test_);
    if (program == nullptr) return;
    finding_.listing = program_listing(program->shader);
    if (finding_.kind != "wrong-result" || note_of(test_).check != "execution") return;
    const auto find_lanes = [&] {
      process::MessageWriter writer;
      put_lanes(writer, differing_lanes(*program, workbench_.bench(setup_)));
      return writer.take();
    };
    if (const auto reply = in_child(find_lanes, limits())) {
      process::MessageReader reader{reply->message};
      finding_.lanes = get_lanes(reader);
    }
  }

  const Failure& failure_;
  Workbench& workbench_;
  AnyCase test_;
  Setup setup_;
  CampaignFinding finding_;
};

}  // namespace

Examined unexamined(const Failure& failure, const std::string& subject, std::string_view why) {
  const Judgement& seen = failure.judgement;
  const bool has_case = !seen.case_file.empty();
  return {{.signature = fmt::format("{} ({})", seen.verdict.signature, why),
           .kind = seen.verdict.signature,
           .check = seen.row,
           .file = has_case ? "case.toml" : "no-case.txt",
           .explanation = seen.verdict.explanation,
           .listing = seen.listing,
           .instructions = seen.instructions,
           .replay_flags = replay_flags(subject, failure.setup),
           .reproduced = false,
           .is_private = failure.is_private},
          has_case ? seen.case_file : "The job died before it gave the case away.\n"};
}

bool base_fails_too(const Failure& failure, Workbench& workbench) {
  if (!workbench.has_base()) return false;
  const Result<AnyCase> test = parse_case(failure.judgement.case_file);
  return test && fails_as(workbench.judge_isolated(*test, failure.setup, Side::Base, limits_for(failure.cpu_limit)),
                          failure.judgement.verdict.signature);
}

Examined examine(const Failure& failure, Workbench& workbench, std::chrono::milliseconds reduction_time) {
  Result<AnyCase> test = parse_case(failure.judgement.case_file);
  if (!test) return unexamined(failure, workbench.bench({}).subject.name(), "no case file");
  return Examination{failure, std::move(*test), workbench}.run(reduction_time);
}

Bytes pack(const std::optional<Examined>& examined) {
  if (!examined) return {};
  process::MessageWriter writer;
  with_fields(*examined, [&](const auto&... fields) { writer.put(fields...); });
  put_lanes(writer, examined->finding.lanes);
  return writer.take();
}

std::optional<Examined> unpack_examined(const Bytes& bytes) {
  if (bytes.empty()) return std::nullopt;
  Examined examined;
  process::MessageReader reader{bytes};
  with_fields(examined, [&](auto&... fields) { reader.get(fields...); });
  examined.finding.lanes = get_lanes(reader);
  return examined;
}

}  // namespace lockstep::lab
