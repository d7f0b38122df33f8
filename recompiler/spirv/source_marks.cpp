// A line or scope mark holds until the next one. Before the pass, each instruction gets line marks of its own and its
// scope is noted aside; afterwards, marks are kept or made only where the line or the scope changes. Marks of
// NonSemantic.Shader.DebugInfo.100 have result ids, so the order in which ids are taken here decides the bytes.

#include "recompiler/spirv/source_marks.hpp"

#include <algorithm>
#include <utility>

#include <spirv/unified1/NonSemanticShaderDebugInfo100.h>

namespace lockstep::spirv {
namespace {

using spv::Op;

enum class Mark : std::uint8_t { None, Line, NoLine, Scope, NoScope };

struct Scope {
  Id lexical = 0;
  Id inlined_at = 0;

  bool operator==(const Scope&) const = default;
};

bool is_merge(Op opcode) { return opcode == Op::OpLoopMerge || opcode == Op::OpSelectionMerge; }

Words words_after_opcode(const Instruction& instruction) {
  Words words;
  if (instruction.type != 0) words.push_back(instruction.type);
  if (instruction.result != 0) words.push_back(instruction.result);
  words.insert(words.end(), instruction.operands.begin(), instruction.operands.end());
  return words;
}

class SourceMarks {
 public:
  explicit SourceMarks(Module& module) : module_(module) {
    for (const Instruction instruction : module_) {
      const Op opcode = instruction.opcode;
      if (opcode == Op::OpExtInstImport && literal_string(instruction.operands) == "NonSemantic.Shader.DebugInfo.100") {
        debug_set_ = instruction.result;
      }
      if (is_debug_info(instruction)) void_type_ = instruction.type;
      found_ = found_ || is_debug_info(instruction) || opcode == Op::OpNop || mark_of(instruction) != Mark::None;
    }
  }

  Status run(const std::function<void(Module&)>& pass) {
    if (!found_) {
      pass(module_);
      return {};
    }
    LOCKSTEP_TRY(spread());
    move_debug_info_after_globals();
    const std::size_t before = count_instructions();
    pass(module_);
    if (count_instructions() != before) erase_orphans();
    return gather();
  }

 private:
  // What the marks written so far say.
  struct Written {
    Handle line = no_instruction;
    Scope scope;
    bool after_merge = false;    // nothing may come between a merge and its branch
    bool in_block_head = false;  // nor an extended instruction among phis and variables
  };

  [[nodiscard]] bool is_debug_info(const Instruction& instruction) const {
    return instruction.opcode == Op::OpExtInst && instruction.operands[0] == debug_set_;
  }

  [[nodiscard]] Mark mark_of(const Instruction& instruction) const {
    if (instruction.opcode == Op::OpLine) return Mark::Line;
    if (instruction.opcode == Op::OpNoLine) return Mark::NoLine;
    if (!is_debug_info(instruction)) return Mark::None;
    switch (instruction.operands[1]) {
      case NonSemanticShaderDebugInfo100DebugLine: return Mark::Line;
      case NonSemanticShaderDebugInfo100DebugNoLine: return Mark::NoLine;
      case NonSemanticShaderDebugInfo100DebugScope: return instruction.operands.size() > 2 ? Mark::Scope : Mark::None;
      case NonSemanticShaderDebugInfo100DebugNoScope: return Mark::NoScope;
      default: return Mark::None;
    }
  }

  [[nodiscard]] bool is_line_mark(Handle handle) const {
    const Mark mark = mark_of(module_.at(handle));
    return mark == Mark::Line || mark == Mark::NoLine;
  }

  [[nodiscard]] std::size_t count_instructions() const {
    std::size_t count = 0;
    for (auto at = module_.begin(); at != module_.end(); ++at) ++count;
    return count;
  }

  Scope& scope_of(Handle handle) {
    if (handle >= scopes_.size()) scopes_.resize(module_.instruction_bound());
    return scopes_[handle];
  }

  Status spread() {
    Scope scope;
    bool in_block = false;
    for (const Instruction instruction : module_) {
      const Mark mark = mark_of(instruction);
      if (mark == Mark::Scope || mark == Mark::NoScope) {
        const auto operands = instruction.operands;
        scope = mark == Mark::Scope ? Scope{operands[2], operands.size() > 3 ? operands[3] : 0} : Scope{};
        module_.erase(instruction.handle);
        continue;
      }
      if (mark != Mark::None) {
        scope_of(instruction.handle) = scope;
        carried_.clear();
        continue;
      }
      LOCKSTEP_TRY(carry_line_to(instruction.handle, scope));
      if (is_merge(instruction.opcode)) scope = {};
      own_lines(instruction, in_block || instruction.opcode == Op::OpFunctionParameter ? scope : Scope{});
      if (instruction.opcode == Op::OpLabel) in_block = true;
      if (!ends_block(instruction.opcode)) continue;
      in_block = false;
      scope = {};
      carried_.clear();
    }
    return {};
  }

