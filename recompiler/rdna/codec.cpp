// Tells which format and opcode some words have, and how many words belong to them. layout.cpp has the other fields.
#include "recompiler/rdna/codec.hpp"

#include <algorithm>
#include <tuple>

#include "recompiler/rdna/layout.hpp"

namespace lockstep::rdna {
namespace {

using namespace layout;
using enum Format;

// How a format is recognised, and where its opcode number is.
struct Header {
  Format format;
  std::uint32_t mask;
  std::uint32_t match;
  std::uint8_t words;
  std::uint8_t code_at;
  std::uint8_t code_width;
  int top_code_bit_at = -1;  // for a number that is split in two
};

// Where two rows match, the earlier one holds.
// clang-format off
constexpr Header headers[] = {
  {Vop1,    0xfe000000, 0x7e000000, 1,  9,  8},
  {Vopc,    0xfe000000, 0x7c000000, 1, 17,  8},
  {Vop2,    0x80000000, 0x00000000, 1, 25,  6},
  {Sop1,    0xff800000, 0xbe800000, 1,  8,  8},
  {Sopc,    0xff800000, 0xbf000000, 1, 16,  7},
  {Sopp,    0xff800000, 0xbf800000, 1, 16,  7},
  {Sopk,    0xf0000000, 0xb0000000, 1, 23,  5},
  {Sop2,    0xc0000000, 0x80000000, 1, 23,  7},
  {Vop3,    0xfc000000, 0xd4000000, 2, 16, 10},
  {Vop3p,   0xfc000000, 0xcc000000, 2, 16,  7},
  {Vintrp,  0xfc000000, 0xc8000000, 1, 16,  2},
  {Smem,    0xfc000000, 0xf4000000, 2, 18,  8},
  {Ds,      0xfc000000, 0xd8000000, 2, 18,  8},
  {Mubuf,   0xfc000000, 0xe0000000, 2, 18,  8},
  {Mtbuf,   0xfc000000, 0xe8000000, 2, 16,  3, 53},
  {Flat,    0xfc00c000, 0xdc000000, 2, 18,  7},
  {Scratch, 0xfc00c000, 0xdc004000, 2, 18,  7},
  {Global,  0xfc00c000, 0xdc008000, 2, 18,  7},
  {Mimg,    0xfc000000, 0xf0000000, 2, 18,  7, 0},
  {Exp,     0xfc000000, 0xf8000000, 2,  0,  0},
};
// clang-format on

std::optional<unsigned> code_in(Format encoding, const OpcodeInfo& row) {
  if (encoding == row.format) return row.code;
  if (encoding != Vop3 || constant_source(row.opcode) || row.opcode == Opcode::v_illegal) return std::nullopt;
  switch (row.format) {
    case Vopc: return row.code;
    case Vop2: return row.code + 0x100;
    case Vop1: return row.code + 0x180;
    case Vintrp: return row.code + 0x200;
    default: return std::nullopt;
  }
}

// The top nine bits of a word and the two that tell the flat segments apart decide its format.
constexpr std::uint32_t format_key(std::uint32_t word) { return (word >> 23) << 2 | ((word >> 14) & 3); }

struct Lookup {
  std::array<const Header*, 2048> header_by_key{};
  std::array<const Header*, std::size(headers)> header_by_format{};
  std::array<std::array<std::optional<Opcode>, 1024>, std::size(headers)> opcode_by_format{};

