// Instructions that move values between lanes, or between a lane and a scalar register.
#include "oracles/interpreter/dispatch.hpp"
#include "oracles/interpreter/semantics.hpp"

namespace lockstep::interp {
namespace {

constexpr Marked open_word{0, low_mask(32)};
constexpr unsigned half_wave = 32;  // the reach of the LDS crossbar, also in wave64

Marked scalar_source(const Wave& wave, const Step& step, unsigned i) {
  return wave.scalar(step.src[i], OperandType::B32, step.literal);
}

Marked selected_lane(const Wave& wave, const Step& step) {
  return field(scalar_source(wave, step, 1), 0, wave.size == 32 ? 5 : 6);
}

void read_lane(Dispatch&, Wave& wave, const Step& step) {
  check_plain(step);
  const Marked lane = selected_lane(wave, step);
  wave.set_scalar(step.dst, 32, lane.open != 0 ? open_word : wave.vgpr(step.src[0])[lane.value]);
}

void read_first_lane(Dispatch&, Wave& wave, const Step& step) {
  check_plain(step);
  const u64 active = wave.active_lanes();
  wave.set_scalar(step.dst, 32, wave.vgpr(step.src[0])[active == 0 ? 0 : *SetBits{active}]);
}

void write_lane(Dispatch&, Wave& wave, const Step& step) {
  check_plain(step);
  const u64 lane = known(selected_lane(wave, step), "the lane to write");
  wave.writable_vgpr(step.dst).set(lane, scalar_source(wave, step, 0));
}

void swap_registers(Dispatch& dispatch, Wave& wave, const Step& step) {
  check_plain(step);
  dispatch.progress.work += wave.size;
  for (const unsigned lane : SetBits{wave.active_lanes()}) {
    const Marked first = wave.vgpr(step.dst)[lane];
    const Marked second = wave.vgpr(step.src[0])[lane];
    wave.writable_vgpr(step.dst).set(lane, second);
    wave.writable_vgpr(step.src[0]).set(lane, first);
  }
}

// The variant is 16 to read from the neighbouring row. op_sel holds DPP's FI and BOUND_CTRL bits.
void permute_rows(Dispatch& dispatch, Wave& wave, const Step& step) {
  check_plain(step, 3);
  dispatch.progress.work += wave.size;
  const u64 active = wave.active_lanes();
  const std::array selectors{scalar_source(wave, step, 1), scalar_source(wave, step, 2)};
  const Vgpr source = wave.vgpr(step.src[0]);
  Vgpr& destination = wave.writable_vgpr(step.dst);
  for (const unsigned lane : SetBits{active}) {
    const Marked place = field(selectors[lane / 8 % 2], lane % 8 * 4, 4);
    const unsigned from = ((lane & ~15U) ^ step.semantics->variant) | static_cast<unsigned>(place.value);
    if (place.open != 0) {
      destination.set(lane, open_word);
    } else if (bit(active, from) || bit(step.op_sel, 0)) {
      destination.set(lane, source[from]);
    } else if (bit(step.op_sel, 1)) {
      destination.set(lane, {});
    }
  }
}

unsigned swizzled(u32 pattern, unsigned place) {
  const unsigned mask = pattern & 31;
  const unsigned second = pattern >> 5 & 31;
  if (pattern >= 0xe000) return static_cast<unsigned>(reverse_bits(place, 5) >> std::popcount(mask)) | (place & mask);
  if (pattern >= 0xc000) return (place & mask) | ((bit(pattern, 10) ? place - second : place + second) & ~mask & 31);
  if (pattern >= 0x8000) return (place & ~3U) | (pattern >> (place % 4 * 2) & 3);
  return ((place & mask) | second) ^ (pattern >> 10);
}

Marked addressed_place(const Vgpr& addresses, unsigned lane, u32 offset) {
  const Marked address = field(addresses[lane], 0, 7);
  return {(address.value + offset) / 4 % half_wave, address.open};
}

// Each active lane reads the place that `choose` gives it within its half of the wave; inactive lanes read as zero.
template <class Choose>
void gather(Dispatch& dispatch, Wave& wave, const Step& step, Operand data, Choose choose) {
  check_plain(step);
  dispatch.progress.work += wave.size;
  const u64 active = wave.active_lanes();
  const Vgpr source = wave.vgpr(data);
  Vgpr& destination = wave.writable_vgpr(step.dst);
  for (const unsigned lane : SetBits{active}) {
    const Marked place = choose(lane);
    const unsigned from = (lane & half_wave) | static_cast<unsigned>(place.value);
    destination.set(lane, place.open != 0 ? open_word : bit(active, from) ? source[from] : Marked{});
  }
}

void swizzle(Dispatch& dispatch, Wave& wave, const Step& step) {
  gather(dispatch, wave, step, step.memory.address,
         [&](unsigned lane) { return Marked{swizzled(step.memory.offset, lane % half_wave)}; });
}

void permute_backward(Dispatch& dispatch, Wave& wave, const Step& step) {
  const Vgpr addresses = wave.vgpr(step.memory.address);
  gather(dispatch, wave, step, step.memory.data,
         [&](unsigned lane) { return addressed_place(addresses, lane, step.memory.offset); });
}

// Of several lanes that send to one place the highest wins, and a lane that nobody sends to gets zero.
void permute_forward(Dispatch& dispatch, Wave& wave, const Step& step) {
  check_plain(step);
  dispatch.progress.work += wave.size;
  const u64 active = wave.active_lanes();
  std::array<Marked, max_lanes> received{};
  for (const unsigned lane : SetBits{active}) {
    const Marked place = addressed_place(wave.vgpr(step.memory.address), lane, step.memory.offset);
    Marked* half = &received[lane & half_wave];
    half[place.value] = wave.vgpr(step.memory.data)[lane];
    for (unsigned i = 0; place.open != 0 && i < half_wave; ++i) half[i].open = open_word.open;
  }
  Vgpr& destination = wave.writable_vgpr(step.dst);
  for (const unsigned lane : SetBits{active}) destination.set(lane, received[lane]);
}

}  // namespace

void add_cross_lane_opcodes(SemanticsTable& table) {
  table.add("v_readlane_b32", read_lane);
  table.add("v_readfirstlane_b32", read_first_lane);
  table.add("v_writelane_b32", write_lane);
  table.add("v_swap_b32", swap_registers);
  table.add("v_permlane16_b32", permute_rows, 0);
  table.add("v_permlanex16_b32", permute_rows, 16);
  table.add("ds_swizzle_b32", swizzle);
  table.add("ds_bpermute_b32", permute_backward);
  table.add("ds_permute_b32", permute_forward);
}

}  // namespace lockstep::interp
