// Feeds VOP1, VOP2, VOP3, VOPC and VOP3P instructions to their functions. Each operand is first copied into a column,
// where DPP, SDWA, op_sel, abs and neg act on values and open bits alike, so no result is written before all is read.
#include <algorithm>

#include "oracles/interpreter/dispatch.hpp"
#include "oracles/interpreter/dpp.hpp"
#include "oracles/interpreter/lenient_alu.hpp"
#include "oracles/interpreter/result_modifiers.hpp"

namespace lockstep::interp {
namespace {

using rdna::Extension;

constexpr u64 work_per_float = 3;
constexpr u64 work_per_open_lane = 2;

// Left uninitialised: only the lanes up to the last active one are filled and read.
struct Column {
  std::array<u64, max_lanes> value;
  std::array<u64, max_lanes> open;
  bool marked;  // nearly always false: no bit is open, and `open` is not filled

  void mark(unsigned lanes) {
    if (!marked) std::fill_n(open.begin(), lanes, 0);
    marked = true;
  }
  [[nodiscard]] Marked operator[](unsigned lane) const { return {value[lane], marked ? open[lane] : 0}; }
};

constexpr Column zeros{};

bool has_open_bits(const Vgpr& vgpr, unsigned lanes) {
  u32 any = 0;
  for (unsigned lane = 0; lane < lanes; ++lane) any |= vgpr.open[lane];
  return any != 0;
}

// A run of bits within a register.
struct Part {
  unsigned first = 0;
  unsigned count = 32;
};

Part sdwa_part(u8 select) {
  if (select < 4) return {select * 8U, 8};
  if (select < 6) return {(select - 4U) * 16, 16};
  if (select > 6) refuse("this SDWA selector");
  return {};
}

OperandType half_of(OperandType packed) {
  if (packed == OperandType::PackedF16) return OperandType::F16;
  return packed == OperandType::PackedB16 ? OperandType::B16 : packed;
}

class VectorAlu {
 public:
  VectorAlu(Wave& wave, const Step& step, Leeway* leeway)
      : wave_(wave),
        leeway_(leeway),
        step_(step),
        semantics_(*step.semantics),
        active_(wave.active_lanes()),
        lanes_(static_cast<unsigned>(std::bit_width(active_))),
        writing_(active_),
        packed_(half_of(step.info->sources[0]) != step.info->sources[0] && !semantics_.has(MixedPrecision)),
        result_type_(packed_ ? half_of(step.info->result) : step.info->result),
        width_(wave.width(result_type_)) {}

  // Gives the work done.
  u64 run() {
    check_op_sel();
    Column result;
    evaluate(false, result);
    if (packed_) {
      Column high;
      evaluate(true, high);
      write(high, {16, 16});
      write(result, {0, 16});
    } else if (width_ != 0) {
      write_result(result);
    }
    // Nothing says what the mask holds for an active lane that DPP switched off.
    flags_.open |= active_ & ~writing_;
    if ((step_.info->effects & rdna::WritesMask) != 0) wave_.set_scalar(step_.sdst, wave_.size, flags_);
    return work_;
  }

 private:
  // Where an opcode mixes widths, the bits for its wide operands mean nothing.
  void check_op_sel() const {
    if (step_.op_sel == 0 || packed_ || semantics_.has(MixedPrecision) || wave_.width(source_type(0)) == 16) return;
    if (step_.op_sel != 8 || width_ != 16) refuse("op_sel on this instruction");
  }

  [[nodiscard]] OperandType source_type(unsigned i) const {
    if (semantics_.has(MixedPrecision)) return bit(step_.op_sel_hi, i) ? OperandType::F16 : OperandType::F32;
    return i == 2 && semantics_.has(Accumulates) ? step_.info->result : step_.info->sources[i];
  }

