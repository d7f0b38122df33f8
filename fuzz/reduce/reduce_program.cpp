// Removing instructions alone gets stuck early: the suspect needs the code that computes its operands, and the code
// that carries its result to memory. So the program is first put in a frame, which stores every result directly, and
// can start at any line with the values that the interpreter saw there. Bisection then finds the ends of the body.
#include <algorithm>

#include "fuzz/programs/code_writer.hpp"
#include "fuzz/reduce/code_steps.hpp"
#include "fuzz/reduce/data_steps.hpp"
#include "fuzz/reduce/row_probe.hpp"
#include "fuzz/reduce/signature.hpp"
#include "oracles/case/probe.hpp"
#include "oracles/checks/execution.hpp"

namespace lockstep::fuzz {
namespace shrink {
namespace {

constexpr std::uint64_t most_groups_tried = 8;
constexpr std::uint64_t last_visit = UINT64_MAX;
// A probe of `lockstep rows` is worth this many more instructions.
constexpr std::uint64_t most_probe_moves = 2;

bool is_load(const Line& line) {
  if (!line.instruction) return false;
  const rdna::OpcodeInfo& row = rdna::info(line.instruction->opcode);
  return (row.format == rdna::Format::Smem || row.format >= rdna::Format::Ds) && row.result != rdna::OperandType::None;
}

// The interpreter needs no s_waitcnt, so removal takes them all, but hardware does.
Listing with_waits(const Candidate& candidate) {
  Listing body = candidate.body;
  const unsigned wave_size = candidate.launch().wave_size;
  const Listing wait{*line_of(make_instruction(rdna::Opcode::s_waitcnt, 0, {}))};
  Registers pending;
  for (std::size_t at = 0; at < body.size(); ++at) {
    RegisterUse use = register_use({body[at]}, wave_size);
    const bool leaves = body[at].branches() && !pending.empty();
    if (leaves || std::ranges::any_of(use.touched, [&](Operand name) { return pending.contains(name); })) {
      body = with_lines(std::move(body), at, wait);
    }
    if (body[at].is(rdna::Opcode::s_waitcnt)) pending.clear();
    if (is_load(body[at])) pending.merge(use.written);
  }
  // A frame waits by itself.
  if (candidate.wrapped && !candidate.frame && !pending.empty()) body.push_back(wait.front());
  return body;
}

void make_scalars_constant(Candidate& candidate) {
  for (Column& column : candidate.frame->inputs) column.constant = !is_vector(column.name);
}

void keep_first_wave(Candidate& candidate) {
  const std::uint32_t threads = candidate.launch().threads[0] = candidate.launch().wave_size;
  candidate.base.shader.regions[probe_output_region].size = threads * probe_output_bytes;
  Words& rows = candidate.base.inputs.front().contents[probe_input_region].words;
  rows.resize(std::min(rows.size(), threads * Row{}.size()));
}

// The body with the column's value wherever an ALU instruction reads that register by itself.
std::optional<Listing> with_constant(const Candidate& candidate, const Column& column) {
  const Source constant = Source::integer(static_cast<std::int32_t>(column.values.front()));
  Listing body = candidate.body;
  for (Line& line : body) {
    if (!line.instruction || std::ranges::count(line.instruction->src, column.name) == 0) continue;
    rdna::Instruction in = *line.instruction;
    const auto& types = rdna::info(in.opcode).sources;
    for (std::size_t i = 0; i < in.src.size(); ++i) {
      if (in.src[i] != column.name || (types[i] != rdna::OperandType::B32 && types[i] != rdna::OperandType::I32))
        continue;
      if (constant.field == rdna::operand::literal) {
        if (std::ranges::count(line.instruction->src, rdna::operand::literal) != 0) return std::nullopt;
        in.literal = constant.literal_bits;
      }
      in.src[i] = constant.field;
    }
    const std::optional<Line> changed = line_of(in);
    if (!changed) return std::nullopt;
    line = *changed;
  }
  return body;
}

class ProgramReducer {
 public:
  ProgramReducer(const ProgramCase& program, const ProgramCheck& check, const ReduceOptions& options)
      : original_(program),
        search_(program, check, options),
        steps_{search_.trials(), search_.best().body,
               [this](Listing body) { return search_.offer(best().with_body(std::move(body))); }} {}

