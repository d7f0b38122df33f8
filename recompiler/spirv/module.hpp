#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "recompiler/spirv/grammar.hpp"
#include "recompiler/support/bytes.hpp"
#include "recompiler/support/result.hpp"
#include "recompiler/support/work_meter.hpp"

namespace lockstep::spirv {

// Names one instruction of a Module for the module's life, whatever is edited around it.
using Handle = std::uint32_t;
inline constexpr Handle no_instruction = 0;

// A view of one instruction. Inserting into the module, or replacing in it, ends the view's life.
struct Instruction {
  Handle handle = no_instruction;
  spv::Op opcode = spv::Op::OpNop;
  Id type = 0;                              // 0 if there is none, or the opcode is unknown
  Id result = 0;                            // likewise
  std::span<const std::uint32_t> operands;  // the words after the type and the result
  // False if the grammar lacks its opcode, an enumerant or its extended set. Any operand word may then be an id.
  bool understood = true;
};

// The text of the string operand that starts at `words`.
std::string literal_string(std::span<const std::uint32_t> words);

bool ends_block(spv::Op opcode);

// Anyone's SPIR-V module, of any stage: its words as they came, a linked index of the instructions, and a flag for
// each word that says whether it is an id operand. Each edit takes time in proportion to the instruction alone.
//
// parse() checks form, not validity: an understood instruction has the operands that its opcode needs, and no id is
// out of bounds or defined twice. Passes must not assume that an operand is of the right type.
class Module {
 public:
  // Errors are BadInput and give the word offset.
  static Result<Module> parse(std::span<const std::uint32_t> words);
  [[nodiscard]] Words serialize() const;

  // The instruction at hand may be erased during a walk.
  class Iterator {
   public:
    Iterator(const Module& module, Handle at) : module_(&module), at_(at) {}
    Instruction operator*() const { return module_->at(at_); }
    Iterator& operator++() {
      at_ = module_->next(at_);
      return *this;
    }
    bool operator==(const Iterator&) const = default;

   private:
    const Module* module_;
    Handle at_;
  };
  [[nodiscard]] Iterator begin() const { return {*this, next(no_instruction)}; }
  [[nodiscard]] Iterator end() const { return {*this, no_instruction}; }

  // The list is a ring through no_instruction, which at() shows as an OpNop.
  [[nodiscard]] Handle next(Handle handle) const { return entries_[handle].next; }
  [[nodiscard]] Handle previous(Handle handle) const { return entries_[handle].previous; }
  [[nodiscard]] Instruction at(Handle handle) const;

  // Where an instruction that has not been edited began in the words that were parsed.
  [[nodiscard]] std::size_t word_offset(Handle handle) const { return entries_[handle].offset; }

  // An OpNop with no handle if no instruction that we know defines the id.
  [[nodiscard]] Instruction definition(Id id) const { return at(id < id_limit() ? definitions_[id] : no_instruction); }

  // Above every id that the module is known to mention: the size for a table indexed by id.
  [[nodiscard]] Id id_limit() const { return static_cast<Id>(definitions_.size()); }
  [[nodiscard]] std::size_t instruction_bound() const { return entries_.size(); }  // above every Handle
  [[nodiscard]] bool understood() const { return understood_; }

  [[nodiscard]] bool is_id_operand(const Instruction& instruction, std::size_t operand) const {
    return is_id_operand_[offset_of(instruction) + operand] != 0;
  }

  // Calls visit(Id) for each id operand, which the result and its type are not.
  template <class Visit>
  void for_each_id_operand(const Instruction& instruction, Visit visit) const {
    if (instruction.operands.empty()) return;
    const std::uint8_t* is_id = &is_id_operand_[offset_of(instruction)];
    for (const std::uint32_t word : instruction.operands) {
      if (*is_id++ != 0) visit(word);
    }
  }

  // The same, but errs on the safe side for an instruction that is not understood: any word that could be an id is one.
  template <class Visit>
  void for_each_possible_id_operand(const Instruction& instruction, Visit visit) const {
    if (instruction.understood) return for_each_id_operand(instruction, visit);
    for (const Id word : instruction.operands) {
      if (word != 0 && word < id_limit()) visit(word);
    }
  }

  // Sets each id operand to rewrite(Id), which must be an id of this module.
  template <class Rewrite>
  void rewrite_id_operands(const Instruction& instruction, Rewrite rewrite) {
    const std::size_t first = offset_of(instruction);
    for (std::size_t i = first; i < first + instruction.operands.size(); ++i) {
      if (is_id_operand_[i] != 0) words_[i] = rewrite(words_[i]);
    }
  }

  // Fails once the ids are used up.
  Result<Id> new_id();

  // `words` are all those after the opcode, type and result included, and must not point into the module.
  // Inserting before no_instruction appends. A malformed instruction is refused, and the module stays as it was.
  Result<Handle> insert_before(Handle place, spv::Op opcode, std::span<const std::uint32_t> words);
  Status replace(Handle handle, spv::Op opcode, std::span<const std::uint32_t> words);
  void erase(Handle handle);
  void move_before(Handle place, Handle handle);

  // Lowers the header's bound to just above the highest id left, if every instruction is understood.
  void shrink_id_bound();

 private:
  struct Entry {
    std::uint32_t offset = 0;
    Handle previous = no_instruction;
    Handle next = no_instruction;
    bool has_type = false;
    bool has_result = false;
    bool understood = true;
  };

  static constexpr std::size_t header_words = 5;
  static constexpr std::size_t bound_word = 3;

  Module() = default;
  [[nodiscard]] std::size_t offset_of(const Instruction& instruction) const {
    return static_cast<std::size_t>(instruction.operands.data() - words_.data());
  }
  Result<Entry> classify(std::uint32_t offset, Handle replaced);
  Result<Entry> append_words(spv::Op opcode, std::span<const std::uint32_t> words, Handle replaced);
  Handle link_before(Handle place, Entry entry);
  void link(Handle place, Handle handle);
  void set_definition(Handle handle, Handle definition);
  [[nodiscard]] Status check_ids_are_defined() const;

  Words words_;  // the header first; edits append, and leave the words that they replace
  std::vector<std::uint8_t> is_id_operand_;
  std::vector<Entry> entries_{Entry{}};
  std::vector<Handle> definitions_{no_instruction};
  bool understood_ = true;
};

inline Instruction Module::at(Handle handle) const {
  WorkMeter::count_step();
  if (handle == no_instruction) return {};
  const Entry& entry = entries_[handle];
  const std::uint32_t* first = &words_[entry.offset];
  const std::uint32_t* word = first + 1;
  const Id type = entry.has_type ? *word++ : 0;
  const Id result = entry.has_result ? *word++ : 0;
  const auto opcode = static_cast<spv::Op>(*first & spv::OpCodeMask);
  return {handle, opcode, type, result, {word, first + (*first >> spv::WordCountShift)}, entry.understood};
}

}  // namespace lockstep::spirv