  void load_scalar(Operand source, OperandType type, Column& column) const {
    const Marked x = wave_.scalar(source, type, step_.literal);
    const auto spread = [&](u64 bits, std::array<u64, max_lanes>& lanes) {
      if (type != OperandType::Mask) return static_cast<void>(std::fill_n(lanes.begin(), lanes_, bits));
      for (unsigned lane = 0; lane < lanes_; ++lane) lanes[lane] = bits >> lane & 1;
    };
    spread(x.value, column.value);
    column.marked = x.open != 0;
    if (column.marked) spread(x.open, column.open);
  }

  void load(Operand source, OperandType type, Column& column) const {
    if (type == OperandType::Mask || !is_vgpr(source)) return load_scalar(source, type, column);
    const unsigned lanes = lanes_;
    const Vgpr& low = wave_.vgpr(source);
    std::copy_n(low.value.begin(), lanes, column.value.begin());
    column.marked = has_open_bits(low, lanes);
    if (column.marked) std::copy_n(low.open.begin(), lanes, column.open.begin());
    if (wave_.width(type) != 64) return;
    const Vgpr& high = wave_.vgpr(source, 1);
    for (unsigned lane = 0; lane < lanes; ++lane) column.value[lane] |= u64{high.value[lane]} << 32;
    if (!has_open_bits(high, lanes)) return;
    column.mark(lanes);
    for (unsigned lane = 0; lane < lanes; ++lane) column.open[lane] |= u64{high.open[lane]} << 32;
  }

  void permute(Column& column) {
    const Vgpr& source = wave_.vgpr(step_.src[0]);
    column.mark(lanes_);
    for (const unsigned lane : SetBits{active_}) {
      const DppSource from = dpp_source(step_, lane, active_);
      if (!from.writes) writing_ &= ~(u64{1} << lane);
      column.value[lane] = from.lane ? source.value[*from.lane] : 0;
      column.open[lane] = from.lane ? source.open[*from.lane] : 0;
    }
  }

  void extract(Column& column, Part part, bool is_signed) const {
    const u64 mask = low_mask(part.count);
    const u64 sign = is_signed ? u64{1} << (part.count - 1) : 0;
    const auto cut = [&](u64& x) { x = ((x >> part.first & mask) ^ sign) - sign; };
    std::for_each_n(column.value.begin(), lanes_, cut);
    if (column.marked) std::for_each_n(column.open.begin(), lanes_, cut);
  }

  [[nodiscard]] bool reads_high_half(unsigned i, bool high_result) const {
    if (!high_result) return bit(step_.op_sel, i);
    return step_.encoding != rdna::Format::Vop3p || bit(step_.op_sel_hi, i);
  }

  void apply_sign_modifiers(unsigned i, OperandType type, bool high_result, Column& column) const {
    // The v_fma_mix opcodes have no use for neg_hi, and take it as abs.
    const bool absolute = bit(semantics_.has(MixedPrecision) ? step_.neg_hi : step_.abs, i);
    const bool negate = bit(high_result ? step_.neg_hi : step_.neg, i);
    if (!absolute && !negate) return;
    if (!is_float(type) && step_.opcode != rdna::Opcode::v_mov_b32) refuse("neg or abs on an integer");
    const u64 sign = u64{1} << (wave_.width(type) - 1);
    const u64 kept = absolute ? ~sign : all_ones;
    const u64 flipped = negate ? sign : 0;
    std::for_each_n(column.value.begin(), lanes_, [&](u64& x) { x = (x & kept) ^ flipped; });
    if (column.marked) std::for_each_n(column.open.begin(), lanes_, [&](u64& x) { x &= kept; });
  }