  Result<Reduced<ProgramCase>> run() && {
    LOCKSTEP_TRY(search_.start());
    shrink_input_sets(search_);
    search_.edit([](Candidate& next) {
      for (InputSet& input : next.base.inputs) input.expected.clear();
    });
    // Any other program would miss what this one is expected to leave, and so seem to fail.
    if (has_expectations(best().base)) return conclude();
    if (best().wrapped && fails_with_no_body()) return conclude();
    shrink_groups(search_);
    if (!reduce_in_frame()) {
      const Candidate whole = best();
      shrink_code();
      if (best().body.size() == whole.body.size() || !reduce_in_frame()) shrink_all();
    }
    std::ignore = steps_.offer(with_waits(best()));
    return conclude();
  }

 private:
  [[nodiscard]] const Candidate& best() const { return search_.best(); }
  [[nodiscard]] std::size_t lines() const { return best().body.size(); }
  [[nodiscard]] bool exhausted() const { return search_.trials().exhausted(); }

  bool fails_with_no_body() {
    Candidate empty = best().with_body({});
    empty.frame.emplace();
    empty.launch().threads[0] = 1;
    return search_.offer(std::move(empty));
  }

  bool reduce_in_frame() {
    return search_.runs() && (reduce_in_frame(FrameStyle::Standard) || reduce_in_frame(FrameStyle::Modest));
  }

  bool reduce_in_frame(FrameStyle style) {
    style_ = style;
    const Candidate unframed = best();
    bool framed = false;
    for (std::uint64_t group = 0; !framed && group < std::min(unframed.launch().group_count(), most_groups_tried);
         ++group) {
      framed = try_cut({.group = group}, lines());
    }
    if (!framed) return false;
    if (!search_.fails_or_is_unsupported(bare_frame(best()))) {
      find_ends();
      shrink_all();
      if (lines() != 0 && !search_.fails(bare_frame(best()))) return true;
    }
    search_.go_back_to(unframed);
    return false;
  }

  // Loaded scalars hide their values from the subject. Some faults need them known, and so do some subjects.
  bool try_cut(const Moment& from, std::size_t end) {
    if (exhausted()) return false;
    std::optional<Candidate> part = cut(best(), from, end, style_, search_.interpreter());
    if (!part) return false;
    if (search_.offer(part)) return true;
    make_scalars_constant(*part);
    return search_.offer(std::move(part));
  }

  void find_ends() {
    lower(lines(), 1, [&](std::uint64_t end) { return steps_.offer(only(best().body, 0, end)); });
    for (std::size_t length = 1; length < lines(); length *= 2) {
      if (try_cut({lines() - length}, lines())) break;
    }
  }

  // Starts as late as it can, in some turn of a loop.
  bool start_later() {
    const bool loops = std::ranges::any_of(best().body, [](const Line& line) { return line.target.has_value(); });
    for (std::size_t line = lines(); line-- > 1 && !exhausted();) {
      for (const std::uint64_t visit : {std::uint64_t{0}, std::uint64_t{1}, std::uint64_t{2}, last_visit}) {
        if (try_cut({.line = line, .visit = visit}, lines())) return true;
        if (!loops) break;
      }
    }
    return false;
  }

  // Replaces lines by their results.
  bool load_results() {
    bool changed = false;
    for (std::size_t line = lines(); line-- > 0 && !exhausted();) {
      const Registers results = register_use({best().body[line]}, best().launch().wave_size).written;
      if (results.empty() || line + 1 == lines()) continue;
      Candidate next = best().with_body(without(best().body, line, line + 1));
      changed |= take_values(next, results, best(), line + 1, search_.interpreter()) && search_.offer(std::move(next));
    }
    return changed;
  }

  // A source modifier may matter only for the value that it gives. Then that value is loaded instead.
  bool load_modified_source(std::size_t line, unsigned source) {
    Registers taken = register_use(best().body, best().launch().wave_size).touched;
    const Operand temp = first_free(taken, rdna::operand::vgpr(4), 2);
    const std::optional<SplitSource> split = split_source(*best().body[line].instruction, source, temp);
    if (!split) return false;
    Candidate next = best();
    next.body[line] = split->rest;
    const Candidate computing = next.with_body(with_lines(next.body, line, split->moves));
    const Registers loaded = register_use(split->moves, best().launch().wave_size).written;
    return take_values(next, loaded, computing, line + split->moves.size(), search_.interpreter()) &&
           search_.offer(std::move(next));
  }

