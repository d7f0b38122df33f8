#include "fuzz/reduce/code_steps.hpp"

#include <algorithm>
#include <utility>

#include "fuzz/programs/code_writer.hpp"
#include "fuzz/programs/opcode_families.hpp"
#include "fuzz/programs/values.hpp"
#include "fuzz/reduce/lane_masks.hpp"

namespace lockstep::fuzz::shrink {
namespace {

using rdna::Extension;
using rdna::Format;
using rdna::Instruction;
using rdna::OperandType;
using enum rdna::Opcode;

// In the order of preference.
constexpr rdna::Opcode plain_opcodes[] = {s_mov_b32, s_mov_b64, s_add_u32,    s_or_b64,    v_mov_b32,
                                          v_add_f32, v_add_f16, v_add_nc_u32, v_add_f64,   v_pk_add_f16,
                                          v_mul_f32, v_mul_f16, v_cmp_lt_u32, s_cmp_lt_u32};

// Idioms such as a call through s_getpc_b64 go only as a whole, wherever they start.
constexpr std::size_t longest_idiom = 4;

constexpr std::uint8_t whole_dword = 6;
constexpr std::uint8_t destination_bit = 8;  // of op_sel
constexpr std::uint8_t packed_high_halves = 7;

void drop_extension(Instruction& in) {
  in.extension = Extension::None;
  in.sdwa = {};
  in.dpp = {};
}

using Edit = void (*)(Instruction&);
constexpr Edit modifier_edits[] = {
    drop_extension,
    [](Instruction& in) { in.clamp = false; },
    [](Instruction& in) { in.omod = 0; },
    [](Instruction& in) { in.abs = 0; },
    [](Instruction& in) { in.neg = in.neg_hi = 0; },
    [](Instruction& in) { in.op_sel = 0; },
    [](Instruction& in) { in.op_sel_hi = in.encoding == Format::Vop3p ? packed_high_halves : 0; },
    [](Instruction& in) { in.sdwa.dst_sel = whole_dword, in.sdwa.dst_unused = 0; },
    [](Instruction& in) { in.sdwa.src_sel[0] = whole_dword, in.sdwa.sext[0] = false; },
    [](Instruction& in) { in.sdwa.src_sel[1] = whole_dword, in.sdwa.sext[1] = false; },
    [](Instruction& in) { in.dpp.row_mask = in.dpp.bank_mask = 0xf; },
    [](Instruction& in) { in.dpp.fetch_inactive = false; },
    [](Instruction& in) { in.memory.glc = false; },
    [](Instruction& in) { in.memory.slc = in.memory.dlc = false; },
    [](Instruction& in) { in.memory.offset = 0; },
    [](Instruction& in) { in.memory.idxen = false; },
    [](Instruction& in) { in.memory.offen = false; },
    [](Instruction& in) { in.encoding = rdna::info(in.opcode).format; },
};

// Which sources a plain opcode takes over. One with a single source takes the first of the two.
using Picks = std::array<unsigned, 2>;
constexpr Picks source_picks[] = {{0, 1}, {1, 2}, {0, 2}, {1, 0}, {2, 0}, {2, 1}, {0, 0}};

// Floats have faults of their own, so a float opcode stands in only where there are such floats already.
bool suits(const rdna::OpcodeInfo& plain, const Instruction& in) {
  const OperandType type = element_of(plain.result);
  if (!is_float(type) || (type == OperandType::F32 && (in.abs != 0 || in.neg != 0))) return true;
  const auto is_alike = [&](OperandType other) {
    other = element_of(other);
    return other == type || (type == OperandType::F16 && (other == OperandType::B16 || other == OperandType::I16));
  };
  const rdna::OpcodeInfo& row = rdna::info(in.opcode);
  return is_alike(row.result) || std::ranges::any_of(row.sources, is_alike);
}

// The same operands and modifiers under a plain opcode.
std::optional<Instruction> as_plain(Instruction in, rdna::Opcode plain, const Picks& picks) {
  const rdna::OpcodeInfo& from = rdna::info(in.opcode);
  const rdna::OpcodeInfo& to = rdna::info(plain);
  const auto registers = [](OperandType type) {
    return type == OperandType::None ? 0 : rdna::register_count(type, 32);
  };
  const bool same_unit = is_vector_alu(to.format) ? is_vector_alu(from.format) : from.format <= Format::Sopc;
  const bool keeps_carry = plain == v_cmp_lt_u32 && mask_made_by(in);
  if (!same_unit || (from.effects & rdna::Branches) != 0 || std::max(picks[0], picks[1]) >= source_count(from) ||
      (registers(from.result) != registers(to.result) && !keeps_carry) || !suits(to, in)) {
    return std::nullopt;
  }
  // That would read a lane mask as a number.
  if (from.sources[picks[0]] == OperandType::Mask ||
      (source_count(to) > 1 && from.sources[picks[1]] == OperandType::Mask))
    return std::nullopt;
  const Instruction before = in;
  for (const auto field : {&Instruction::abs, &Instruction::neg, &Instruction::neg_hi, &Instruction::op_sel}) {
    in.*field &= destination_bit;
    for (unsigned i = 0; i < source_count(to); ++i) in.*field |= (before.*field >> picks[i] & 1) << i;
  }
  in.op_sel_hi = to.format == Format::Vop3p ? packed_high_halves & ~3 : 0;
  for (unsigned i = 0; i < source_count(to); ++i) {
    in.src[i] = before.src[picks[i]];
    if (to.format == Format::Vop3p) in.op_sel_hi |= (before.op_sel_hi >> picks[i] & 1) << i;
    if (picks[i] >= 2) continue;
    in.sdwa.src_sel[i] = before.sdwa.src_sel[picks[i]];
    in.sdwa.sext[i] = before.sdwa.sext[picks[i]];
  }
  in.opcode = plain;
  in.encoding = to.format;
  return in;
}

std::uint32_t sign_bit(OperandType type) { return type == OperandType::F16 ? 0x8000 : 0x80000000; }

}  // namespace

bool CodeSteps::replace(std::size_t line, const Instruction& instruction) const {
  std::optional<Line> changed = line_of(instruction);
  if (!changed || changed->instruction == code[line].instruction) return false;
  Listing listing = code;
  listing[line].words = std::move(changed->words);
  listing[line].instruction = changed->instruction;
  return offer(std::move(listing));
}

bool CodeSteps::remove_lines() const {
  const auto remove = [&](std::size_t first, std::size_t end) { return offer(without(code, first, end)); };
  if (remove_runs(trials, [&] { return code.size(); }, remove)) return true;
  bool removed = false;
  for (std::size_t length = 2; length <= longest_idiom; ++length) {
    for (std::size_t first = 0; first + length <= code.size() && !trials.exhausted(); ++first) {
      removed |= remove(first, first + length);
    }
  }
  return removed;
}

bool CodeSteps::simplify_flow() const {
  bool changed = false;
  for (std::size_t at = 0; at < code.size() && !trials.exhausted(); ++at) {
    changed |= lower(code[at].repeats, 1, [&](std::uint64_t repeats) {
      Listing listing = code;
      listing[at].repeats = repeats;
      return offer(std::move(listing));
    });
    if (!code[at].branches() || !code[at].target) continue;
    const std::size_t target = *code[at].target;
    if (target > at && offer(without(code, at, target))) {
      changed = true;
    } else if (!code[at].is(s_branch)) {
      changed |= replace(at, make_instruction(s_branch, 0, {}));
    }
  }
  return changed;
}

bool CodeSteps::remove_modifiers() const {
  bool changed = false;
  for (std::size_t at = 0; at < code.size() && !trials.exhausted(); ++at) {
    if (!code[at].instruction) continue;
    for (const Edit edit : modifier_edits) {
      Instruction instruction = *code[at].instruction;
      edit(instruction);
      if (instruction != code[at].instruction) changed |= replace(at, instruction);
    }
  }
  return changed;
}

bool CodeSteps::select_on_masks() const {
  bool changed = false;
  Registers masks;
  for (std::size_t at = 0; at < code.size() && !trials.exhausted(); ++at) {
    if (!code[at].instruction) continue;
    const Instruction in = *code[at].instruction;
    if (in.opcode == v_mov_b32 && masks.contains(in.src[0])) {
      changed |=
          replace(at, make_instruction(v_cndmask_b32, in.dst, {Source::integer(0), Source::integer(1), in.src[0]}));
    }
    if (const std::optional<Operand> mask = mask_made_by(in)) masks.insert(*mask);
  }
  return changed;
}

bool CodeSteps::use_plain_opcodes() const {
  bool changed = false;
  for (std::size_t at = 0; at < code.size() && !trials.exhausted(); ++at) {
    if (!code[at].instruction || code[at].target || code[at].outside) continue;
    for (const rdna::Opcode plain : plain_opcodes) {
      for (const Picks& picks : source_picks) {
        if (code[at].is(plain)) break;
        const std::optional<Instruction> instruction = as_plain(*code[at].instruction, plain, picks);
        if (!instruction) continue;
        // A subject may treat the short encoding of the plain opcode better than that of the original.
        Instruction in_long_form = *instruction;
        if (instruction->encoding == Format::Vop2) in_long_form.encoding = Format::Vop3;
        changed |= replace(at, *instruction) || replace(at, in_long_form);
      }
      if (code[at].is(plain)) break;
    }
  }
  return changed;
}

bool is_plain(rdna::Opcode opcode) { return std::ranges::find(plain_opcodes, opcode) != std::end(plain_opcodes); }

std::optional<SplitSource> split_source(const Instruction& instruction, unsigned source, Operand temp) {
  const rdna::OpcodeInfo& row = rdna::info(instruction.opcode);
  const OperandType type = row.sources[source];
  const Operand from = instruction.src[source];
  if (!is_vector_alu(row.format) || type == OperandType::None || type == OperandType::Mask) return std::nullopt;

  Instruction rest = instruction;
  std::vector<Instruction> moves{make_instruction(v_mov_b32, temp, {from})};
  moves[0].literal = instruction.literal;
  const bool wide = rdna::register_count(type, 32) == 2;
  if (wide) moves.push_back(make_instruction(v_mov_b32, nth(temp, 1), {nth(from, 1)}));
  if (rest.extension == Extension::Sdwa && source < 2) {
    moves[0].extension = Extension::Sdwa;
    moves[0].sdwa.src_sel[0] = std::exchange(rest.sdwa.src_sel[source], whole_dword);
    moves[0].sdwa.sext[0] = std::exchange(rest.sdwa.sext[source], false);
  } else if (rest.extension != Extension::None && source == 0) {
    moves[0].extension = rest.extension;
    moves[0].dpp = rest.dpp;
    drop_extension(rest);
  }
  const auto take = [&](std::uint8_t& bits) { return (std::exchange(bits, bits & ~(1 << source)) >> source & 1) != 0; };
  const Operand top = nth(temp, wide ? 1 : 0);
  const auto apply = [&](rdna::Opcode opcode, std::uint32_t bits) {
    moves.push_back(make_instruction(opcode, top, {Source::literal(bits), top}));
  };
  if (type == OperandType::PackedF16 || type == OperandType::PackedB16) {
    // v_perm_b32 picks each byte of its result by a byte of the selector.
    const std::uint32_t low = take(rest.op_sel) ? 0x0302 : 0x0100;
    const std::uint32_t high = take(rest.op_sel_hi) ? 0x0302 : 0x0100;
    rest.op_sel_hi |= 1 << source;
    moves.push_back(make_instruction(v_perm_b32, temp, {temp, temp, Source::literal(high << 16 | low)}));
    apply(v_xor_b32, (take(rest.neg) ? 0x8000 : 0) | (take(rest.neg_hi) ? 0x80000000 : 0));
  } else {
    if (take(rest.op_sel)) apply(v_lshrrev_b32, 16);
    if (take(rest.abs)) apply(v_and_b32, ~sign_bit(type));
    if (take(rest.neg)) apply(v_xor_b32, sign_bit(type));
  }
  if (rest == instruction) return std::nullopt;
  rest.src[source] = temp;

  SplitSource split;
  moves.push_back(rest);
  for (const Instruction& move : moves) {
    std::optional<Line> line = line_of(move);
    if (!line) return std::nullopt;
    split.moves.push_back(std::move(*line));
  }
  split.rest = std::move(split.moves.back());
  split.moves.pop_back();
  return split;
}

}  // namespace lockstep::fuzz::shrink
