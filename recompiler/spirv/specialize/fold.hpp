#pragma once

#include "recompiler/spirv/specialize/tables.hpp"

namespace lockstep::spirv::specializer {

// Simplifies one instruction at a time. Those that define its operands must have had their turn.
class Folder {
 public:
  Folder(Tables& tables, bool reuse_casts) : tables_(tables), module_(tables.module), reuse_casts_(reuse_casts) {}

  void begin_block(Id label) { block_ = label; }
  Status fold(const Instruction& instruction);
  // Removes the instruction in favour of `source`, unless that is 0 or cannot take its place.
  bool replace_by(const Instruction& instruction, Id source);

 private:
  struct Cast {
    Id block = 0;
    Id result = 0;
    bool operator==(const Cast&) const = default;
  };

  [[nodiscard]] Id copied_operand(const Instruction& instruction) const;
  [[nodiscard]] Id logical_operand(const Instruction& instruction, std::uint32_t neutral) const;
  [[nodiscard]] Id uncast_operand(const Instruction& cast) const;
  [[nodiscard]] std::uint32_t vector_size(Id type) const;
  Id earlier_cast(const Instruction& instruction);
  Status fold_dynamic_extract(const Instruction& extract);
  Status fold_construct(const Instruction& construct);

  Tables& tables_;
  Module& module_;
  bool reuse_casts_;
  Id block_ = 0;
  FlatMap<Cast> casts_;  // never cleared: an entry of another block counts as none
};

}  // namespace lockstep::spirv::specializer