  // Gives `column`, or zeros for an operand that the opcode does not have.
  const Column& read_operand(unsigned i, bool high_result, Column& column) {
    const OperandType whole = source_type(i);
    if (whole == OperandType::None) return zeros;
    // No assembler writes these, and no source says whether the hardware heeds them.
    if (i == 2 && semantics_.has(Accumulates) && bit(step_.abs | step_.neg | step_.op_sel, i)) {
      refuse("a modifier on the accumulator");
    }
    load(i == 2 && semantics_.has(Accumulates) ? step_.dst : step_.src[i], whole, column);
    const OperandType type = packed_ ? half_of(whole) : whole;
    const unsigned width = wave_.width(type);
    const bool sdwa = step_.extension == Extension::Sdwa && i < 2;
    if (sdwa) {
      const bool only_moves = step_.opcode == rdna::Opcode::v_cndmask_b32;
      if (step_.sdwa.sext[i] && is_float(type) && !only_moves) refuse("sext on a float");
      extract(column, sdwa_part(step_.sdwa.src_sel[i]), step_.sdwa.sext[i]);
    } else if (i == 0 && step_.extension != Extension::None) {
      permute(column);
    }
    const bool high = width == 16 && reads_high_half(i, high_result);
    const bool is_signed = semantics_.has(Signed) && type != OperandType::Mask;
    if (width == 16 || sdwa || is_signed) extract(column, {high ? 16U : 0U, width}, is_signed);
    apply_sign_modifiers(i, type, high_result, column);
    return column;
  }

  [[nodiscard]] Lane first_lane() const {
    const unsigned source_width = packed_ ? 16 : wave_.width(source_type(0));
    return {.variant = semantics_.variant,
            .source_width = source_width,
            .width = width_,
            .in = soft::Env(std::max(source_width, 16U), wave_.mode),
            .out = soft::Env(std::max(width_, 16U), wave_.mode),
            .step = &step_,
            .mode = &wave_.mode};
  }

  void evaluate(bool high_result, Column& result) {
    std::array<Column, 3> room;
    const Column& a = read_operand(0, high_result, room[0]);
    const Column& b = read_operand(1, high_result, room[1]);
    const Column& c = read_operand(2, high_result, room[2]);
    const Marked vcc = semantics_.has(TakesVcc) ? wave_.mask(rdna::operand::vcc_lo) : Marked{};
    Lane lane = first_lane();
    const bool floats = is_float(source_type(0)) || is_float(result_type_);
    work_ += wave_.size * (floats && semantics_.spread != Spread::Bitwise ? work_per_float : 1);

    const auto visit = [&](unsigned i) {
      lane.a = a.value[i];
      lane.b = b.value[i];
      lane.c = c.value[i];
      lane.vcc = bit(vcc.value, i);
      lane.index = i;
    };
    flags_ = {};
    result.marked = a.marked || b.marked || c.marked || vcc.open != 0;
    for (const unsigned i : SetBits{result.marked ? writing_ : 0}) {
      const std::array open{a[i].open, b[i].open, c[i].open};
      OpenResult spread;
      if ((open[0] | open[1] | open[2]) != 0) {
        visit(i);
        spread = spread_open_bits(semantics_, lane, open);
        work_ += work_per_open_lane;
      }
      result.open[i] = bit(vcc.open, i) ? all_ones : spread.bits;
      flags_.open |= u64{spread.flag} << i;
    }

    const Function function = semantics_.function;
    u64 flags = 0;
    for (const unsigned i : SetBits{writing_}) {
      visit(i);
      result.value[i] = function(lane);
      flags |= u64{lane.flag} << i;
    }
    flags_.value = flags;
    if (step_.omod != 0 || step_.clamp) apply_result_modifiers(lane.out, result);
    if (leeway_ != nullptr) mark_leniently({&a, &b, &c}, vcc, result);
  }

  // Replaces the marks of evaluate().
  [[gnu::noinline]] void mark_leniently(const std::array<const Column*, 3>& operands, Marked vcc, Column& result) {
    std::array<OperandType, 3> types{};
    for (unsigned i = 0; i < types.size(); ++i) types[i] = packed_ ? half_of(source_type(i)) : source_type(i);
    Lane lane = first_lane();
    LenientAlu lenient(*leeway_, wave_, lane, types, result_type_);
    if (!result.marked && !lenient.deviates()) return;
    result.mark(lanes_);
    flags_.open = 0;
    for (const unsigned i : SetBits{writing_ & ~vcc.open}) {
      const std::array x{(*operands[0])[i], (*operands[1])[i], (*operands[2])[i]};
      lane.a = x[0].value;
      lane.b = x[1].value;
      lane.c = x[2].value;
      lane.vcc = bit(vcc.value, i);
      lane.index = i;
      const OpenResult open =
          lenient.open_bits(lane, {x[0].open, x[1].open, x[2].open}, result.value[i], bit(flags_.value, i));
      result.open[i] = open.bits;
      flags_.open |= u64{open.flag} << i;
    }
    leeway_->note_patterns(flags_, wave_.size);
    work_ += lenient.evaluations();
  }

