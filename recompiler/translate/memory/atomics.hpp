#pragma once

#include <optional>

#include "recompiler/translate/memory/location.hpp"
#include "recompiler/translate/memory/lower_memory.hpp"

namespace lockstep::translate {

struct AtomicRule;

// A read-modify-write operation, which is alike in every address space.
class Atomic {
 public:
  // Nothing if the opcode is no atomic. The paired and src2 forms give the operation that they apply.
  static std::optional<Atomic> of(const rdna::OpcodeInfo& info);

  [[nodiscard]] unsigned dwords() const { return wide_ ? 2 : 1; }
  [[nodiscard]] bool compares() const;  // a compare and swap: `a` is the new value and `b` the comparand

  // One operand, from register `index` of a run on.
  [[nodiscard]] Expr read(Wave& wave, Operand first, unsigned index = 0) const;
  // Gives the old value, or zero where the location is not enabled. `b` may be absent.
  Expr apply(Wave& wave, const Location& at, Expr a, Expr b, const MemoryContext& context) const;

 private:
  Atomic(const AtomicRule& rule, bool wide) : rule_(&rule), wide_(wide) {}

  Expr update(Wave& wave, const Location& at, Expr a, Expr b, const ModeState& mode, Fault fault) const;

  const AtomicRule* rule_;
  bool wide_;
};

}  // namespace lockstep::translate
