#include "fuzz/reduce/frame.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "fuzz/programs/code_writer.hpp"
#include "fuzz/reduce/lane_masks.hpp"
#include "fuzz/reduce/trials.hpp"
#include "oracles/case/probe.hpp"
#include "oracles/interpreter/snapshot.hpp"

namespace lockstep::fuzz::shrink {
namespace {

using enum rdna::Opcode;
namespace operand = rdna::operand;

constexpr std::uint64_t table_spacing = 0x1'0000'0000;
constexpr std::uint32_t output_fill = 0xeeeeeeee;
constexpr std::uint32_t flat_scratch_field = 31 << 11 | 20;  // of s_setreg_b32: the whole low word; the high is next

bool is_flat_scratch(Operand name) { return name == interp::flat_scratch_lo || name == interp::flat_scratch_hi; }

std::uint32_t row_words(const Frame& frame) {
  const auto loaded = static_cast<std::size_t>(std::ranges::count(frame.inputs, false, &Column::constant));
  return static_cast<std::uint32_t>(std::max({loaded, frame.outputs.size(), std::size_t{1}}));
}

class FrameWriter {
 public:
  FrameWriter(const Candidate& candidate, const Frame& frame, std::uint64_t tables)
      : frame_(frame),
        tables_(tables),
        table_bytes_(std::uint64_t{4} * candidate.launch().threads[0] * row_words(frame)),
        modest_(frame.style == FrameStyle::Modest),
        wide_(candidate.launch().wave_size == 64) {
    RegisterUse use = register_use(candidate.body, candidate.launch().wave_size);
    changes_exec_ = std::ranges::any_of(use.written, is_exec);
    for (const Column& column : frame_.inputs) {
      use.touched.insert(column.name);
      changes_exec_ |= is_exec(column.name);
    }
    use.touched.insert(frame_.outputs.begin(), frame_.outputs.end());
    const auto take = [&](Operand from, unsigned count) {
      const Operand first = first_free(use.touched, from, count);
      for (unsigned i = 0; i < count; ++i) use.touched.insert(nth(first, i));
      return first;
    };
    row_ = take(operand::vgpr(1), 2);
    table_ = take(0, modest_ ? 4 : 2);
    temp_ = take(0, 2);
    whole_exec_ = take(0, 2);
  }

  [[nodiscard]] bool has_room() const {
    return row_ < operand::vgpr(255) && whole_exec_ < operand::sgpr_count && table_ + 2 < operand::sgpr_count;
  }

  Words prologue() {
    code_.add(v_mul_u32_u24, row_, {Source::integer(std::int64_t{4} * row_words(frame_)), operand::vgpr(0)});
    point_at(tables_);
    if (changes_exec_) move_mask(whole_exec_, operand::exec_lo);
    // EXEC comes last, as the loads need all lanes.
    const auto is_exec_column = [](const Column& column) { return is_exec(column.name); };
    std::uint32_t word = 0;
    for (const Column& column : frame_.inputs) {
      if (!is_exec_column(column)) load(column, word);
      word += column.constant ? 0 : 1;
    }
    code_.wait_for_memory();
    word = 0;
    for (const Column& column : frame_.inputs) {
      if (is_exec_column(column)) load_scalar(nth(temp_, column.name % 2), column, word);
      word += column.constant ? 0 : 1;
    }
    for (const Column& column : frame_.inputs) {
      if (!is_exec_column(column)) continue;
      code_.add(column.lane_mask && wide_ ? s_mov_b64 : s_mov_b32, column.name, {nth(temp_, column.name % 2)});
    }
    return std::exchange(code_, {}).take();
  }

  Words epilogue() {
    code_.wait_for_memory();
    if (std::ranges::any_of(frame_.outputs, is_exec)) move_mask(temp_, operand::exec_lo);
    if (changes_exec_) move_mask(operand::exec_lo, whole_exec_);
    if (!frame_.outputs.empty()) point_at(tables_ + table_spacing);
    for (std::uint32_t word = 0; word < frame_.outputs.size(); ++word) store(frame_.outputs[word], word);
    code_.add(s_endpgm);
    return std::exchange(code_, {}).take();
  }

