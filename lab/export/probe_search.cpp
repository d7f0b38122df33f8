#include "lab/export/probe_search.hpp"

#include <algorithm>

#include "fuzz/programs/code_writer.hpp"
#include "fuzz/reduce/read_frame.hpp"
#include "lab/export/body_writer.hpp"
#include "oracles/checks/truth.hpp"
#include "recompiler/rdna/assembly.hpp"

namespace lockstep::exporting {
namespace {

namespace shrink = fuzz::shrink;
using shrink::Line;

// Each test may start the subject, a slow process.
constexpr std::size_t most_tests = 40;
constexpr std::size_t most_starts = 24;
constexpr std::size_t most_runs = 4;  // of input sets, and of groups

std::size_t rows_of_one_dispatch(const Launch& launch) { return launch.wave_size == 64 ? 512 : 1024; }

Error without_result(const interp::Outcome& outcome) {
  return unsupported("the interpreter has no answer: {}", without_answer(outcome).explanation);
}

// The probe that the program is, with all the rows of its waves.
std::optional<HardwareProbe> read_probe(const ProgramCase& program) {
  const Shader& shader = program.shader;
  const Launch& launch = shader.launch;
  const std::size_t threads = launch.threads[0];
  const std::optional<Words> body = body_in_wrapper(shader.code);
  const bool has_layout =
      shader.regions.size() > probe_output_region && shader.regions[probe_input_region].name == "input";
  const bool is_one_run =
      program.inputs.size() == 1 && launch.group_count() == 1 && threads == launch.threads_per_group();
  if (!body || body->empty() || !has_layout || !is_one_run || threads % launch.wave_size != 0) return std::nullopt;
  HardwareProbe probe{.rows = std::vector<Row>(threads),
                      .settings = {launch.wave_size, launch.lds_bytes, launch.mode},
                      .suspects = *body};

  const Memory memory = initial_memory(shader, program.inputs.front());
  const Bytes& input = memory[probe_input_region];
  if (input.size() < threads * sizeof(Row)) return std::nullopt;
  std::memcpy(probe.rows.data(), input.data(), threads * sizeof(Row));
  const auto extra = std::span{input}.subspan(threads * sizeof(Row));
  if (std::ranges::any_of(shrink::list_code(probe.suspects), accesses_memory)) {
    probe.settings.extra.assign(extra.begin(), extra.end());
  }
  probe.body = rdna::to_assembly(probe.suspects, launch.wave_size);
  return probe;
}

Status check_wrapper_has_room(const Candidate& candidate) {
  if (candidate.launch().threads[0] > rows_of_one_dispatch(candidate.launch())) {
    return unsupported("it has more threads than one dispatch of the wrapper");
  }
  for (const Line& line : candidate.body) {
    if (!line.instruction) continue;
    const rdna::OpcodeInfo& row = rdna::info(line.instruction->opcode);
    if (row.format == rdna::Format::Scratch)
      return unsupported("the wrapper has no scratch memory for {}", row.mnemonic);
    if (row.format >= rdna::Format::Mimg) return unsupported("the wrapper has no image or export for {}", row.mnemonic);
  }
  return {};
}

Result<Placed> place(Candidate candidate) {
  LOCKSTEP_TRY(check_wrapper_has_room(candidate));
  const auto is_flat_scratch = [](const Column& each) {
    return each.name > rdna::operand::zero && each.name < rdna::operand::scc;
  };
  std::erase_if(candidate.frame->inputs, is_flat_scratch);
  Placed placed{.lanes = round_up(candidate.launch().threads[0], candidate.launch().wave_size)};
  LOCKSTEP_ASSIGN(placed.renamed, rename_registers(candidate));
  placed.candidate = candidate;
  if (candidate.frame->style == shrink::FrameStyle::Modest) {
    candidate.frame = shrink::with_lane_masks(candidate).value_or(*candidate.frame);
  }
  LOCKSTEP_ASSIGN(placed.memory, relocate_memory(candidate, placed.lanes));
  return placed;
}

// What the candidate leaves in its own frame, which its probes must show too.
class Reference {
 public:
  static Result<Reference> of(const Placed& placed, const interp::Options& options) {
    const std::optional<shrink::Built> built = shrink::build(placed.candidate);
    if (!built) return unsupported("it leaves no registers free");
    Reference reference{placed};
    reference.before_ = initial_memory(built->program.shader, built->program.inputs.front());
    reference.outcome_ = interp::run(built->program.shader, reference.before_, options);
    if (reference.outcome_.ending == interp::Ending::Finished) return reference;
    return without_result(reference.outcome_);
  }

