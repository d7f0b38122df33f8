#include "fuzz/reduce/read_frame.hpp"

#include <algorithm>

#include "fuzz/programs/code_writer.hpp"
#include "oracles/interpreter/snapshot.hpp"

namespace lockstep::fuzz::shrink {
namespace {

using enum rdna::Opcode;
namespace operand = rdna::operand;

class FrameReader {
 public:
  explicit FrameReader(const ProgramCase& program) : program_(program), code_(list_code(program.shader.code)) {}

  std::optional<Candidate> run(const interp::Options& options) && {
    if (!is(0, v_mul_u32_u24) || !is(code_.size() - 1, s_endpgm)) return std::nullopt;
    vector_temp_ = nth(at(0).dst, 1);
    modest_ = is(code_.size() - 2, buffer_store_dword);
    const std::size_t start = end_of_prologue();
    std::size_t end = code_.size() - 1;
    while (end > start && !is(end, s_waitcnt)) --end;
    if (start >= code_.size() || !is(end, s_waitcnt)) return std::nullopt;

    Candidate candidate{
        program_, only(code_, start, end),
        Frame{.outputs = stored_registers(end), .style = modest_ ? FrameStyle::Modest : FrameStyle::Standard}};
    candidate.base.shader.code.clear();
    candidate.base.shader.regions.resize(program_.shader.regions.size() - 2);
    candidate.base.inputs.front().contents.resize(candidate.base.shader.regions.size());
    if (!take_inputs(candidate, start, options)) return std::nullopt;
    return candidate;
  }

 private:
  [[nodiscard]] bool is(std::size_t line, rdna::Opcode opcode) const {
    return line < code_.size() && code_[line].is(opcode);
  }
  [[nodiscard]] const rdna::Instruction& at(std::size_t line) const { return *code_[line].instruction; }
  [[nodiscard]] bool reads_table_word(std::size_t line) const {
    return (is(line, v_readfirstlane_b32) && at(line).src[0] == vector_temp_) ||
           (is(line, v_cmp_ne_u32) && at(line).src[1] == vector_temp_);
  }
  [[nodiscard]] bool moves(std::size_t line) const { return is(line, s_mov_b32) || is(line, s_mov_b64); }
  // A thread's place in the tables, and the address or descriptor of the first.
  [[nodiscard]] std::size_t opening_lines() const { return modest_ ? 5 : 3; }
  [[nodiscard]] bool copies_exec(std::size_t line) const { return moves(line) && at(line).src[0] == operand::exec_lo; }

  // Behind the wait for all loads, and behind the loads of EXEC that may follow it.
  [[nodiscard]] std::size_t end_of_prologue() const {
    std::size_t line = opening_lines();
    while (line < code_.size() && (!is(line, s_waitcnt) || reads_table_word(line + 1))) ++line;
    const std::size_t loaded = ++line;
    if (!copies_exec(opening_lines())) return loaded;
    Registers halves;
    while (halves.size() < 2) {
      if (is(line, modest_ ? buffer_load_dword : global_load_dword) && reads_table_word(line + 2)) line += 2;
      const bool is_constant = is(line, s_mov_b32) && at(line).src[0] >= operand::zero && !is_exec(at(line).dst);
      if (!is_constant && !reads_table_word(line)) break;
      halves.insert(is(line, v_cmp_ne_u32) ? at(line).sdst : at(line).dst);
      ++line;
    }
    for (; moves(line) && is_exec(at(line).dst) && halves.erase(at(line).src[0]) != 0; ++line) {
    }
    return halves.empty() ? line : loaded;
  }

  [[nodiscard]] std::vector<Operand> stored_registers(std::size_t epilogue) const {
    const std::optional<Operand> exec = copies_exec(epilogue + 1) ? std::optional{at(epilogue + 1).dst} : std::nullopt;
    std::vector<Operand> names;
    for (std::size_t line = epilogue + 2; line < code_.size(); ++line) {
      if (!is(line, modest_ ? buffer_store_dword : global_store_dword)) continue;
      Operand name = at(line).memory.data;
      if (name == vector_temp_ && is(line - 1, v_mov_b32)) name = at(line - 1).src[0];
      if (exec && (name == *exec || name == *exec + 1)) name = nth(operand::exec_lo, name - *exec);
      names.push_back(is(line - 2, s_cselect_b32) && at(line - 2).dst == name ? operand::scc : name);
    }
    return names;
  }

  bool take_inputs(Candidate& candidate, std::size_t start, const interp::Options& options) const {
    const unsigned wave_size = candidate.launch().wave_size;
    const Listing prologue = only(code_, opening_lines(), start);
    Registers given = register_use(prologue, wave_size).written;
    given.insert(operand::vgpr(0));
    Registers names = register_use(candidate.body, wave_size).touched;
    names.insert(candidate.frame->outputs.begin(), candidate.frame->outputs.end());
    names.insert({operand::exec_lo, operand::exec_hi});
    std::erase_if(names, [&](Operand name) { return !given.contains(name); });

    const Shader& shader = program_.shader;
    interp::Snapshot seen =
        interp::snapshot(shader, initial_memory(shader, program_.inputs.front()), options,
                         {.instruction = word_offset(code_, start), .registers = {names.begin(), names.end()}});
    if (seen.threads != shader.launch.threads[0]) return false;
    auto values = seen.values.begin();
    for (const Operand name : names) {
      const bool constant = std::ranges::any_of(prologue, [&](const Line& line) {
        return line.is(s_mov_b32) && line.instruction->dst == name && line.instruction->src[0] >= operand::zero;
      });
      candidate.frame->inputs.push_back({name, std::move(*values++), constant});
    }
    return true;
  }

  const ProgramCase& program_;
  Listing code_;
  Operand vector_temp_ = 0;
  bool modest_ = false;
};

}  // namespace

std::optional<Candidate> read_frame(const ProgramCase& program, const interp::Options& options) {
  const std::vector<Region>& regions = program.shader.regions;
  const bool has_tables = regions.size() >= 2 && regions[regions.size() - 2].name.starts_with("registers_in") &&
                          regions.back().name.starts_with("registers_out");
  if (!has_tables || program.inputs.size() != 1 || program.shader.launch.group_count() != 1) return std::nullopt;
  return FrameReader{program}.run(options);
}

}  // namespace lockstep::fuzz::shrink
