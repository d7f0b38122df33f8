#include "fuzz/float_programs.hpp"

#include "fuzz/programs/code_writer.hpp"
#include "fuzz/programs/values.hpp"

namespace lockstep::fuzz {
namespace {

using rdna::Operand;
using rdna::OperandType;
using rdna::operand::vgpr;
using enum rdna::Opcode;

constexpr unsigned threads = 128;
constexpr unsigned input_sets = 3;
constexpr unsigned lane_words = 8;  // read by each lane, and as many written
constexpr unsigned first_input = 4;
constexpr unsigned first_result = first_input + lane_words;

struct Format {
  OperandType type;
  unsigned width;
  unsigned fraction_bits;
  std::vector<rdna::Opcode> opcodes;
};

const Format& choose_format(Choices& choices) {
  // clang-format off
  static const Format formats[] = {
    {OperandType::F32, 32, 23,
     {v_add_f32, v_add_f32, v_sub_f32, v_subrev_f32, v_mul_f32, v_mul_f32, v_fma_f32, v_fma_f32, v_fmac_f32, v_mad_f32,
      v_mac_f32, v_mul_legacy_f32, v_mad_legacy_f32, v_mullit_f32, v_min_f32, v_max_f32, v_min3_f32, v_max3_f32,
      v_med3_f32, v_cvt_f32_i32, v_cvt_f32_u32, v_cvt_f32_ubyte1, v_cvt_off_f32_i4, v_fma_mix_f32, v_fma_mixlo_f16}},
    {OperandType::F16, 16, 10,
     {v_add_f16, v_sub_f16, v_subrev_f16, v_mul_f16, v_fma_f16, v_fmac_f16, v_min_f16, v_max_f16, v_min3_f16,
      v_max3_f16, v_med3_f16, v_pk_add_f16, v_pk_mul_f16, v_pk_fma_f16, v_pk_min_f16, v_pk_max_f16, v_cvt_f16_i16,
      v_cvt_f16_u16, v_fma_mix_f32, v_fma_mixhi_f16}},
    {OperandType::F64, 64, 52,
     {v_add_f64, v_add_f64, v_mul_f64, v_mul_f64, v_fma_f64, v_fma_f64, v_min_f64, v_max_f64, v_cvt_f64_i32,
      v_cvt_f64_u32}},
  };
  // clang-format on
  return formats[choices.pick({0, 0, 1, 1, 2})];
}

std::uint8_t bits(Choices& choices, unsigned count) { return static_cast<std::uint8_t>(choices.below(1U << count)); }

// A third of the programs have the mode of games, for which f32 has forms of its own.
FloatMode choose_mode(Choices& choices) {
  FloatMode mode;
  if (choices.below(3) == 0) return mode;
  mode.denorm32 = bits(choices, 2);
  mode.denorm16 = bits(choices, 2);
  mode.round32 = bits(choices, 2);
  mode.round16 = bits(choices, 2);
  mode.ieee = choices.one_in(2);
  mode.dx10_clamp = choices.one_in(2);
  mode.fp16_overflow = choices.one_in(3);
  return mode;
}

void choose_modifiers(Choices& choices, const Format& format, rdna::Instruction& instruction) {
  const rdna::OpcodeInfo& row = rdna::info(instruction.opcode);
  const unsigned sources = row.sources[2] == OperandType::None ? 2 : 3;
  if (row.format == rdna::Format::Vop3p) {
    instruction.op_sel = bits(choices, sources);
    instruction.op_sel_hi = format.width == 32 ? 0 : bits(choices, sources);
    instruction.neg = bits(choices, sources);
    instruction.neg_hi = bits(choices, sources);
  } else if (is_float(row.sources[0]) && choices.one_in(3)) {
    instruction.neg = bits(choices, sources);
    instruction.abs = bits(choices, sources);
    if (choices.one_in(3)) instruction.omod = bits(choices, 2);
    instruction.clamp = choices.one_in(4);
  }
}

// A source is an input, or now and then an earlier result.
Words write_code(Choices& choices, const Format& format) {
  constexpr Operand address = vgpr(1);
  constexpr Operand output_address = 4;
  const unsigned step = format.width == 64 ? 2 : 1;
  CodeWriter code;
  code.add(v_lshlrev_b32, address, {Source::integer(std::countr_zero(4 * lane_words)), vgpr(0)});
  for (unsigned word = 0; word < lane_words; word += 4) {
    code.add_memory(global_load_dwordx4, vgpr(first_input + word),
                    {.address = address, .base = 0, .soffset = rdna::operand::null, .offset = 4 * word});
  }
  code.wait_for_memory();
  for (unsigned word = 0; word < lane_words; ++word) {
    code.add(v_mov_b32, vgpr(first_result + word), {vgpr(first_input + word)});
  }
  for (unsigned word = 0; word < lane_words; word += step) {
    const rdna::OpcodeInfo& row = rdna::info(choices.pick(format.opcodes));
    Sources sources;
    for (std::size_t i = 0; i < sources.size() && row.sources[i] != OperandType::None; ++i) {
      const unsigned first = choices.one_in(5) ? first_result : first_input;
      sources[i] = vgpr(first + step * choices.below(lane_words / step));
    }
    rdna::Instruction instruction = make_instruction(row.opcode, vgpr(first_result + word), sources);
    choose_modifiers(choices, format, instruction);
    code.add(instruction);
  }
  for (unsigned word = 0; word < lane_words; word += 4) {
    code.add_memory(global_store_dwordx4, 0,
                    {.address = address,
                     .data = vgpr(first_result + word),
                     .base = output_address,
                     .soffset = rdna::operand::null,
                     .offset = 4 * word});
  }
  code.add(s_endpgm);
  return code.take();
}

std::uint64_t from_table(Choices& choices, const Format& format, bool edge) {
  const std::uint64_t word = edge ? edge_value(choices, format.type) : ordinary_value(choices, format.type);
  if (format.width != 64) return format.width == 16 ? word & 0xffff : word;
  return word << 32 | (edge ? choices.pick({0U, 0U, 1U, ~0U}) : choices.word());
}

std::uint64_t choose_number(Choices& choices, const Format& format, std::uint64_t previous) {
  const std::uint64_t sign = std::uint64_t{1} << (format.width - 1);
  switch (choices.below(8)) {
    case 0: return from_table(choices, format, false);
    case 1: return choices.wide();
    case 2: return (previous ^ sign) + choices.below(5) - 2;  // cancels
    case 3: {                                                 // few bits, so that products tie
      const std::uint64_t number = from_table(choices, format, false);
      return number & (~std::uint64_t{0} << choices.below(format.fraction_bits + 1));
    }
    case 4: {  // about half of the last place of the previous number
      const std::uint64_t exponent = (previous >> format.fraction_bits) - format.fraction_bits - choices.below(3);
      return (exponent << format.fraction_bits) + choices.below(3) - 1;
    }
    default: return from_table(choices, format, true);
  }
}

// The numbers come from a seed of their own, so that they do not use up a fuzzer's bytes.
InputSet make_input_set(std::uint64_t seed, const Format& format) {
  Choices choices{seed};
  Bytes bytes(std::size_t{4} * lane_words * threads);
  std::uint64_t number = 0;
  for (std::size_t offset = 0; offset < bytes.size(); offset += format.width / 8) {
    number = choose_number(choices, format, number);
    std::memcpy(&bytes[offset], &number, format.width / 8);
  }
  return {.contents = {{.words = to_words(bytes)}, {}}};
}

}  // namespace

ProgramCase generate_float_program(Choices& choices) {
  constexpr std::uint64_t region_bytes = std::uint64_t{4} * lane_words * threads;
  const Format& format = choose_format(choices);
  ProgramCase program{.name = "floats"};
  Shader& shader = program.shader;
  shader.launch.threads[0] = threads;
  shader.launch.mode = choose_mode(choices);
  shader.regions = {{"in", 0x2'0000'1000, region_bytes}, {"out", 0x3'8000'0000, region_bytes}};
  for (const Region& region : shader.regions) add_descriptor(shader.launch.user_sgprs, region);
  shader.code = write_code(choices, format);
  const std::uint64_t seed = choices.wide();
  for (unsigned set = 0; set < input_sets; ++set) program.inputs.push_back(make_input_set(mix(seed + set), format));
  return program;
}

}  // namespace lockstep::fuzz
