#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "recompiler/spirv/module.hpp"
#include "recompiler/support/random.hpp"

namespace lockstep::equiv {

using Hash = std::uint64_t;

constexpr Hash combine(Hash hash, std::uint64_t next) { return mix(mix(hash + 0x9e3779b97f4a7c15) ^ next); }

// Of the opcode, type and operands, with hash_of(Id) in place of each id.
template <class HashOf>
Hash hash_instruction(const spirv::Module& module, const spirv::Instruction& instruction, HashOf hash_of) {
  Hash hash = combine(static_cast<Hash>(instruction.opcode), instruction.type == 0 ? 0 : hash_of(instruction.type));
  for (std::size_t i = 0; i < instruction.operands.size(); ++i) {
    const std::uint32_t word = instruction.operands[i];
    hash = combine(hash, module.is_id_operand(instruction, i) ? hash_of(word) : word);
  }
  return hash;
}

struct Decoration {
  static constexpr std::uint32_t whole = 0xffffffff;

  spirv::Id target = 0;
  std::uint32_t member = whole;
  spv::Decoration kind{};
  spirv::Instruction instruction;
  std::size_t first_operand = 0;  // the kind's place; its parameters follow
};

bool is_decoration(spv::Op opcode);
bool is_spec_constant(spv::Op opcode);

// What a module says outside its functions, in terms that do not depend on ids or on order.
class Declarations {
 public:
  explicit Declarations(const spirv::Module& module);

  [[nodiscard]] bool is_debug(const spirv::Instruction& instruction) const;
  // Whether the grammar knows every instruction but those for debugging.
  [[nodiscard]] bool understood() const { return understood_; }

  // With groups expanded, in an order that follows from their contents.
  [[nodiscard]] std::span<const Decoration> decorations(spirv::Id id) const;
  [[nodiscard]] const Decoration* find(spirv::Id id, spv::Decoration kind) const;
  [[nodiscard]] Hash hash(const Decoration& decoration) const;
  [[nodiscard]] Hash decorations_hash(spirv::Id id) const;

  // Of a declaration, its decorations and all that it names; 0 for functions and what they define. A pointer type
  // that is declared further on counts as 0. Variables that look alike have the same hash.
  [[nodiscard]] Hash hash(spirv::Id id) const { return id < hashes_.size() ? hashes_[id] : 0; }

 private:
  void collect_decorations();
  void apply_group(const spirv::Instruction& instruction, std::vector<Decoration>& applied) const;
  void index_decorations();

  const spirv::Module& module_;
  std::vector<bool> is_debug_set_;
  std::vector<Decoration> decorations_;
  std::vector<std::uint32_t> first_decoration_;  // by id
  std::vector<Hash> hashes_;
  bool understood_ = true;
};

}  // namespace lockstep::equiv
