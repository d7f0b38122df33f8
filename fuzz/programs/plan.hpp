#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include "fuzz/choices.hpp"
#include "fuzz/programs/repertoire.hpp"
#include "recompiler/rdna/instruction.hpp"
#include "recompiler/shader.hpp"

namespace lockstep::fuzz {

// Where a generated program keeps things.
namespace place {
using rdna::Operand;
using rdna::operand::vgpr;

inline constexpr Operand input_descriptor = 0;  // its first two words are also the plain address
inline constexpr Operand output_descriptor = 4;
inline constexpr Operand work_address = 8;  // or a descriptor; the system's SGPRs follow
inline constexpr Operand wave_index = 13;   // in the group
inline constexpr Operand scalar_temp = 14;  // and the next
inline constexpr Operand scalars = 16;
inline constexpr Operand masks = 24;            // two pairs; VCC is a third
inline constexpr Operand saved_execs = 28;      // a pair for each level of nesting
inline constexpr Operand scalar_counters = 36;  // one for each level
inline constexpr Operand descriptor = 40;       // built for one access
inline constexpr Operand scalar_offset = 44;    // likewise
inline constexpr Operand scc_copy = 45;
inline constexpr Operand wide_scalars = 48;      // sixteen
inline constexpr Operand return_addresses = 64;  // a pair for each level

inline constexpr Operand thread_id = vgpr(0);
inline constexpr Operand thread_index = vgpr(1);  // in the whole dispatch
inline constexpr Operand temp = vgpr(2);          // and the next
inline constexpr Operand inputs = vgpr(4);        // never overwritten, so that chains cannot run dry
inline constexpr Operand vector_checksum = vgpr(12);
inline constexpr Operand scalar_checksum = vgpr(13);
inline constexpr Operand vectors = vgpr(14);
inline constexpr Operand vector_counters = vgpr(20);  // one for each level
inline constexpr Operand address = vgpr(24);          // and the next
inline constexpr Operand spills = vgpr(26);           // scalars, a few lanes for each level
inline constexpr Operand checksum_temp = vgpr(27);
inline constexpr Operand wide_vectors = vgpr(28);  // sixteen

inline constexpr unsigned scalar_count = 6;
inline constexpr unsigned vector_count = 6;
}  // namespace place

// No two accesses race, because each thread or wave writes only to a slot of its own. LDS and scratch are all slots.
// The work region has these parts, given by their byte offsets.
namespace work {
inline constexpr std::uint64_t address = 0x5'ffff'fc00;  // so that sums carry into the high word
inline constexpr std::uint32_t slot_bytes = 32;
inline constexpr int slot_shift = std::countr_zero(slot_bytes);
inline constexpr std::uint32_t table_bytes = 1024;   // from the start; only read
inline constexpr std::uint32_t cells = table_bytes;  // 8 bytes for each kind of commuting atomic; never read
inline constexpr std::uint32_t wave_slots = cells + 256;
inline constexpr std::uint32_t thread_slots = wave_slots + 64 * slot_bytes;
}  // namespace work

inline constexpr std::uint64_t scratch_address = 0x6'ffff'f000;  // so that a wave's offset carries into the high word

enum class Statement : std::uint8_t {
  Compute,
  MaskLogic,
  MaskSpill,
  LaneCount,
  LdsExchange,
  // These hold other statements.
  DivergentIf,
  DivergentLoop,
  UniformIf,
  UniformLoop,
  IrreducibleLoop,
  Call,
  ModeChange,
};

// All that is decided about a program before its code. Each leaves most features out, so that those it has meet often.
struct Plan {
  Launch launch;
  std::vector<Statement> statements;                // to pick from; a repeat is a weight
  std::vector<std::vector<rdna::Opcode>> families;  // likewise
  std::vector<rdna::OperandType> input_types;       // of each word that a thread loads: 4 or 8
  unsigned output_words = 4;                        // or 8
  unsigned length = 0;                              // in statements
  bool modifiers = false;
  bool sdwa = false;
  bool dpp = false;
  bool masks_as_data = false;
  bool work_region = false;
  bool lds_slots = false;       // without them, LDS has only a word for each thread to exchange
  std::uint32_t lds_start = 0;  // of the slots, in bytes
  bool misaligned = false;
  bool far_branch = false;
  bool two_ends = false;
  std::uint32_t checksum_odds = 1;  // one in this many results is checksummed even though a later instruction read it
  Repertoire allowed;

  [[nodiscard]] std::uint32_t thread_count() const { return launch.threads[0] * launch.groups[0]; }
  // The registers of a lane that has no thread are undefined.
  [[nodiscard]] bool whole_waves() const { return launch.threads[0] % launch.wave_size == 0; }
  [[nodiscard]] bool has_scratch() const { return launch.scratch_bytes != 0; }
  [[nodiscard]] bool has_work_descriptor() const { return work_region && !allowed.built_descriptors; }
  [[nodiscard]] unsigned words_at_once() const { return allowed.wide_frame ? 4 : 1; }  // in the frame's transfers

  // The system's SGPRs. The group id is the constant zero if the launch has none.
  [[nodiscard]] rdna::Operand group_id() const;
  [[nodiscard]] rdna::Operand group_size_word() const;
  [[nodiscard]] rdna::Operand scratch_wave_offset() const;

  void add_lds_slots();
  // Moves the slots, if there are any, to the end of more LDS than many devices have.
  void enlarge_lds(Choices& choices);
  void add_scratch() { launch.scratch_bytes = std::max(launch.scratch_bytes, work::slot_bytes); }
  // A second slot of scratch, with a word for each level of calls. Whole VGPRs go there, so every lane needs a thread.
  void add_stack() { launch.scratch_bytes = 2 * work::slot_bytes; }
  [[nodiscard]] bool has_stack() const { return launch.scratch_bytes > work::slot_bytes; }
  [[nodiscard]] bool may_have_stack() const;
  // Adds the memory that the opcode works on.
  void provide_for(const rdna::OpcodeInfo& row);
  [[nodiscard]] bool launch_suits(const rdna::OpcodeInfo& row) const;
  // Those that the repertoire has, with their memory, and that suit the launch.
  [[nodiscard]] std::vector<rdna::Opcode> usable(std::span<const rdna::Opcode> opcodes) const;
};

// One in `odds` is not the usual mode, and one in `odds` of those has another rounding.
FloatMode choose_float_mode(Choices& choices, std::uint32_t odds);
// With the system's SGPRs that the repertoire allows, and no threads yet.
Launch launch_with_waves(Choices& choices, const Repertoire& allowed);
Launch choose_launch(Choices& choices, const Repertoire& allowed);
bool permits(const Repertoire& allowed, Statement statement);
Plan make_plan(Choices& choices, const Repertoire& allowed);

}  // namespace lockstep::fuzz