  // Memory that changes, then registers, then memory that a store must leave alone.
  [[nodiscard]] std::vector<Shown> all_to_show() const {
    const Candidate& candidate = placed_->candidate;
    const bool stores = std::ranges::any_of(candidate.body, [](const Line& line) {
      return accesses_memory(line) && rdna::info(line.instruction->opcode).sources[0] != rdna::OperandType::None;
    });
    std::vector<Shown> all;
    std::vector<Shown> unchanged;
    for (const auto& [region, place] : placed_->memory.places) {
      for (std::size_t word = 0; stores && word < before_[region].size() / 4; word += placed_->lanes) {
        const Shown words{std::nullopt, region, word};
        (changes(words) ? all : unchanged).push_back(words);
      }
    }
    for (const Operand name : candidate.frame->outputs) all.push_back({name});
    all.insert(all.end(), unchanged.begin(), unchanged.end());
    return all;
  }

  [[nodiscard]] bool is_shown_by(std::span<const Shown> shown, const Results& results) const {
    for (std::size_t at = 0; at < shown.size(); ++at) {
      for (std::size_t row = 0; row < results.size(); ++row) {
        if (value_of(shown[at], row).value_or(results[row][at]) != results[row][at]) return false;
      }
    }
    return true;
  }

 private:
  explicit Reference(const Placed& placed) : placed_(&placed) {}

  [[nodiscard]] bool changes(const Shown& words) const {
    const Bytes& before = before_[words.region];
    const std::size_t first = 4 * words.first_word;
    const std::size_t bytes = std::min(4 * placed_->lanes, before.size() - first);
    return std::memcmp(&before[first], &outcome_.memory[words.region][first], bytes) != 0;
  }

  // Nothing for a lane or a word that the candidate does not have.
  [[nodiscard]] std::optional<std::uint32_t> value_of(const Shown& shown, std::size_t row) const {
    const Bytes& bytes = shown.name ? outcome_.memory.back() : outcome_.memory[shown.region];
    std::size_t offset = 4 * (shown.first_word + row);
    if (shown.name) {
      const std::vector<Operand>& outputs = placed_->candidate.frame->outputs;
      const auto column = static_cast<std::size_t>(std::ranges::find(outputs, *shown.name) - outputs.begin());
      offset = row * (bytes.size() / placed_->candidate.launch().threads[0]) + 4 * column;
    }
    return offset < bytes.size() ? std::optional{load<std::uint32_t>(bytes, offset)} : std::nullopt;
  }

  const Placed* placed_;
  Memory before_;
  interp::Outcome outcome_;
};

class ProbeSearch {
 public:
  ProbeSearch(const ProgramCase& program, const ProbeTest& test, const interp::Options& options)
      : program_(program), test_(test), options_(options) {}

  Result<HardwareProbe> run() && {
    Candidate whole{program_, shrink::list_code(program_.shader.code)};
    whole.base.shader.code.clear();
    if (const std::optional<HardwareProbe> probe = read_probe(program_)) {
      const std::size_t first = shrink::list_code({program_.shader.code.begin(), body_start()}).size();
      if (!try_as_it_is(*probe)) try_cut(whole, {first}, first + shrink::list_code(probe->suspects).size());
    } else if (const std::optional<Candidate> framed = shrink::read_frame(program_, options_)) {
      try_candidate(*framed);
    } else {
      try_whole_program(std::move(whole));
    }
    if (found_) return std::move(*found_);
    if (tests_ != 0) return unsupported("moved into the wrapper, its instructions no longer fail in the same way");
    if (obstacle_) return *obstacle_;
    for (const interp::Outcome& outcome : run_truth(program_, options_).outcomes) {
      if (outcome.ending != interp::Ending::Finished) return without_result(outcome);
    }
    return unsupported("it runs no instruction that could be shown");
  }

 private:
  [[nodiscard]] Words::const_iterator body_start() const {
    return program_.shader.code.begin() + static_cast<std::ptrdiff_t>(probe_body_start());
  }
  [[nodiscard]] bool is_over() const { return found_ || tests_ >= most_tests; }

  bool note(const Error& obstacle) {
    if (!obstacle_) obstacle_ = obstacle;
    return false;
  }

  Trial offer(HardwareProbe probe, const Results& expected) {
    const Trial trial = tests_++ < most_tests ? test_(probe, expected) : Trial{};
    if (trial.passed) found_ = std::move(probe);
    return trial;
  }

  // First without the results and rows that are only padding.
  bool try_as_it_is(const HardwareProbe& whole) {
    const Launch& launch = program_.shader.launch;
    if (!keeps_to_wrapper(whole.suspects, launch.wave_size) || whole.rows.size() > rows_of_one_dispatch(launch)) {
      return false;
    }
    const auto written = shrink::register_use(shrink::list_code(whole.suspects), launch.wave_size).written;
    HardwareProbe brief = whole;
    while (brief.outs > 1 && !written.contains(rdna::operand::vgpr(9 + static_cast<unsigned>(brief.outs))))
      --brief.outs;
    while (brief.rows.back() == Row{} && (brief.rows.size() - 1) % launch.wave_size != 0) brief.rows.pop_back();
    HardwareProbe all_rows = brief;
    all_rows.rows = whole.rows;
    return std::ranges::any_of(std::array{brief, all_rows, whole}, [&](const HardwareProbe& probe) {
      const Result<ProbeTruth> truth = run_on_interpreter(probe, options_);
      if (!truth) return note(truth.error());
      return std::ranges::count(truth->unsettled, true) == 0 && offer(probe, truth->results).passed;
    });
  }

