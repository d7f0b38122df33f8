#include "fuzz/reduce/row_probe.hpp"

#include <algorithm>
#include <map>

#include "fuzz/programs/code_writer.hpp"
#include "fuzz/programs/opcode_families.hpp"
#include "oracles/case/probe.hpp"
#include "recompiler/rdna/code_object_writer.hpp"

namespace lockstep::fuzz::shrink {
namespace {

using enum rdna::Opcode;
namespace operand = rdna::operand;

constexpr Operand row_offset = operand::vgpr(1);
constexpr Operand vector_temp = operand::vgpr(3);
constexpr Operand first_input = operand::vgpr(4);
constexpr Operand first_output = operand::vgpr(10);
constexpr Operand end_of_outputs = operand::vgpr(26);
constexpr Operand input_address = 4;
constexpr Operand output_address = 6;  // and the next
constexpr std::size_t row_words = Row{}.size();

// The wrapper sets these, and a body may only read them.
bool is_wrappers(Operand name) {
  return (name >= input_address && name < output_address + 2) || (name >= operand::vgpr(0) && name < vector_temp);
}

class Fitter {
 public:
  Fitter(const Candidate& candidate, const Frame& frame)
      : candidate_(candidate),
        frame_(frame),
        launch_(candidate.launch()),
        use_(register_use(candidate.body, launch_.wave_size)),
        rows_(launch_.threads[0]) {
    Registers taken = use_.touched;
    for (const Column& column : frame.inputs) taken.insert(column.name);
    taken.insert(frame.outputs.begin(), frame.outputs.end());
    temp_ = first_free(taken, output_address + 2, 2);
    if (!candidate.wrapped) return;
    descriptor_ = find_descriptor();
    if (descriptor_ || use_.touched.contains(input_address)) keep_memory();
  }

  std::optional<RowProbe> run() && {
    if (candidate_.wrapped && std::ranges::any_of(use_.written, is_wrappers)) return std::nullopt;
    if (candidate_.wrapped) restore_lanes();
    for (const auto& [first, end] : vector_runs()) place_run(first, end);
    load_scalars();
    for (const Operand name : frame_.outputs) {
      if (!is_vector(name) && !stays(name)) store_scalar(name);
    }
    Listing body = candidate_.body;
    for (Line& line : body) rename(line);
    const std::optional<Words> middle = assemble(body);
    if (!fits_ || !middle || next_other_ > first_table()) return std::nullopt;

    CodeWriter code;
    add_table_loads(code);
    code.append(before_.take());
    code.append(*middle);
    code.append(after_.take());
    const Words whole = code.take();
    RowSettings settings{.wave_size = launch_.wave_size, .mode = launch_.mode, .extra = std::move(extra_)};
    if (launch_.lds_bytes != 0) settings.lds_bytes = launch_.lds_bytes;
    auto program = probe_from_body(whole, rows_, settings);
    if (!program) return std::nullopt;
    return RowProbe{std::move(*program), count_instructions(list_code(whole)) - count_instructions(body)};
  }

 private:
  // Four more columns, in the memory behind the rows.
  struct Table {
    Operand first;
    std::vector<Row> rows;
  };

  [[nodiscard]] bool stays(Operand name) const { return candidate_.wrapped && is_wrappers(name); }
  [[nodiscard]] std::size_t padded_threads() const { return round_up(rows_.size(), launch_.wave_size); }
  // Tables take VGPRs from the last one down.
  [[nodiscard]] Operand first_table() const {
    return tables_.empty() ? operand::vgpr(rdna::probe_vgprs) : tables_.back().first;
  }

  // The first SGPR of a buffer descriptor of the input. Its address must come from the wrapper, not from a column.
  [[nodiscard]] std::optional<Operand> find_descriptor() const {
    const std::uint64_t address = candidate_.base.shader.regions[probe_input_region].address;
    for (const Line& line : candidate_.body) {
      if (!line.instruction || !is_named(rdna::info(line.instruction->opcode), "*buffer_*")) continue;
      const auto low = std::ranges::find(frame_.inputs, line.instruction->memory.base, &Column::name);
      if (low != frame_.inputs.end() && low->values.front() == static_cast<std::uint32_t>(address)) return low->name;
    }
    return std::nullopt;
  }

