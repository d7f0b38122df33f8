// Removing instructions alone gets stuck early: the suspect needs the code that computes its operands, and the code
// that carries its result to memory. So the program is first put in a frame, which stores every result directly, and
// can start at any line with the values that the interpreter saw there. Bisection then finds the ends of the body.
#include <algorithm>

#include "fuzz/programs/code_writer.hpp"
#include "fuzz/reduce/code_steps.hpp"
#include "fuzz/reduce/data_steps.hpp"
#include "fuzz/reduce/row_probe.hpp"
#include "fuzz/reduce/signature.hpp"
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
Listing with_waits(Listing body, unsigned wave_size) {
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
  return body;
}

void make_scalars_constant(Candidate& candidate) {
  for (Column& column : candidate.frame->inputs) column.constant = !is_vector(column.name);
}

class ProgramReducer {
 public:
  ProgramReducer(const ProgramCase& program, const ProgramCheck& check, const ReduceOptions& options)
      : original_(program),
        search_(program, check, options),
        steps_{search_.trials(), search_.best().body,
               [this](Listing body) { return search_.offer(Candidate{best().base, std::move(body), best().frame}); }} {}

  Result<Reduced<ProgramCase>> run() && {
    LOCKSTEP_TRY(search_.start());
    shrink_input_sets(search_);
    search_.edit([](Candidate& next) {
      for (InputSet& input : next.base.inputs) input.expected.clear();
    });
    // Any other program would miss what this one is expected to leave, and so seem to fail.
    if (has_expectations(best().base)) return conclude();
    shrink_groups(search_);
    if (!reduce_in_frame()) {
      const Candidate whole = best();
      shrink_code();
      if (best().body.size() == whole.body.size() || !reduce_in_frame()) shrink_all();
    }
    std::ignore = steps_.offer(with_waits(best().body, best().launch().wave_size));
    return conclude();
  }

 private:
  [[nodiscard]] const Candidate& best() const { return search_.best(); }
  [[nodiscard]] std::size_t lines() const { return best().body.size(); }
  [[nodiscard]] bool exhausted() const { return search_.trials().exhausted(); }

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
      Candidate next{best().base, without(best().body, line, line + 1), best().frame};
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
    const Candidate computing{next.base, with_lines(next.body, line, split->moves), next.frame};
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
    const bool framed = best().frame.has_value();
    shrink_code();
    if (framed) {
      shrink_outputs(search_);
      shrink_inputs(search_);
    }
    shrink_threads(search_);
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

  Reduced<ProgramCase> conclude() {
    const std::optional<Built> built = build(best());
    ProgramCase program = built ? built->program : original_;
    std::uint64_t instructions = count_instructions(best().body);
    if (std::optional<RowProbe> probe = best().frame ? as_row_probe(best()) : std::nullopt) {
      const std::uint64_t with_moves = count_instructions(probe->body);
      if (with_moves <= instructions + most_probe_moves && search_.fails(probe->program)) {
        program = std::move(probe->program);
        instructions = with_moves;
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

ProgramCheck execution_check(Subject& subject, Host& host, const ExecutionOptions& options,
                             const interp::Options& interpreter) {
  return [&subject, &host, options, interpreter](const ProgramCase& program) {
    return check_execution(program, run_truth(program, interpreter), subject, host, options);
  };
}

Result<Reduced<ProgramCase>> reduce_program(const ProgramCase& program, const ProgramCheck& check,
                                            const ReduceOptions& options) {
  return shrink::ProgramReducer{program, check, options}.run();
}

}  // namespace lockstep::fuzz