 private:
  [[nodiscard]] Operand vector_temp() const { return nth(row_, 1); }

  void move_mask(Operand to, Operand from) { code_.add(wide_ ? s_mov_b64 : s_mov_b32, to, {from}); }

  void point_at(std::uint64_t address) {
    Words words;
    add_descriptor(words, {{}, address, table_bytes_});
    if (!modest_) words.resize(2);
    for (std::size_t i = 0; i < words.size(); ++i) code_.add(s_mov_b32, nth(table_, i), {Source::integer(words[i])});
  }

  [[nodiscard]] rdna::MemoryFields table_word(std::uint32_t word, Operand data = 0) const {
    return {.address = row_,
            .data = data,
            .base = table_,
            .soffset = modest_ ? operand::zero : operand::null,
            .offset = 4 * word,
            .offen = modest_};
  }

  void load_vector(Operand name, std::uint32_t word) {
    code_.add_memory(modest_ ? buffer_load_dword : global_load_dword, name, table_word(word, name));
  }

  void load_scalar(Operand name, const Column& column, std::uint32_t word) {
    if (column.constant) return code_.add(s_mov_b32, name, {Source::integer(column.values.front())});
    load_vector(vector_temp(), word);
    code_.wait_for_memory();
    if (column.lane_mask) return code_.add_compare(v_cmp_ne_u32, name, {operand::zero, vector_temp()});
    code_.add(v_readfirstlane_b32, name, {vector_temp()});
  }

  void load(const Column& column, std::uint32_t word) {
    const Operand name = column.name;
    if (is_vector(name)) return load_vector(name, word);
    load_scalar(name < operand::zero ? name : temp_, column, word);
    if (name == operand::scc) code_.add(s_cmp_lg_u32, 0, {temp_, operand::zero});
    if (is_flat_scratch(name)) {
      code_.add_immediate(s_setreg_b32, flat_scratch_field + name - interp::flat_scratch_lo, temp_);
    }
  }

  void store(Operand name, std::uint32_t word) {
    if (is_exec(name)) name = nth(temp_, name % 2);
    if (name == operand::scc) {
      name = whole_exec_;
      code_.add(s_cselect_b32, name, {Source::integer(1), operand::zero});
    }
    if (!is_vector(name)) code_.add(v_mov_b32, vector_temp(), {std::exchange(name, vector_temp())});
    code_.add_memory(modest_ ? buffer_store_dword : global_store_dword, 0, table_word(word, name));
  }

