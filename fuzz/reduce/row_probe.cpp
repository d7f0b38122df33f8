#include "fuzz/reduce/row_probe.hpp"

#include <algorithm>
#include <map>

#include "fuzz/programs/code_writer.hpp"
#include "oracles/case/probe.hpp"

namespace lockstep::fuzz::shrink {
namespace {

using enum rdna::Opcode;
namespace operand = rdna::operand;

constexpr Operand first_input = operand::vgpr(4);
constexpr Operand first_output = operand::vgpr(10);
constexpr Operand end_of_outputs = operand::vgpr(26);
constexpr Operand output_address = 6;  // and the next

class Fitter {
 public:
  explicit Fitter(const Candidate& candidate)
      : candidate_(candidate), frame_(*candidate.frame), rows_(candidate.launch().threads[0]) {}

  std::optional<RowProbe> run() && {
    const Launch& launch = candidate_.launch();
    for (const auto& [first, end] : vector_runs()) place_run(first, end);
    for (const Column& column : frame_.inputs) {
      if (!is_vector(column.name)) load_scalar(column);
    }
    for (const Operand name : frame_.outputs) {
      if (!is_vector(name)) add(after_, v_mov_b32, next_output_++, name);
    }
    Listing body = candidate_.body;
    for (Line& line : body) rename(line);
    if (!fits_ || next_output_ > end_of_outputs) return std::nullopt;
    body = with_lines(with_lines(body, body.size(), after_), 0, before_);

    const std::optional<Words> code = assemble(body);
    if (!code) return std::nullopt;
    RowSettings settings{.wave_size = launch.wave_size, .mode = launch.mode};
    if (launch.lds_bytes != 0) settings.lds_bytes = launch.lds_bytes;
    auto program = probe_from_body(*code, rows_, settings);
    if (!program) return std::nullopt;
    return RowProbe{std::move(*program), std::move(body)};
  }

 private:
  // VGPRs that some operand needs in a row stay in a row. Maps the first of each run to its end.
  [[nodiscard]] std::map<Operand, Operand> vector_runs() const {
    std::map<Operand, Operand> fields;
    for (Line line : candidate_.body) {
      if (!line.instruction) continue;
      for_each_register_field(*line.instruction, candidate_.launch().wave_size,
                              [&](Operand& first, unsigned count, bool) {
                                if (is_vector(first)) fields[first] = std::max(fields[first], nth(first, count));
                              });
    }
    std::map<Operand, Operand> runs;
    for (const auto& [first, end] : fields) {
      if (runs.empty() || first >= runs.rbegin()->second) runs[first] = end;
      runs.rbegin()->second = std::max(runs.rbegin()->second, end);
    }
    return runs;
  }

  void place_run(Operand first, Operand end) {
    const auto inside = [&](Operand name) { return name >= first && name < end; };
    const bool stored = std::ranges::any_of(frame_.outputs, inside);
    const bool in_row = !stored && std::ranges::count_if(frame_.inputs, inside, &Column::name) == end - first;
    for (Operand name = first; name < end; ++name) {
      const auto column = std::ranges::find(frame_.inputs, name, &Column::name);
      if (in_row) {
        names_[name] = add_column(*column);
        continue;
      }
      names_[name] = stored ? next_output_++ : next_other_++;
      if (column == frame_.inputs.end()) continue;
      // Results start as zero.
      if (stored && std::ranges::all_of(column->values, [](std::uint32_t value) { return value == 0; })) continue;
      add(before_, v_mov_b32, names_[name], add_column(*column));
    }
  }

  Operand add_column(const Column& column) {
    fits_ &= columns_ < Row{}.size();
    if (!fits_) return first_input;
    for (std::size_t thread = 0; thread < rows_.size(); ++thread) rows_[thread][columns_] = column.values[thread];
    return nth(first_input, columns_++);
  }

  void load_scalar(const Column& column) {
    fits_ &= column.name <= operand::m0;
    if (column.constant) return add(before_, s_mov_b32, column.name, Source::integer(column.values.front()));
    add(before_, v_readfirstlane_b32, column.name, add_column(column));
  }

  void rename(Line& line) {
    if (!line.instruction) return;
    rdna::Instruction instruction = *line.instruction;
    for_each_register_field(instruction, candidate_.launch().wave_size, [&](Operand& first, unsigned count, bool) {
      if (is_vector(first)) first = names_[first];
      fits_ &= first > output_address + 1 || first + count <= output_address;
    });
    if (instruction == line.instruction) return;
    const std::optional<Line> renamed = line_of(instruction);
    fits_ &= renamed.has_value();
    if (renamed) line = *renamed;
  }

  void add(Listing& lines, rdna::Opcode opcode, Operand dst, Source source) {
    const std::optional<Line> line = line_of(make_instruction(opcode, dst, {source}));
    fits_ &= line.has_value();
    if (line) lines.push_back(*line);
  }

  const Candidate& candidate_;
  const Frame& frame_;
  std::vector<Row> rows_;
  std::size_t columns_ = 0;
  Operand next_output_ = first_output;
  Operand next_other_ = end_of_outputs;
  std::map<Operand, Operand> names_;
  Listing before_;
  Listing after_;
  bool fits_ = true;
};

}  // namespace

std::optional<RowProbe> as_row_probe(const Candidate& candidate) {
  const bool changes_exec =
      std::ranges::any_of(register_use(candidate.body, candidate.launch().wave_size).written, is_exec);
  const bool loops_to_start = std::ranges::any_of(candidate.body, [](const Line& line) { return line.target == 0U; });
  if (changes_exec || loops_to_start || !candidate.base.shader.regions.empty()) return std::nullopt;
  return Fitter{candidate}.run();
}

}  // namespace lockstep::fuzz::shrink
