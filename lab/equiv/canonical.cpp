// Each module is written out again with ids numbered in order of first mention, and the two texts are compared word
// for word. Hashes only choose the order of declarations that nothing mentions, so a collision cannot give a yes.

#include "lab/equiv/canonical.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "lab/equiv/declarations.hpp"

namespace lockstep::equiv {
namespace {

using spirv::Id;
using spirv::Instruction;
using spirv::Module;
using spv::Op;

// Every instruction starts with its length, so a text can be read in one way only.
template <class Number>
void write_instruction(const Module& module, const Instruction& instruction, Number number, Words& text) {
  text.push_back(static_cast<std::uint32_t>(instruction.operands.size()));
  text.push_back(static_cast<std::uint32_t>(instruction.opcode));
  text.push_back(number(instruction.type));
  text.push_back(number(instruction.result));
  for (std::size_t i = 0; i < instruction.operands.size(); ++i) {
    const std::uint32_t word = instruction.operands[i];
    text.push_back(module.is_id_operand(instruction, i) ? number(word) : word);
  }
}

class CanonicalWriter {
 public:
  CanonicalWriter(const Module& module, const Declarations& declarations)
      : module_(module), declarations_(declarations), is_global_(module.id_limit()), numbers_(module.id_limit()) {}

  Words write() && {
    sort_out_declarations();
    for (const Instruction& entry : entry_points_) number(entry.operands[1]);
    write_mentioned();
    for (const Id function : functions_) number(function);
    write_mentioned();
    std::sort(roots_.begin(), roots_.end());
    for (const auto& root : roots_) number(module_.at(root.second).result);
    write_mentioned();

    std::set<Words> settings;
    for (const Instruction& instruction : settings_) {
      Words line;
      write_instruction(module_, instruction, [&](Id id) { return number(id); }, line);
      if (instruction.opcode == Op::OpEntryPoint) sort_interface(instruction, line);
      settings.insert(std::move(line));
    }
    write_mentioned();
    for (const Words& line : settings) text_.insert(text_.end(), line.begin(), line.end());
    return std::move(text_);
  }

 private:
  // Types and plain constants mean nothing until something mentions them. Debug instructions leave many behind.
  [[nodiscard]] bool counts_unmentioned(const Instruction& instruction) const {
    if (instruction.opcode == Op::OpVariable || is_spec_constant(instruction.opcode)) return true;
    return instruction.type != 0 && !declarations_.decorations(instruction.result).empty();
  }

  void sort_out_declarations() {
    bool in_function = false;
    for (const Instruction instruction : module_) {
      const Op opcode = instruction.opcode;
      if (opcode == Op::OpFunction) functions_.push_back(instruction.result);
      const bool skipped = in_function || opcode == Op::OpFunction || declarations_.is_debug(instruction) ||
                           is_decoration(opcode) || opcode == Op::OpTypeForwardPointer;
      if (opcode == Op::OpFunction || opcode == Op::OpFunctionEnd) in_function = opcode == Op::OpFunction;
      if (skipped) continue;
      is_global_[instruction.result] = true;
      if (opcode == Op::OpEntryPoint) entry_points_.push_back(instruction);
      if (instruction.result == 0) {
        settings_.push_back(instruction);
      } else if (counts_unmentioned(instruction)) {
        roots_.emplace_back(declarations_.hash(instruction.result), instruction.handle);
      }
    }
  }

  void sort_interface(const Instruction& entry, Words& line) const {
    auto first = line.end();
    for (std::size_t i = entry.operands.size() - 1; module_.is_id_operand(entry, i); --i) --first;
    std::sort(first, line.end());
  }

  Id number(Id id) {
    if (id == 0) return 0;
    if (numbers_[id] == 0) {
      mentioned_.push_back(id);
      numbers_[id] = static_cast<Id>(mentioned_.size());
    }
    return numbers_[id];
  }

  void write(const Instruction& instruction) {
    write_instruction(module_, instruction, [&](Id id) { return number(id); }, text_);
  }

  void write_mentioned() {
    while (written_ < mentioned_.size()) {
      const Id id = mentioned_[written_++];
      const Instruction definition = module_.definition(id);
      if (definition.opcode == Op::OpFunction) {
        write_function(definition);
      } else if (is_global_[id] || declarations_.is_debug(definition)) {
        write(definition);
      }
      for (const Decoration& decoration : declarations_.decorations(id)) write_decoration(decoration);
    }
  }

  void write_function(Instruction instruction) {
    for (; instruction.opcode != Op::OpFunctionEnd; instruction = module_.at(module_.next(instruction.handle))) {
      if (!declarations_.is_debug(instruction)) write(instruction);
    }
    write(instruction);
  }

  void write_decoration(const Decoration& decoration) {
    const Instruction& instruction = decoration.instruction;
    Instruction tail = instruction;
    tail.opcode = Op::OpDecorate;
    tail.result = decoration.target;
    tail.operands = instruction.operands.subspan(decoration.first_operand);
    write(tail);
    text_.push_back(decoration.member);
  }

  const Module& module_;
  const Declarations& declarations_;
  std::vector<Instruction> entry_points_;
  std::vector<Instruction> settings_;  // capabilities, execution modes, entry points and the like
  std::vector<Id> functions_;
  std::vector<std::pair<Hash, spirv::Handle>> roots_;
  std::vector<bool> is_global_;
  std::vector<Id> numbers_;
  std::vector<Id> mentioned_;
  std::size_t written_ = 0;
  Words text_;
};

// Any word of an unknown instruction may be an id or a literal, so ids and order must stay as they are.
Words text_without_debug(const Module& module, const Declarations& declarations) {
  std::vector<bool> needed(module.id_limit());
  for (const Instruction instruction : module) {
    if (declarations.is_debug(instruction)) continue;
    module.for_each_possible_id_operand(instruction, [&](Id id) { needed[id] = true; });
  }
  Words text;
  for (const Instruction instruction : module) {
    if (declarations.is_debug(instruction) && (instruction.result == 0 || !needed[instruction.result])) continue;
    write_instruction(module, instruction, [](Id id) { return id; }, text);
  }
  return text;
}

Words canonical_text(const Module& module) {
  const Declarations declarations(module);
  return declarations.understood() ? CanonicalWriter(module, declarations).write()
                                   : text_without_debug(module, declarations);
}

std::uint32_t version_of(const Module& module) { return module.serialize()[1]; }

}  // namespace

bool same_canonical_form(const Module& a, const Module& b) {
  return version_of(a) == version_of(b) && canonical_text(a) == canonical_text(b);
}

}  // namespace lockstep::equiv