  Lookup() {
    for (std::uint32_t key = 0; key < header_by_key.size(); ++key) {
      const std::uint32_t word = (key >> 2) << 23 | (key & 3) << 14;
      const auto* found = std::ranges::find_if(headers, [&](const Header& h) { return (word & h.mask) == h.match; });
      if (found != std::end(headers)) header_by_key[key] = found;
    }
    for (const Header& header : headers) {
      const auto format = static_cast<std::size_t>(header.format);
      header_by_format[format] = &header;
      for (const OpcodeInfo& row : all_opcodes()) {
        if (const auto code = code_in(header.format, row)) opcode_by_format[format][*code] = row.opcode;
      }
    }
  }
};

const Lookup& lookup() {
  static const Lookup tables;
  return tables;
}

bool has_literal(const OpcodeInfo& row, const Instruction& in) {
  if (row.opcode == Opcode::s_setreg_imm32_b32) return true;
  if (row.format > Vop3p || row.format == Smem) return false;
  for (unsigned i = 0; i < 3; ++i) {
    if (in.src[i] == operand::literal && has_source(row, i)) return !row.mnemonic.starts_with("v_interp");
  }
  return false;
}

bool takes_extension(const OpcodeInfo& row, const Instruction& in) {
  const auto wide = [](OperandType type) { return register_count(type, 32) > 1; };
  if (wide(row.result) || wide(row.sources[0]) || has_effect(row, ScalarDst) || has_literal(row, in)) return false;
  if (row.opcode == Opcode::v_swap_b32 || row.opcode == Opcode::v_swaprel_b32) return false;
  return in.extension != Extension::Sdwa || !has_effect(row, ReadsDst);
}

unsigned length_of(const Header& header, const OpcodeInfo& row, const Instruction& in) {
  // An image instruction may list its address registers one by one, in up to three more words.
  if (header.format == Mimg) return header.words + ((in.opaque[0] >> 1) & 3);
  return header.words + (in.extension != Extension::None || has_literal(row, in) ? 1 : 0);
}

auto form_of(const Instruction& in) {
  const MemoryFields& m = in.memory;
  return std::tie(in.opcode, in.encoding, in.extension, in.abs, in.neg, in.neg_hi, in.op_sel, in.op_sel_hi, in.omod,
                  in.clamp, m.offset, m.soffset, m.offen, m.idxen, m.glc, m.slc, m.dlc, m.lds, m.gds, m.tfe);
}

}  // namespace

Result<Instruction> decode(std::span<const std::uint32_t> code, std::size_t index) {
  const auto truncated = [&] { return bad_input("the code ends inside the instruction at offset {:#x}", index * 4); };
  if (index >= code.size()) return bad_input("the code ends before offset {:#x}", index * 4);
  const auto words = code.subspan(index);
  const auto unknown = [&] { return bad_input("{:#010x} at offset {:#x} is not an instruction", words[0], index * 4); };

  const Lookup& tables = lookup();
  const Header* header = tables.header_by_key[format_key(words[0])];
  if (header == nullptr) return unknown();
  if (words.size() < header->words) return truncated();
  const std::uint64_t bits = words[0] | (words.size() > 1 ? std::uint64_t{words[1]} << 32 : 0);
  std::uint64_t number = (bits >> header->code_at) & ones(header->code_width);
  if (header->top_code_bit_at >= 0) number |= ((bits >> header->top_code_bit_at) & 1) << header->code_width;
  const auto opcode = tables.opcode_by_format[static_cast<std::size_t>(header->format)][number];
  if (!opcode) return unknown();

  const OpcodeInfo& row = info(*opcode);
  Instruction in;
  in.opcode = *opcode;
  in.encoding = header->format;
  read_fields(bits, row, in);
  in.words = static_cast<std::uint8_t>(length_of(*header, row, in));
  if (words.size() < in.words) return truncated();
  if (in.extension != Extension::None && !takes_extension(row, in)) {
    return bad_input("{} at offset {:#x} has no such SDWA or DPP form", row.mnemonic, index * 4);
  }
  if (in.encoding == Mimg) {
    std::copy_n(words.begin(), in.words, in.opaque.begin());
  } else if (in.words > header->words && in.extension == Extension::None) {
    in.literal = words[header->words];
  }
  return in;
}

std::vector<Instruction> instructions_in(std::span<const std::uint32_t> code) {
  std::vector<Instruction> instructions;
  for (std::size_t index = 0; index < code.size();) {
    const Result<Instruction> instruction = decode(code, index);
    if (instruction) instructions.push_back(*instruction);
    index += instruction ? instruction->words : 1;
  }
  return instructions;
}

Status encode(const Instruction& instruction, Words& code) {
  const OpcodeInfo& row = info(instruction.opcode);
  const Header& header = *lookup().header_by_format[static_cast<std::size_t>(instruction.encoding)];
  const auto number = code_in(header.format, row);
  if (!number) return bad_input("{} has no such encoding", row.mnemonic);
  std::uint64_t header_bits = header.match | (*number & ones(header.code_width)) << header.code_at;
  if (header.top_code_bit_at >= 0) header_bits |= std::uint64_t{*number >> header.code_width} << header.top_code_bit_at;

  Instruction in = instruction;
  const Written written = write_fields(header_bits, row, in);
  if (written.misfit != nullptr) return bad_input("{}: {} does not fit this encoding", row.mnemonic, written.misfit);
  auto words = in.opaque;
  words[0] = static_cast<std::uint32_t>(written.bits);
  words[1] = static_cast<std::uint32_t>(written.bits >> 32);
  if (has_literal(row, in)) words[header.words] = in.literal;

  // A modifier that the form has no bits for was dropped above. Reading the words back finds it.
  const auto back = decode(words, 0);
  if (!back || form_of(*back) != form_of(instruction)) {
    return bad_input("{}: a modifier or extension does not fit this encoding", row.mnemonic);
  }
  code.insert(code.end(), words.begin(), words.begin() + back->words);
  return {};
}

}  // namespace lockstep::rdna
