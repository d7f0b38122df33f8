#pragma once

#include <array>
#include <string>
#include <vector>

#include "oracles/interpreter/bits.hpp"
#include "oracles/interpreter/interpreter.hpp"
#include "recompiler/rdna/instruction.hpp"

namespace lockstep::interp {

using rdna::Operand;
using rdna::OperandType;

inline constexpr unsigned max_lanes = 64;

// Thrown to end a run early. run() catches it, and puts the instruction and its offset before the cause.
struct Stop {
  Ending ending;
  std::string cause;
  std::optional<u64> unmapped;
};

[[noreturn]] void refuse(const char* feature);
[[noreturn]] void stop_at_open(const char* role);

// The value of something that decides what runs or which memory is touched.
inline u64 known(Marked x, const char* role) {
  if (x.open != 0) stop_at_open(role);
  return x.value;
}

struct Vgpr {
  std::array<u32, max_lanes> value{};
  std::array<u32, max_lanes> open{};

  constexpr Vgpr() { open.fill(~u32{0}); }

  Marked operator[](unsigned lane) const { return {value[lane], open[lane]}; }
  // Changes only the bits of `part`.
  void set(unsigned lane, Marked x, u32 part = ~u32{0}) {
    value[lane] = (value[lane] & ~part) | (static_cast<u32>(x.value) & part);
    open[lane] = (open[lane] & ~part) | (static_cast<u32>(x.open) & part);
  }
};

constexpr bool is_vgpr(Operand operand) { return operand >= rdna::operand::first_vgpr; }

// The registers of one wave. All that the launch does not set is open.
class Wave {
 public:
  enum class State : u8 { Running, AtBarrier, Ended };

  void start(const Launch& launch, const std::array<u32, 3>& group, u32 wave_index);

  // Bits in one value of the type; a packed pair counts as one value.
  [[nodiscard]] unsigned width(OperandType type) const {
    using enum OperandType;
    if (type == None) return 0;
    if (type == Mask) return size;
    if (type == B16 || type == I16 || type == F16) return 16;
    return type == B64 || type == I64 || type == F64 ? 64 : 32;
  }

  // A scalar register, a pair of them or a constant. 16-bit types give the whole dword, for op_sel to choose from.
  [[nodiscard]] Marked scalar(Operand source, OperandType type, u32 literal = 0) const;
  void set_scalar(Operand destination, unsigned bits, Marked x);
  [[nodiscard]] Marked mask(Operand source) const { return scalar(source, OperandType::Mask); }
  [[nodiscard]] u64 active_lanes() const { return known(mask(rdna::operand::exec_lo), "EXEC"); }

  // The register `offset` places after `first`. Asking for a writable one invalidates references to the others.
  [[nodiscard]] const Vgpr& vgpr(Operand first, unsigned offset = 0) const;
  Vgpr& writable_vgpr(Operand first, unsigned offset = 0);

  u32 size = 32;
  u32 index = 0;
  State state = State::Running;
  std::size_t next = 0;  // word index of the next instruction
  u64 steps = 0;
  FloatMode mode;
  Marked scc;
  Marked flat_scratch;

 private:
  void set_thread_ids(const Launch& launch);

  std::array<Marked, rdna::operand::zero> sgprs_;
  std::vector<Vgpr> vgprs_;  // only as far as the highest one written
};

}  // namespace lockstep::interp
