#include "fuzz/programs/code_writer.hpp"

#include <stdexcept>

#include "recompiler/rdna/codec.hpp"

namespace lockstep::fuzz {

using rdna::Opcode;
using rdna::Operand;

Source Source::literal(std::uint32_t bits) {
  Source source(rdna::operand::literal);
  source.literal_bits = bits;
  return source;
}

Source Source::integer(std::int64_t value) {
  if (value < -16 || value > 64) return literal(static_cast<std::uint32_t>(value));
  return static_cast<Operand>(rdna::operand::zero + (value >= 0 ? value : 64 - value));
}

rdna::Instruction make_instruction(Opcode opcode, Operand dst, const Sources& sources) {
  rdna::Instruction instruction{.opcode = opcode, .encoding = rdna::info(opcode).format, .dst = dst};
  for (std::size_t i = 0; i < sources.size(); ++i) {
    instruction.src[i] = sources[i].field;
    if (sources[i].field == rdna::operand::literal) instruction.literal = sources[i].literal_bits;
  }
  return instruction;
}

void add_descriptor(Words& user_sgprs, const Region& region) {
  constexpr std::uint32_t raw_buffer = 0x31016fac;
  user_sgprs.insert(user_sgprs.end(),
                    {static_cast<std::uint32_t>(region.address), static_cast<std::uint32_t>(region.address >> 32),
                     static_cast<std::uint32_t>(region.size), raw_buffer});
}

void CodeWriter::add(rdna::Instruction instruction) {
  if (rdna::encode(instruction, code_)) return;
  instruction.encoding = rdna::Format::Vop3;
  if (const Status status = rdna::encode(instruction, code_); !status) throw std::logic_error(status.error().message);
}

void CodeWriter::add(Opcode opcode, Operand dst, const Sources& sources) {
  add(make_instruction(opcode, dst, sources));
}

void CodeWriter::add_compare(Opcode opcode, Operand mask, const Sources& sources) {
  rdna::Instruction instruction = make_instruction(opcode, 0, sources);
  instruction.sdst = mask;
  add(instruction);
}

void CodeWriter::add_memory(Opcode opcode, Operand dst, const rdna::MemoryFields& fields) {
  rdna::Instruction instruction = make_instruction(opcode, dst, {});
  instruction.memory = fields;
  add(instruction);
}

void CodeWriter::add_immediate(Opcode opcode, std::uint32_t simm16, Operand dst, std::uint32_t literal) {
  rdna::Instruction instruction = make_instruction(opcode, dst, {});
  instruction.simm16 = static_cast<std::uint16_t>(simm16);
  instruction.literal = literal;
  add(instruction);
}

void CodeWriter::repeat(std::size_t first, std::size_t end) {
  for (std::size_t i = first; i < end; ++i) code_.push_back(code_[i]);
}

void CodeWriter::branch_back(Opcode opcode, std::size_t target) { aim(branch_ahead(opcode), target); }

std::size_t CodeWriter::branch_ahead(Opcode opcode, Operand dst) {
  add(opcode, dst);
  return here() - 1;
}

std::size_t CodeWriter::address_ahead(Operand pair) {
  add(Opcode::s_getpc_b64, pair);
  add(Opcode::s_add_u32, pair, {pair, Source::literal(0)});
  const std::size_t literal = here() - 1;
  add(Opcode::s_addc_u32, nth(pair, 1), {nth(pair, 1), Source::integer(0)});
  return literal;
}

// s_getpc_b64 gave the place of the addition, one word before its literal.
void CodeWriter::land_address(std::size_t literal) {
  code_[literal] = static_cast<std::uint32_t>(4 * (here() - (literal - 1)));
}

void CodeWriter::aim(std::size_t branch, std::size_t target) {
  code_[branch] |= static_cast<std::uint16_t>(target - (branch + 1));
}

}  // namespace lockstep::fuzz
