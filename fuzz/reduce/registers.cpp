#include "fuzz/reduce/registers.hpp"

#include <algorithm>

#include "oracles/interpreter/snapshot.hpp"

namespace lockstep::fuzz::shrink {
namespace {

using enum rdna::Format;
namespace operand = rdna::operand;

// How far instructions are taken to reach whose fields do not name all their registers.
constexpr Operand indexed_reach = 64;

bool is_indexed(const rdna::OpcodeInfo& row) {
  return row.format == Mimg || row.mnemonic.find("rel") != std::string_view::npos;
}

void add_implied(const rdna::Instruction& in, unsigned wave_size, RegisterUse& use) {
  const rdna::OpcodeInfo& row = rdna::info(in.opcode);
  const auto reads = [&](Operand source) { return std::ranges::find(in.src, source) != in.src.end(); };
  const auto add_mask = [&](Registers& set, Operand low) {
    for (unsigned i = 0; i < wave_size / 32; ++i) set.insert(static_cast<Operand>(low + i));
  };
  if ((row.effects & rdna::ReadsScc) != 0 || reads(operand::scc)) use.touched.insert(operand::scc);
  if ((row.effects & rdna::WritesScc) != 0) use.written.insert(operand::scc);
  if ((row.effects & rdna::ReadsVcc) != 0 || reads(operand::vccz)) add_mask(use.touched, operand::vcc_lo);
  if ((row.effects & rdna::WritesExec) != 0) add_mask(use.written, operand::exec_lo);
  if ((row.effects & rdna::ReadsM0) != 0 || in.memory.lds) use.touched.insert(operand::m0);
  if (row.format == Flat || row.format == Scratch) {
    use.touched.insert({interp::flat_scratch_lo, interp::flat_scratch_hi});
  }
  for (Operand i = 0; i < indexed_reach && is_indexed(row); ++i) use.written.insert({i, operand::vgpr(i)});
}

}  // namespace

RegisterUse register_use(const Listing& listing, unsigned wave_size) {
  RegisterUse use;
  for (const Line& line : listing) {
    if (!line.instruction) continue;
    rdna::Instruction instruction = *line.instruction;
    add_implied(instruction, wave_size, use);
    for_each_register_field(instruction, wave_size, [&](Operand& first, unsigned count, bool written) {
      for (unsigned i = first; i < first + count && i <= operand::vgpr(255); ++i) {
        if (rdna::is_register(static_cast<Operand>(i)))
          (written ? use.written : use.touched).insert(static_cast<Operand>(i));
      }
    });
  }
  use.touched.insert(use.written.begin(), use.written.end());
  return use;
}

Operand first_free(const Registers& taken, Operand from, unsigned count) {
  for (auto first = static_cast<Operand>(round_up(from, count));; first = static_cast<Operand>(first + count)) {
    const auto next = taken.lower_bound(first);
    if (next == taken.end() || *next >= first + count) return first;
  }
}

}  // namespace lockstep::fuzz::shrink
