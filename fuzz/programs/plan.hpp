#pragma once

#include <cstdint>
#include <vector>

#include "fuzz/choices.hpp"
#include "recompiler/rdna/instruction.hpp"
#include "recompiler/shader.hpp"

namespace lockstep::fuzz {

// Where a generated program keeps things.
namespace place {
using rdna::Operand;
using rdna::operand::vgpr;

inline constexpr Operand input_descriptor = 0;  // its first two words are also the plain address
inline constexpr Operand output_descriptor = 4;
inline constexpr Operand group_id = 8;
inline constexpr Operand group_size_word = 9;
inline constexpr Operand scalar_scratch = 10;
inline constexpr Operand scalars = 12;
inline constexpr Operand masks = 20;            // two pairs; VCC is a third
inline constexpr Operand saved_execs = 24;      // a pair for each level of nesting
inline constexpr Operand scalar_counters = 40;  // one for each level

inline constexpr Operand thread_id = vgpr(0);
inline constexpr Operand thread_index = vgpr(1);  // in the whole dispatch
inline constexpr Operand scratch = vgpr(2);       // and the next
inline constexpr Operand inputs = vgpr(4);        // never overwritten, so that chains cannot run dry
inline constexpr Operand vector_checksum = vgpr(12);
inline constexpr Operand scalar_checksum = vgpr(13);
inline constexpr Operand vectors = vgpr(14);
inline constexpr Operand vector_counters = vgpr(20);  // one for each level

inline constexpr unsigned scalar_count = 6;
inline constexpr unsigned vector_count = 6;
}  // namespace place

enum class Statement : std::uint8_t {
  Compute,
  MaskLogic,
  CrossLane,
  LdsExchange,
  DivergentIf,
  DivergentLoop,
  UniformIf,
  UniformLoop,
};

// All that is decided about a program before its code. Each leaves most features out, so that those it has meet often.
struct Plan {
  Launch launch;
  std::vector<Statement> statements;                       // to pick from; a repeat is a weight
  std::vector<const std::vector<rdna::Opcode>*> families;  // likewise
  std::vector<rdna::OperandType> input_types;              // of each word that a thread loads: 4 or 8
  unsigned output_words = 4;                               // or 8
  unsigned length = 0;                                     // in statements
  bool modifiers = false;
  bool masks_as_data = false;
  std::uint32_t checksum_odds = 1;  // one in this many results is checksummed even though a later instruction read it
};

Plan make_plan(Choices& choices);

}  // namespace lockstep::fuzz
