#pragma once

#include <map>
#include <optional>
#include <set>
#include <tuple>

#include "recompiler/spirv/specialize.hpp"

namespace lockstep::reference::specializer {

using spirv::Handle;
using spirv::Id;
using spirv::Instruction;
using spv::Op;

// What the old specializer knows of a module's values, and the rules that fold them.
struct Values {
  Status substitute(std::span<const spirv::SpecConstant> given);
  Status fold(Handle handle);
  bool become_copy(const Instruction& instruction, Id source);

  [[nodiscard]] Id origin(Id id) const;
  [[nodiscard]] bool is_fixed(Id id) const { return decorated.contains(id) || pinned.contains(id); }
  [[nodiscard]] std::optional<std::uint64_t> value(Id id) const;
  [[nodiscard]] unsigned width_of_type(Id type) const;  // 0 unless it is a boolean or an integer of up to 32 bits
  void propagate_into(const Instruction& instruction);
  void erase(const Instruction& instruction);

  spirv::Module& module;
  bool reuse_casts = false;
  Handle first_function = spirv::no_instruction;
  std::set<Id> decorated;
  std::set<Id> pinned;
  std::set<Id> defined;  // so far
  std::set<Id> erased;
  std::set<Id> made_by_folding;
  std::map<Id, Id> copies;
  std::map<Id, std::uint64_t> constants;
  std::map<std::pair<Id, std::uint64_t>, Id> constant_by_value;
  std::map<std::tuple<Op, Id, Id>, Id> casts_in_block;
};

}  // namespace lockstep::reference::specializer
