#include "oracles/interpreter/wave.hpp"

#include <algorithm>

namespace lockstep::interp {
namespace {

namespace operand = rdna::operand;

constexpr Operand last_positive_integer = 192;
constexpr Operand last_negative_integer = 208;
constexpr Operand first_aperture = 235;
constexpr Operand first_float = 240;

constexpr std::array<u64, 4> aperture_ends{shared_aperture, shared_aperture + aperture_bytes - 1, private_aperture,
                                           private_aperture + aperture_bytes - 1};

struct InlineFloat {
  u64 half;
  u64 single;
  u64 twice;
};

// 0.5, 1, 2 and 4 with each sign, then 1 / (2 pi).
constexpr std::array<InlineFloat, 9> inline_floats{{
    {0x3800, 0x3f000000, 0x3fe0000000000000},
    {0xb800, 0xbf000000, 0xbfe0000000000000},
    {0x3c00, 0x3f800000, 0x3ff0000000000000},
    {0xbc00, 0xbf800000, 0xbff0000000000000},
    {0x4000, 0x40000000, 0x4000000000000000},
    {0xc000, 0xc0000000, 0xc000000000000000},
    {0x4400, 0x40800000, 0x4010000000000000},
    {0xc400, 0xc0800000, 0xc010000000000000},
    {0x3118, 0x3e22f983, 0x3fc45f306dc9c882},
}};

constexpr Vgpr unwritten_vgpr;

u64 constant(Operand source, OperandType type, bool wide, u32 literal) {
  if (source <= last_positive_integer) return source - operand::zero;
  if (source <= last_negative_integer) return static_cast<u64>(i64{last_positive_integer} - source);
  if (source == operand::literal) {
    if (type == OperandType::F64) return u64{literal} << 32;
    return type == OperandType::I64 ? static_cast<u64>(sign_extend(literal, 32)) : literal;
  }
  if (source >= first_aperture && source < first_aperture + aperture_ends.size()) {
    return aperture_ends[source - first_aperture];
  }
  if (source < first_float || source >= first_float + inline_floats.size()) refuse("this kind of operand");
  const InlineFloat& number = inline_floats[source - first_float];
  if (type == OperandType::F16 || type == OperandType::PackedF16) return number.half;
  return wide ? number.twice : number.single;
}

void check_sgpr(Operand first, bool pair) {
  if (first >= operand::zero || (first > operand::vcc_hi && first < operand::m0)) refuse("this scalar register");
  if (pair && (first % 2 != 0 || first == operand::m0)) refuse("a misaligned register pair");
}

std::size_t vgpr_index(Operand first, unsigned offset) {
  if (!is_vgpr(first)) refuse("a scalar operand in place of a VGPR");
  const std::size_t index = first - operand::first_vgpr + offset;
  if (index > 255) refuse("a register past v255");
  return index;
}

}  // namespace

void refuse(const char* feature) { throw Stop{Ending::Unsupported, std::string(feature) + " is not supported"}; }

void stop_at_open(const char* role) {
  throw Stop{Ending::Undefined, std::string(role) + " depends on an uninitialised or racing value"};
}

void Wave::start(const Launch& launch, const std::array<u32, 3>& group, u32 wave_index) {
  size = launch.wave_size;
  index = wave_index;
  state = State::Running;
  next = 0;
  steps = 0;
  mode = launch.mode;
  scc = {0, 1};
  flat_scratch = {0, all_ones};
  sgprs_.fill({0, low_mask(32)});

  std::size_t count = 0;
  for (const u32 word : launch.user_sgprs) sgprs_[count++] = {word};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (launch.group_id[axis]) sgprs_[count++] = {group[axis]};
  }
  if (launch.group_size_word) {
    // RDNA 2 repeats the index from bit 20 and RDNA 1 has zeros there. Which gfx1013 follows is not known.
    sgprs_[count++] = {launch.waves_per_group() | index << 6 | u32{index == 0} << 31, index << 20};
  }
  if (launch.scratch_bytes != 0) {
    const u64 flat_group = (u64{group[2]} * launch.groups[1] + group[1]) * launch.groups[0] + group[0];
    sgprs_[count] = {(flat_group * launch.waves_per_group() + index) * launch.scratch_bytes * size & low_mask(32)};
  }
  set_thread_ids(launch);
}

void Wave::set_thread_ids(const Launch& launch) {
  const u32 lanes = std::min(size, launch.threads_per_group() - index * size);
  set_scalar(operand::exec_lo, 64, {low_mask(lanes)});
  vgprs_.reserve(32);
  vgprs_.assign(launch.thread_id_components, unwritten_vgpr);
  for (u32 lane = 0; lane < lanes; ++lane) {
    u32 rest = index * size + lane;
    for (std::size_t axis = 0; axis < vgprs_.size(); ++axis) {
      vgprs_[axis].set(lane, {rest % launch.threads[axis]});
      rest /= launch.threads[axis];
    }
  }
}

Marked Wave::scalar(Operand source, OperandType type, u32 literal) const {
  const bool wide = width(type) == 64;
  if (source == operand::null) return {};
  if (source < operand::zero) {
    check_sgpr(source, wide);
    const Marked low = sgprs_[source];
    if (!wide) return low;
    const Marked high = sgprs_[source + 1];
    return {low.value | high.value << 32, low.open | high.open << 32};
  }
  if (source == operand::scc) return scc;
  if (source == operand::vccz || source == operand::execz) {
    const Marked any = is_nonzero(mask(source == operand::vccz ? operand::vcc_lo : operand::exec_lo));
    return {any.value ^ 1, any.open};
  }
  return {constant(source, type, wide, literal) & low_mask(wide ? 64 : 32)};
}

void Wave::set_scalar(Operand destination, unsigned bits, Marked x) {
  if (destination == operand::null) return;
  check_sgpr(destination, bits == 64);
  sgprs_[destination] = field(x, 0, 32);
  if (bits == 64) sgprs_[destination + 1] = field(x, 32, 32);
}

const Vgpr& Wave::vgpr(Operand first, unsigned offset) const {
  const std::size_t number = vgpr_index(first, offset);
  return number < vgprs_.size() ? vgprs_[number] : unwritten_vgpr;
}

Vgpr& Wave::writable_vgpr(Operand first, unsigned offset) {
  const std::size_t number = vgpr_index(first, offset);
  if (number >= vgprs_.size()) vgprs_.resize(number + 1, unwritten_vgpr);
  return vgprs_[number];
}

}  // namespace lockstep::interp
