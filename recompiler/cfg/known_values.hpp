#pragma once

#include <compare>
#include <functional>
#include <map>
#include <utility>

#include "recompiler/cfg/code_graph.hpp"

// Follows code addresses through a routine, as compilers make and move them: s_getpc, scalar moves and additions,
// spills to the lanes of a VGPR, and spills of such a VGPR to the stack. A stack slot is taken to be written for the
// whole wave, and by no store that names it otherwise.
namespace lockstep::cfg {

struct Known {
  enum class Kind : std::uint8_t {
    Unknown,
    Number,
    Address,    // a number that stems from the program counter
    Inherited,  // `bits` more than what a lane of a register held when the routine began
    Aligned,    // `bits` more than the result of the s_and_b32 at word `origin`, which may be a frame pointer
  };

  Kind kind = Kind::Unknown;
  std::uint32_t bits = 0;
  std::uint32_t origin = 0;
  std::uint8_t lane = 0;
  std::uint32_t mask = ~0U;  // that s_and_b32's result has no other bits

  static Known inherited(unsigned origin, unsigned lane = 0) {
    return {Kind::Inherited, 0, origin, static_cast<std::uint8_t>(lane)};
  }
  [[nodiscard]] bool is_constant() const { return kind == Kind::Number || kind == Kind::Address; }
  [[nodiscard]] std::uint32_t possible_bits() const { return is_constant() ? bits : bits == 0 ? mask : ~0U; }
  [[nodiscard]] Known plus(std::uint32_t amount) const {
    return kind == Kind::Unknown ? *this : Known{kind, bits + amount, origin, lane, mask};
  }
  auto operator<=>(const Known&) const = default;
};

// The registers at one point of a routine. At first each holds what it inherited.
class KnownValues {
 public:
  // Gives the address that an inherited value stands for, or else the value itself.
  using AddressOf = std::function<Known(const Known&)>;

  // Dword `index` of a scalar source.
  [[nodiscard]] Known source(rdna::Operand operand, unsigned index, std::uint32_t literal) const;
  // What a value of a routine that is called from here is in this one.
  [[nodiscard]] Known passed(const Known& in_callee) const;

  void step(const PlacedInstruction& placed, const Shader& shader, const AddressOf& address_of);
  // Applies a call whose routine returns with these values.
  void step_over(const KnownValues& at_return);
  // Forgets what differs in `other`. Says whether that changed anything.
  bool merge(const KnownValues& other);

 private:
  using Lanes = std::vector<Known>;              // one for an SGPR; none if all are unknown
  using Slot = std::pair<Known, std::uint32_t>;  // a stack pointer and an offset

  [[nodiscard]] Lanes lanes_of(unsigned number) const;
  [[nodiscard]] Known get(unsigned number, unsigned lane = 0) const;
  [[nodiscard]] std::optional<Slot> slot_of(const rdna::Instruction& instruction) const;
  void set(unsigned number, const Known& value);
  void forget(unsigned first, unsigned count);
  void forget_results(const rdna::Instruction& instruction, unsigned wave_size);
  [[nodiscard]] std::uint32_t reach(rdna::Opcode opcode, bool of_source) const;
  void add(const rdna::Instruction& instruction, const AddressOf& address_of);
  bool move_lane(const rdna::Instruction& instruction, unsigned wave_size);
  bool spill_or_reload(const rdna::Instruction& instruction);

  std::map<unsigned, Lanes> registers_;  // those that were written
  std::map<Slot, Lanes> stack_;
};

}  // namespace lockstep::cfg