  void apply_result_modifiers(const soft::Env& env, Column& result) const {
    const soft::Env half(16, wave_.mode);
    for (const unsigned lane : SetBits{writing_}) {
      u64& x = result.value[lane];
      if (semantics_.has(MakesTwoHalves)) {
        x = modified_float(step_, wave_.mode, half, field(x, 0, 16)) |
            modified_float(step_, wave_.mode, half, field(x, 16, 16)) << 16;
      } else if (is_float(result_type_)) {
        x = modified_float(step_, wave_.mode, env, x);
      } else {
        x = modified_integer(step_, width_, x);
      }
    }
  }

  // The rest of the register stays as it is.
  void write(const Column& result, Part part) {
    Vgpr& destination = wave_.writable_vgpr(step_.dst);
    if (part.count == 32 && !result.marked && writing_ == low_mask(lanes_)) {
      std::transform(result.value.begin(), result.value.begin() + lanes_, destination.value.begin(),
                     [](u64 x) { return static_cast<u32>(x); });
      std::fill_n(destination.open.begin(), lanes_, 0);
      return;
    }
    const auto changed = static_cast<u32>(low_mask(part.count) << part.first);
    for (const unsigned lane : SetBits{writing_}) {
      destination.set(lane, {result.value[lane] << part.first, result[lane].open << part.first}, changed);
    }
  }

  void write_sdwa(Column& result) {
    constexpr u8 sign_extends = 1;
    constexpr u8 preserves = 2;
    const u8 unused = step_.sdwa.dst_unused;
    if (unused > preserves) refuse("this dst_unused");
    const Part part = sdwa_part(step_.sdwa.dst_sel);
    const unsigned count = std::min(part.count, width_);
    const auto place = [&](u64 x) {
      x = field(x, 0, count);
      return (unused == sign_extends ? static_cast<u64>(sign_extend(x, part.count)) : x) << part.first;
    };
    Vgpr& destination = wave_.writable_vgpr(step_.dst);
    const auto changed = static_cast<u32>(unused == preserves ? low_mask(part.count) << part.first : all_ones);
    for (const unsigned lane : SetBits{writing_}) {
      destination.set(lane, {place(result.value[lane]), place(result[lane].open)}, changed);
      if (leeway_ != nullptr && (count < width_ || (unused == sign_extends && count < 32))) {
        leeway_->note_moved(field(result[lane], 0, width_), width_, destination[lane], place);
      }
    }
  }

  void write_result(Column& result) {
    if (step_.extension == Extension::Sdwa) return write_sdwa(result);
    if (semantics_.has(ClearsHighHalf)) return write(result, {});
    if (width_ == 16) return write(result, {bit(step_.op_sel, 3) || semantics_.has(WritesHighHalf) ? 16U : 0U, 16});
    write(result, {});
    if (width_ != 64) return;
    Vgpr& high = wave_.writable_vgpr(step_.dst, 1);
    for (const unsigned lane : SetBits{writing_}) high.set(lane, field(result[lane], 32, 32));
  }

  Wave& wave_;
  Leeway* leeway_;
  const Step& step_;
  const Semantics& semantics_;
  u64 active_;
  unsigned lanes_;  // up to the last active one
  u64 writing_;     // the active lanes that DPP has not switched off
  bool packed_;
  OperandType result_type_;  // of one half, if packed
  unsigned width_;
  u64 work_ = 0;
  Marked flags_;  // zero for inactive lanes
};

}  // namespace

void run_vector_alu(Dispatch& dispatch, Wave& wave, const Step& step) {
  dispatch.progress.work += VectorAlu(wave, step, dispatch.leeway).run();
}

}  // namespace lockstep::interp