  // Later starts leave out the code that makes addresses, which the wrapper cannot move.
  void try_whole_program(Candidate whole) {
    const std::uint64_t groups = std::min<std::uint64_t>(program_.shader.launch.group_count(), most_runs);
    const std::size_t lines = whole.body.size();
    for (std::size_t line = 0; line < std::min(lines, most_starts); ++line) {
      for (std::size_t set = 0; set < std::min(program_.inputs.size(), most_runs); ++set) {
        whole.base.inputs = {{program_.inputs[set].contents}};
        for (std::uint64_t group = 0; group < groups && !is_over(); ++group) try_cut(whole, {line, group}, lines);
      }
    }
  }

  void try_cut(const Candidate& whole, const shrink::Moment& from, std::size_t end) {
    const bool ends_last = whole.body[end - 1].is(rdna::Opcode::s_endpgm);
    std::optional<Candidate> part =
        shrink::cut(whole, from, ends_last ? end - 1 : end, shrink::FrameStyle::Standard, options_);
    if (!part || part->body.empty()) return;
    for (Line& line : part->body) {
      if (!line.is(rdna::Opcode::s_endpgm)) continue;
      line = *shrink::line_of(fuzz::make_instruction(rdna::Opcode::s_branch, 0, {}));
      line.target = part->body.size();
    }
    if (try_candidate(*part)) return;
    for (Column& column : part->frame->inputs) {
      column.constant = !shrink::is_vector(column.name) &&
                        std::ranges::count(column.values, column.values.front()) == std::ssize(column.values);
    }
    if (std::ranges::any_of(part->frame->inputs, &Column::constant)) try_candidate(*part);
  }

  bool try_candidate(const Candidate& candidate) {
    const Result<Placed> placed = place(candidate);
    if (!placed) return note(placed.error());
    const Result<Reference> reference = Reference::of(*placed, options_);
    if (!reference) return note(reference.error());
    const std::vector<Shown> all = reference->all_to_show();
    const bool has_spare_lanes = placed->lanes != candidate.launch().threads[0];
    const bool may_run_all = !has_spare_lanes || std::ranges::none_of(candidate.body, accesses_memory);
    for (std::size_t first = 0; first < std::max<std::size_t>(all.size(), 1) && !is_over(); first += most_results) {
      const auto page = std::span{all}.subspan(first, std::min(most_results, all.size() - first));
      const std::vector<Shown> shown{page.begin(), page.end()};
      if (may_run_all && try_showing(*placed, *reference, shown, false)) return true;
      if (has_spare_lanes && try_showing(*placed, *reference, shown, true)) return true;
      if (tests_ == 0) break;
    }
    return false;
  }

  bool try_showing(const Placed& placed, const Reference& reference, std::vector<Shown> shown, bool masked) {
    HardwareProbe probe = write_probe(placed, shown, masked);
    const Result<ProbeTruth> truth = run_on_interpreter(probe, options_);
    if (!truth) return note(truth.error());
    std::vector<Shown> settled;
    for (std::size_t at = 0; at < shown.size(); ++at) {
      if (!truth->unsettled[at]) settled.push_back(shown[at]);
    }
    if (settled.empty() && !shown.empty()) {
      return note(unsupported("its results depend on addresses, or hardware leaves them open"));
    }
    if (settled.size() != shown.size()) return try_showing(placed, reference, std::move(settled), masked);
    if (!reference.is_shown_by(shown, truth->results)) {
      return note(unsupported("it depends on state that the wrapper cannot give, such as the address of its memory"));
    }
    const Trial trial = offer(std::move(probe), truth->results);
    if (trial.wrong_result && shown.size() > 1 && !shown[*trial.wrong_result].name) {
      try_showing(placed, reference, {shown[*trial.wrong_result]}, masked);
    }
    return trial.passed;
  }

  const ProgramCase& program_;
  const ProbeTest& test_;
  const interp::Options& options_;
  std::size_t tests_ = 0;
  std::optional<Error> obstacle_;
  std::optional<HardwareProbe> found_;
};

}  // namespace

bool has_body(const ProgramCase& program, const interp::Options& options) {
  return read_probe(program) || shrink::read_frame(program, options);
}

Result<HardwareProbe> find_probe(const ProgramCase& program, const ProbeTest& test, const interp::Options& options) {
  return ProbeSearch{program, test, options}.run();
}

Words own_code(const ProgramCase& program, const interp::Options& options) {
  if (const std::optional<HardwareProbe> probe = read_probe(program)) return probe->suspects;
  const std::optional<Candidate> framed = shrink::read_frame(program, options);
  return (framed ? shrink::assemble(framed->body) : std::nullopt).value_or(program.shader.code);
}

}  // namespace lockstep::exporting
