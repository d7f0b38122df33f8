#pragma once

#include "fuzz/choices.hpp"
#include "recompiler/rdna/instruction.hpp"

// Changes to one instruction, made from the opcode table. The result need not be one that can be encoded.
namespace lockstep::fuzz {

// Mostly for one with operands of the same sizes, so that the registers still mean something.
void change_opcode(rdna::Instruction& instruction, Choices& choices);

// `other` lends its registers, which are likely to be live.
void change_operand(rdna::Instruction& instruction, const rdna::Instruction& other, Choices& choices);

// Source and result modifiers, the encoding with its SDWA or DPP fields, and the flags of memory instructions.
void change_modifier(rdna::Instruction& instruction, Choices& choices);

}  // namespace lockstep::fuzz