  bool load_modified_sources() {
    bool changed = false;
    for (std::size_t line = 0; line < lines() && !exhausted(); ++line) {
      for (unsigned source = 0; source < 3 && best().body[line].instruction; ++source) {
        changed |= load_modified_source(line, source);
      }
    }
    return changed;
  }

  // Cheap steps go first, and each that works sends us back to them.
  void shrink_code() {
    const bool framed = best().frame.has_value();
    while (steps_.remove_lines() || (framed && (start_later() || load_results())) || steps_.simplify_flow() ||
           steps_.remove_modifiers() || (framed && load_modified_sources())) {
    }
  }

  // Many lanes give a simpler instruction many chances to fail, so they stay until the code is small. Opcodes are
  // swapped only afterwards: failing on the very same values, another opcode is unlikely to show another fault.
  void shrink_all() {
    if (best().wrapped) return shrink_in_wrapper();
    const bool framed = best().frame.has_value();
    shrink_code();
    if (framed) {
      shrink_outputs(search_);
      shrink_inputs(search_);
    }
    shrink_threads(search_);
    std::ignore = steps_.select_on_masks();
    if (steps_.use_plain_opcodes()) shrink_code();
    shrink_launch(search_);
    shrink_regions(search_);
    if (!framed) return;
    shrink_outputs(search_);
    shrink_inputs(search_);
    // Such a subject may need wide subgroups to load a scalar, and then few drivers could replay the case.
    if (style_ == FrameStyle::Modest) search_.edit(make_scalars_constant);
    shrink_values(search_);
  }

  // Each check is a slow process here, so steps that seldom pay are left out.
  void shrink_in_wrapper() {
    shrink_code();
    if (!best().frame) {
      search_.edit(keep_first_wave);
      return shrink_launch(search_);
    }
    shrink_outputs(search_);
    shrink_inputs(search_);
    shrink_threads(search_);
    const auto has_modifiers = [](const Line& line) {
      return line.instruction && !modifiers_of(*line.instruction).empty();
    };
    if (std::ranges::any_of(best().body, has_modifiers) && steps_.use_plain_opcodes()) shrink_code();
    shrink_launch(search_);
    search_.edit(make_scalars_constant);
    shrink_values(search_);
    inline_constants();
  }

  // A constant in the instruction itself saves the move that sets a scalar.
  void inline_constants() {
    for (std::size_t i = best().frame->inputs.size(); i-- > 0;) {
      const Column& column = best().frame->inputs[i];
      std::optional<Listing> body = column.constant ? with_constant(best(), column) : std::nullopt;
      if (!body) continue;
      Candidate next = best().with_body(std::move(*body));
      erase_run(next.frame->inputs, i, i + 1);
      search_.offer(std::move(next));
    }
  }

  Reduced<ProgramCase> conclude() {
    ProgramCase program = ProgramTrials::program_of(best()).value_or(original_);
    std::uint64_t instructions = count_instructions(best().body);
    if (std::optional<RowProbe> probe = best().frame && !best().wrapped ? as_row_probe(best()) : std::nullopt) {
      if (probe->moves <= most_probe_moves && search_.fails(probe->program)) {
        program = std::move(probe->program);
        instructions += probe->moves;
      }
    }
    Reduced<ProgramCase> reduced = search_.conclude(std::move(program));
    reduced.signature = signature_of(reduced.verdict, best().body);
    reduced.instructions = instructions;
    return reduced;
  }

  const ProgramCase& original_;
  ProgramTrials search_;
  CodeSteps steps_;
  FrameStyle style_ = FrameStyle::Standard;
};

}  // namespace
}  // namespace shrink

Result<Reduced<ProgramCase>> reduce_program(const ProgramCase& program, const ProgramCheck& check,
                                            const ReduceOptions& options) {
  return shrink::ProgramReducer{program, check, options}.run();
}

}  // namespace lockstep::fuzz