  const Frame& frame_;
  std::uint64_t tables_;
  std::uint64_t table_bytes_;
  bool modest_;
  bool wide_;
  bool changes_exec_ = false;
  Operand row_ = 0;  // each of these is the first of a pair, or of a descriptor
  Operand table_ = 0;
  Operand temp_ = 0;
  Operand whole_exec_ = 0;
  CodeWriter code_;
};

// Two free places, clear of the code and of the case's regions.
std::uint64_t place_tables(const Shader& shader) {
  for (std::uint64_t address = table_spacing;; address += 2 * table_spacing) {
    const auto in_the_way = [&](const Region& region) {
      return region.address < address + 2 * table_spacing && region.address + region.size > address;
    };
    if (!in_the_way({{}, shader.code_address, 4}) && std::ranges::none_of(shader.regions, in_the_way)) return address;
  }
}

// The output table is the last region.
void add_tables(ProgramCase& program, const Frame& frame, std::uint64_t address) {
  const std::size_t threads = program.shader.launch.threads[0];
  const std::size_t stride = row_words(frame);
  Words table(threads * stride);
  std::size_t word = 0;
  for (const Column& column : frame.inputs) {
    if (column.constant) continue;
    for (std::size_t thread = 0; thread < threads; ++thread) table[thread * stride + word] = column.values[thread];
    ++word;
  }
  const auto add = [&](std::string name, std::uint64_t at, Contents contents) {
    std::vector<Region>& regions = program.shader.regions;
    while (std::ranges::find(regions, name, &Region::name) != regions.end()) name += '_';
    regions.push_back({name, at, 4 * threads * stride});
    program.inputs.front().contents.push_back(std::move(contents));
  };
  add("registers_in", address, {.words = std::move(table)});
  add("registers_out", address + table_spacing, {.fill = output_fill});
}

std::optional<interp::Snapshot> snapshot_at(const Candidate& candidate, const Moment& moment,
                                            const Registers& registers, const interp::Options& options) {
  const std::optional<Built> built = build(candidate);
  if (!built) return std::nullopt;
  const Shader& shader = built->program.shader;
  interp::Snapshot snapshot = interp::snapshot(shader, initial_memory(shader, built->program.inputs.front()), options,
                                               {built->body_start + word_offset(candidate.body, moment.line),
                                                moment.group,
                                                moment.visit,
                                                {registers.begin(), registers.end()}});
  if (snapshot.threads == 0) return std::nullopt;
  return snapshot;
}

// Whether this half of EXEC holds what a launch puts there.
bool is_as_launched(const Column& column, std::size_t wave_size) {
  const std::size_t threads = column.values.size();
  for (std::size_t first = 0; first < threads; first += wave_size) {
    const std::uint64_t lanes = ~std::uint64_t{0} >> (64 - std::min(wave_size, threads - first));
    if (column.values[first] != static_cast<std::uint32_t>(lanes >> (32 * (column.name % 2)))) return false;
  }
  return true;
}

void drop_open_outputs(Candidate& candidate, const interp::Options& options) {
  const std::optional<Built> built = build(candidate);
  if (!built) return;
  const Shader& shader = built->program.shader;
  const Words open = interp::run(shader, initial_memory(shader, built->program.inputs.front()), options).open.back();
  std::vector<Operand>& outputs = candidate.frame->outputs;
  const std::size_t stride = shader.regions.back().size / 4 / shader.launch.threads[0];
  Registers dropped;
  for (std::size_t word = 0; word < open.size(); ++word) {
    if (open[word] != 0 && word % stride < outputs.size()) dropped.insert(outputs[word % stride]);
  }
  std::erase_if(outputs, [&](Operand name) { return dropped.contains(name); });
}

}  // namespace

std::optional<Frame> with_lane_masks(const Candidate& candidate) {
  Frame frame = *candidate.frame;
  const std::uint32_t wave_size = candidate.launch().wave_size;
  const ScalarUses uses = scalar_uses(candidate.body, wave_size);
  std::map<Operand, Words> masks;
  for (const Column& column : frame.inputs) {
    if (!is_exec(column.name) && !uses.as_mask.contains(column.name)) continue;
    if (uses.as_number.contains(column.name)) return std::nullopt;
    const unsigned half = column.name % (wave_size / 32);
    Words& bits = masks[static_cast<Operand>(column.name - half)];
    bits.resize(column.values.size(), is_exec(column.name) ? 1 : 0);
    for (std::size_t thread = 0; thread < bits.size(); ++thread) {
      if (thread % wave_size / 32 == half) bits[thread] = column.values[thread] >> thread % 32 & 1;
    }
  }
  std::erase_if(frame.inputs,
                [&](const Column& column) { return is_exec(column.name) || uses.as_mask.contains(column.name); });
  for (auto& [name, bits] : masks) frame.inputs.push_back({.name = name, .values = std::move(bits), .lane_mask = true});
  return frame;
}

std::optional<Built> build(const Candidate& candidate) {
  Built built{candidate.base};
  Words& code = built.program.shader.code;
  Words epilogue;
  if (candidate.frame) {
    const std::uint64_t tables = place_tables(candidate.base.shader);
    const std::optional<Frame> frame =
        candidate.frame->style == FrameStyle::Modest ? with_lane_masks(candidate) : candidate.frame;
    if (!frame) return std::nullopt;
    FrameWriter writer{candidate, *frame, tables};
    if (!writer.has_room()) return std::nullopt;
    code = writer.prologue();
    epilogue = writer.epilogue();
    add_tables(built.program, *frame, tables);
  } else if (candidate.wrapped) {
    code = wrap_body({});
    const auto end_of_prologue = code.begin() + static_cast<std::ptrdiff_t>(probe_body_start());
    epilogue.assign(end_of_prologue, code.end());
    code.erase(end_of_prologue, code.end());
  }
  built.body_start = code.size();
  const std::optional<Words> body = assemble(candidate.body, code.size());
  if (!body) return std::nullopt;
  code.insert(code.end(), body->begin(), body->end());
  code.insert(code.end(), epilogue.begin(), epilogue.end());
  if (!validate(built.program.shader)) return std::nullopt;
  return built;
}

std::optional<Candidate> cut(const Candidate& candidate, const Moment& from, std::size_t end, FrameStyle style,
                             const interp::Options& options) {
  const Launch& before = candidate.launch();
  Candidate part{candidate.base, only(candidate.body, from.line, end), Frame{.style = style}, candidate.wrapped};
  RegisterUse use = register_use(part.body, before.wave_size);
  use.touched.insert(operand::exec_lo);
  if (before.wave_size == 64) use.touched.insert(operand::exec_hi);
  if (before.scratch_bytes == 0) std::erase_if(use.touched, is_flat_scratch);
  std::optional<interp::Snapshot> snapshot = snapshot_at(candidate, from, use.touched, options);
  if (!snapshot) return std::nullopt;

  part.base.inputs.resize(1);
  part.launch() = {.wave_size = before.wave_size,
                   .threads = {snapshot->threads, 1, 1},
                   .lds_bytes = before.lds_bytes,
                   .mode = snapshot->mode,
                   .scratch_bytes = before.scratch_bytes};
  auto values = snapshot->values.begin();
  for (const Operand name : use.touched) {
    Column column{name, std::move(*values++)};
    if (!is_exec(name) || !is_as_launched(column, before.wave_size)) part.frame->inputs.push_back(std::move(column));
  }
  part.frame->outputs.assign(use.written.begin(), use.written.end());
  if (style == FrameStyle::Modest) std::erase_if(part.frame->outputs, std::not_fn(is_vector));
  drop_open_outputs(part, options);
  return part;
}

bool take_values(Candidate& candidate, const Registers& registers, const Candidate& source, std::size_t line,
                 const interp::Options& options) {
  std::optional<interp::Snapshot> snapshot = snapshot_at(source, {line}, registers, options);
  if (!snapshot || snapshot->threads != candidate.launch().threads[0]) return false;
  std::vector<Column>& inputs = candidate.frame->inputs;
  std::erase_if(inputs, [&](const Column& column) { return registers.contains(column.name); });
  auto values = snapshot->values.begin();
  for (const Operand name : registers) inputs.push_back({name, std::move(*values++)});
  return true;
}

Candidate bare_frame(Candidate candidate) {
  candidate.body.clear();
  Frame& frame = *candidate.frame;
  Registers loaded;
  for (const Column& column : frame.inputs) loaded.insert(column.name);
  for (const Operand name : frame.outputs) {
    if (!is_exec(name) && loaded.insert(name).second) {
      frame.inputs.push_back({name, Words(candidate.launch().threads[0], 1)});
    }
  }
  std::erase_if(loaded, is_flat_scratch);
  if (frame.style == FrameStyle::Modest) std::erase_if(loaded, is_exec);
  // Storing SCC takes s_cselect_b32, which may be the very fault.
  if (frame.style == FrameStyle::Modest && candidate.wrapped) loaded.erase(operand::scc);
  frame.outputs.assign(loaded.begin(), loaded.end());
  return candidate;
}

void keep_threads(Candidate& candidate, std::size_t first, std::size_t end) {
  candidate.launch().threads[0] = static_cast<std::uint32_t>(end - first);
  const std::size_t wave_size = candidate.launch().wave_size;
  for (Column& column : candidate.frame->inputs) {
    column.values.resize(end);
    erase_run(column.values, 0, first);
    if (!is_exec(column.name) || end - first >= wave_size) continue;
    // A lane without a thread must not run.
    const std::uint64_t lanes = ((std::uint64_t{1} << (end - first)) - 1) >> (32 * (column.name % 2));
    for (std::uint32_t& mask : column.values) mask &= static_cast<std::uint32_t>(lanes);
  }
}

}  // namespace lockstep::fuzz::shrink
