#include "oracles/interpreter/dpp.hpp"

#include "oracles/interpreter/wave.hpp"

namespace lockstep::interp {
namespace {

constexpr unsigned row_size = 16;

// The place within the row that `place` reads. Shifts give values of 16 and more for a source outside the row.
unsigned place_in_row(u32 control, unsigned place) {
  if (control <= 0xff) return (place & ~3U) | (control >> (place % 4 * 2) & 3);  // quad_perm
  if (control == 0x140) return place ^ 15;                                       // row_mirror
  if (control == 0x141) return place ^ 7;                                        // row_half_mirror
  const unsigned amount = control & 15;
  const u32 kind = control - amount;
  if (kind == 0x100 && amount != 0) return place + amount;               // row_shl
  if (kind == 0x110 && amount != 0) return place - amount;               // row_shr
  if (kind == 0x120 && amount != 0) return (place - amount) % row_size;  // row_ror
  if (kind == 0x150) return amount;                                      // row_share
  if (kind == 0x160) return place ^ amount;                              // row_xmask
  refuse("this DPP control");
}

}  // namespace

DppSource dpp_source(const rdna::Instruction& instruction, unsigned lane, u64 active) {
  const rdna::DppFields& dpp = instruction.dpp;
  const auto readable = [&](unsigned source) { return dpp.fetch_inactive || bit(active, source); };
  if (instruction.extension == rdna::Extension::Dpp8) {
    const unsigned source = (lane & ~7U) | (dpp.control >> (lane % 8 * 3) & 7);
    return readable(source) ? DppSource{true, source} : DppSource{};
  }
  const unsigned place = place_in_row(dpp.control, lane % row_size);
  if (!bit(dpp.row_mask, lane / row_size) || !bit(dpp.bank_mask, lane % row_size / 4)) return {false};
  const unsigned source = lane - lane % row_size + place;
  if (place < row_size && readable(source)) return {true, source};
  return {dpp.bound_ctrl};
}

}  // namespace lockstep::interp