  // The body reads the input by itself. It finds it as it was, but for the words that columns take.
  void keep_memory() {
    const ProgramCase& base = candidate_.base;
    const Region& region = base.shader.regions[probe_input_region];
    const Bytes input = initial_bytes(base.inputs.front().contents[probe_input_region], region.size);
    for (std::size_t i = 0; i < rows_.size() && (i + 1) * sizeof(Row) <= input.size(); ++i) {
      rows_[i] = load<Row>(input, i * sizeof(Row));
    }
    const auto reaches_far = [](const Line& line) {
      return line.instruction && rdna::info(line.instruction->opcode).format == rdna::Format::Smem;
    };
    const bool has_all_rows = base.shader.regions[probe_output_region].size == rows_.size() * probe_output_bytes;
    if (!has_all_rows && std::ranges::none_of(candidate_.body, reaches_far)) return;
    const auto rest = std::span{input}.subspan(std::min(input.size(), padded_threads() * sizeof(Row)));
    extra_.assign(rest.begin(), rest.end());
  }

  // VGPRs that some operand needs in a row stay in a row. Maps the first of each run to its end.
  [[nodiscard]] std::map<Operand, Operand> vector_runs() const {
    std::map<Operand, Operand> fields;
    for (Line line : candidate_.body) {
      if (!line.instruction) continue;
      for_each_register_field(*line.instruction, launch_.wave_size, [&](Operand& first, unsigned count, bool) {
        if (is_vector(first) && !stays(first)) fields[first] = std::max(fields[first], nth(first, count));
      });
    }
    for (const Operand name : frame_.outputs) {
      if (candidate_.wrapped && is_vector(name) && !stays(name)) fields.try_emplace(name, nth(name, 1));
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
    const std::size_t length = end - first;
    fits_ &= next_other_ + length <= first_table();
    if (!fits_) return;
    const bool stored = std::ranges::any_of(frame_.outputs, inside);
    const bool in_results = stored && next_output_ + length <= end_of_outputs;
    const bool in_row = !stored && columns_ % row_words + length <= row_words &&
                        std::ranges::count_if(frame_.inputs, inside, &Column::name) == end - first;
    for (Operand name = first; name < end; ++name) {
      const auto column = std::ranges::find(frame_.inputs, name, &Column::name);
      if (in_row) {
        names_[name] = add_column(*column);
        continue;
      }
      names_[name] = in_results ? next_output_++ : next_other_++;
      if (stored && !in_results) store(names_[name]);
      if (column == frame_.inputs.end()) continue;
      // Results start as zero.
      if (in_results && std::ranges::all_of(column->values, [](std::uint32_t value) { return value == 0; })) continue;
      before_.add(v_mov_b32, names_[name], {add_column(*column)});
    }
  }

  Operand add_column(const Column& column) {
    const std::size_t word = columns_++ % row_words;
    if (columns_ > row_words && word == 0) {
      fits_ &= candidate_.wrapped;
      fits_ &= first_table() - row_words >= next_other_;
      if (fits_) tables_.push_back({static_cast<Operand>(first_table() - row_words), rows_});
    }
    if (!fits_) return first_input;
    std::vector<Row>& rows = tables_.empty() ? rows_ : tables_.back().rows;
    for (std::size_t thread = 0; thread < rows.size(); ++thread) rows[thread][word] = column.values[thread];
    return nth(tables_.empty() ? first_input : tables_.back().first, word);
  }

  void add_table_loads(CodeWriter& code) {
    for (Table& table : tables_) {
      const auto offset = static_cast<std::int64_t>(padded_threads() * sizeof(Row) + extra_.size());
      code.add(v_add_nc_u32, vector_temp, {Source::integer(offset), row_offset});
      code.add_memory(global_load_dwordx4, table.first, {.address = vector_temp, .base = input_address});
      code.wait_for_memory();
      table.rows.resize(padded_threads());
      for (const Row& row : table.rows) std::ranges::copy(to_bytes(row), std::back_inserter(extra_));
    }
  }

  void load_scalar(Operand name, const Column& column) {
    if (descriptor_ == name) return before_.add(s_mov_b32, name, {input_address});
    if (descriptor_ == name - 1) {
      before_.add(s_and_b32, name, {input_address + 1, Source::literal(0xffff)});
      if (const std::uint32_t stride = column.values.front() & 0xffff0000)
        before_.add(s_or_b32, name, {name, Source::literal(stride)});
      return;
    }
    if (column.lane_mask) return before_.add_compare(v_cmp_ne_u32, name, {operand::zero, add_column(column)});
    if (column.constant) return before_.add(s_mov_b32, name, {Source::integer(column.values.front())});
    before_.add(v_readfirstlane_b32, name, {add_column(column)});
  }

  // EXEC comes last, as the others need all lanes.
  void load_scalars() {
    for (const Column& column : frame_.inputs) {
      if (is_vector(column.name) || stays(column.name) || is_exec(column.name)) continue;
      const bool is_scc = column.name == operand::scc && candidate_.wrapped;
      fits_ &= is_scc || column.name <= operand::m0;
      if (fits_) load_scalar(is_scc ? temp_ : column.name, column);
      if (is_scc) before_.add(s_cmp_lg_u32, 0, {temp_, operand::zero});
    }
    for (const Column& column : frame_.inputs) {
      fits_ &= !is_exec(column.name) || candidate_.wrapped;
      if (is_exec(column.name) && fits_) load_scalar(nth(temp_, column.name % 2), column);
    }
    for (const Column& column : frame_.inputs) {
      if (!is_exec(column.name) || !fits_) continue;
      before_.add(column.lane_mask ? mask_move() : s_mov_b32, column.name, {nth(temp_, column.name % 2)});
    }
  }

  [[nodiscard]] rdna::Opcode mask_move() const { return launch_.wave_size == 64 ? s_mov_b64 : s_mov_b32; }

  // Waves are whole, so the wrapper's stores need every lane, and every load done.
  void restore_lanes() {
    const auto accesses = [](const Line& line) {
      return line.instruction && (rdna::info(line.instruction->opcode).format >= rdna::Format::Ds ||
                                  is_memory_access(rdna::info(line.instruction->opcode)));
    };
    if (std::ranges::any_of(candidate_.body, accesses)) after_.wait_for_memory();
    if (std::ranges::any_of(frame_.outputs, is_exec)) after_.add(mask_move(), temp_, {operand::exec_lo});
    if (std::ranges::any_of(use_.written, is_exec) || std::ranges::any_of(frame_.inputs, is_exec, &Column::name)) {
      after_.add(mask_move(), operand::exec_lo, {Source::integer(-1)});
    }
  }

  // Outputs come in the order of their numbers, so EXEC has been stored before SCC takes its place.
  void store_scalar(Operand name) {
    if (candidate_.wrapped && is_exec(name)) name = nth(temp_, name % 2);
    if (candidate_.wrapped && name == operand::scc) {
      name = temp_;
      after_.add(s_cselect_b32, name, {Source::integer(1), operand::zero});
    }
    store(name);
  }

  // What finds no word of its own is added to another.
  void store(Operand name) {
    if (next_output_ < end_of_outputs) return after_.add(v_mov_b32, next_output_++, {name});
    fits_ &= candidate_.wrapped;
    const Operand sum = nth(first_output, sums_++ % (end_of_outputs - first_output));
    after_.add(v_add_nc_u32, sum, {name, sum});
  }

  void rename(Line& line) {
    if (!line.instruction) return;
    rdna::Instruction instruction = *line.instruction;
    for_each_register_field(instruction, launch_.wave_size, [&](Operand& first, unsigned count, bool) {
      if (stays(first)) return;
      if (is_vector(first)) first = names_[first];
      fits_ &= first > output_address + 1 || first + count <= output_address;
    });
    if (instruction == line.instruction) return;
    const std::optional<Line> renamed = line_of(instruction);
    fits_ &= renamed.has_value();
    if (!renamed) return;
    line.words = renamed->words;
    line.instruction = renamed->instruction;
  }

  const Candidate& candidate_;
  const Frame& frame_;
  const Launch& launch_;
  RegisterUse use_;
  std::vector<Row> rows_;
  Bytes extra_;
  std::vector<Table> tables_;
  std::size_t columns_ = 0;
  std::size_t sums_ = 0;
  std::optional<Operand> descriptor_;
  Operand temp_ = 0;  // a pair of SGPRs
  Operand next_output_ = first_output;
  Operand next_other_ = end_of_outputs;
  std::map<Operand, Operand> names_;
  CodeWriter before_;
  CodeWriter after_;
  bool fits_ = true;
};

}  // namespace

std::optional<RowProbe> as_row_probe(const Candidate& candidate) {
  if (candidate.wrapped) {
    const bool modest = candidate.frame->style == FrameStyle::Modest;
    const std::optional<Frame> frame = modest ? with_lane_masks(candidate) : candidate.frame;
    return frame ? Fitter{candidate, *frame}.run() : std::nullopt;
  }
  const bool changes_exec =
      std::ranges::any_of(register_use(candidate.body, candidate.launch().wave_size).written, is_exec);
  if (changes_exec || !candidate.base.shader.regions.empty()) return std::nullopt;
  return Fitter{candidate, *candidate.frame}.run();
}

}  // namespace lockstep::fuzz::shrink