  // Puts the line in force before this instruction, and makes a copy of it ready for the next.
  Status carry_line_to(Handle handle, Scope scope) {
    if (!carried_.empty()) {
      LOCKSTEP_ASSIGN(const Handle copy, module_.insert_before(handle, carried_opcode_, carried_));
      scope_of(copy) = scope;
    }
    const Instruction line = module_.at(module_.previous(handle));
    if (mark_of(line) != Mark::Line) return {};
    carried_opcode_ = line.opcode;
    carried_ = words_after_opcode(line);
    if (line.result != 0) {
      LOCKSTEP_ASSIGN(carried_[1], module_.new_id());
    }
    return {};
  }

  void own_lines(const Instruction& owner, Scope scope) {
    scope_of(owner.handle) = scope;
    for (Handle line = module_.previous(owner.handle); is_line_mark(line); line = module_.previous(line)) {
      if (scope.lexical != 0) scope_of(line) = scope;
      if (owner.result != 0) owners_.emplace_back(line, owner.result);
    }
  }

  void move_debug_info_after_globals() {
    std::vector<Handle> moved;
    Handle end = module_.next(no_instruction);  // of the globals, before the lines of the first function
    for (const Instruction instruction : module_) {
      if (instruction.opcode == Op::OpFunction) break;
      if (is_line_mark(instruction.handle)) continue;
      const Handle first = std::exchange(end, module_.next(instruction.handle));
      if (!is_debug_info(instruction)) continue;
      for (Handle handle = first; handle != end; handle = module_.next(handle)) moved.push_back(handle);
    }
    for (const Handle handle : moved) module_.move_before(end, handle);
  }

  void erase_orphans() {
    for (const auto& [line, owner] : owners_) {
      if (module_.definition(owner).handle == no_instruction) module_.erase(line);
    }
    module_.shrink_id_bound();
  }

  Status gather() {
    Written written;
    bool follows_line_mark = false;
    for (const Instruction instruction : module_) {
      const Mark mark = mark_of(instruction);
      const bool has_own_line = std::exchange(follows_line_mark, mark != Mark::None);
      if (mark != Mark::None && is_needless(instruction, mark, written)) {
        module_.erase(instruction.handle);
        continue;
      }
      if (mark == Mark::None && !has_own_line && written.line != no_instruction) {
        LOCKSTEP_TRY(insert_no_line(instruction.handle));
        written.line = no_instruction;
      }
      LOCKSTEP_TRY(write(instruction.handle, instruction.opcode, mark, written));
    }
    return {};
  }

  [[nodiscard]] bool is_needless(const Instruction& line, Mark mark, const Written& written) const {
    return written.after_merge || (mark == Mark::Line && written.line != no_instruction &&
                                   std::ranges::equal(line.operands, module_.at(written.line).operands));
  }

  Status write(Handle handle, Op opcode, Mark mark, Written& written) {
    const bool may_be_in_head =
        opcode == Op::OpVariable || opcode == Op::OpPhi || opcode == Op::OpLine || opcode == Op::OpNoLine;
    written.in_block_head = opcode == Op::OpLabel || (written.in_block_head && may_be_in_head);
    if (opcode == Op::OpNop) {
      module_.erase(handle);
    } else if (const Scope scope = scope_of(handle); scope != written.scope && !written.after_merge) {
      const std::uint32_t number =
          scope.lexical != 0 ? NonSemanticShaderDebugInfo100DebugScope : NonSemanticShaderDebugInfo100DebugNoScope;
      if (!written.in_block_head) LOCKSTEP_TRY(insert_mark(handle, number, scope));
      written.scope = scope;
    }
    written.after_merge = is_merge(opcode);
    if (mark == Mark::Line) written.line = handle;
    if (mark == Mark::NoLine || is_merge(opcode) || ends_block(opcode)) written.line = no_instruction;
    return {};
  }

  Status insert_no_line(Handle place) {
    if (void_type_ != 0) return insert_mark(place, NonSemanticShaderDebugInfo100DebugNoLine, {});
    LOCKSTEP_TRY(module_.insert_before(place, Op::OpNoLine, {}));
    return {};
  }

  Status insert_mark(Handle place, std::uint32_t number, Scope scope) {
    LOCKSTEP_ASSIGN(const Id id, module_.new_id());
    Words words{void_type_, id, debug_set_, number};
    if (scope.lexical != 0) words.push_back(scope.lexical);
    if (scope.inlined_at != 0) words.push_back(scope.inlined_at);
    LOCKSTEP_TRY(module_.insert_before(place, Op::OpExtInst, words));
    return {};
  }

  Module& module_;
  bool found_ = false;
  Id debug_set_ = 0;
  Id void_type_ = 0;  // 0 if nothing uses the debug set
  Op carried_opcode_ = Op::OpLine;
  Words carried_;
  std::vector<Scope> scopes_;                  // by handle
  std::vector<std::pair<Handle, Id>> owners_;  // each line mark, and the result of the instruction that it is for
};

}  // namespace

Status with_tidy_source_marks(Module& module, const std::function<void(Module&)>& pass) {
  return SourceMarks(module).run(pass);
}

}  // namespace lockstep::spirv
