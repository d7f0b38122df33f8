#pragma once

#include <set>

#include "fuzz/reduce/listing.hpp"
#include "recompiler/rdna/register_fields.hpp"

// Which registers code touches. An error here costs only a candidate, since each is run before it is believed.
namespace lockstep::fuzz::shrink {

using rdna::Operand;
using Registers = std::set<Operand>;

constexpr bool is_vector(Operand operand) { return operand >= rdna::operand::first_vgpr; }
constexpr bool is_exec(Operand operand) {
  return operand == rdna::operand::exec_lo || operand == rdna::operand::exec_hi;
}

struct RegisterUse {
  Registers touched;  // a write may leave lanes or bits as they were, so what is written is here too
  Registers written;
};

RegisterUse register_use(const Listing& listing, unsigned wave_size);

// The first of `count` free registers in a row, from `from` on and aligned to `count`.
Operand first_free(const Registers& taken, Operand from, unsigned count = 1);

}  // namespace lockstep::fuzz::shrink
