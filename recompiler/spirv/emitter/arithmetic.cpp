#include "recompiler/spirv/emitter/arithmetic.hpp"

#include <algorithm>

#include <spirv/unified1/GLSL.std.450.h>

namespace lockstep::spirv::emitter {
namespace {

using ir::Op;

spv::Op core_instruction(Op op) {
  switch (op) {
    case Op::Select: return spv::Op::OpSelect;
    case Op::LogicalAnd: return spv::Op::OpLogicalAnd;
    case Op::LogicalOr: return spv::Op::OpLogicalOr;
    case Op::LogicalXor: return spv::Op::OpLogicalNotEqual;
    case Op::LogicalNot: return spv::Op::OpLogicalNot;
    case Op::Add: return spv::Op::OpIAdd;
    case Op::Sub: return spv::Op::OpISub;
    case Op::Mul: return spv::Op::OpIMul;
    case Op::UDiv: return spv::Op::OpUDiv;
    case Op::And: return spv::Op::OpBitwiseAnd;
    case Op::Or: return spv::Op::OpBitwiseOr;
    case Op::Xor: return spv::Op::OpBitwiseXor;
    case Op::Not: return spv::Op::OpNot;
    case Op::Shl: return spv::Op::OpShiftLeftLogical;
    case Op::LShr: return spv::Op::OpShiftRightLogical;
    case Op::AShr: return spv::Op::OpShiftRightArithmetic;
    case Op::BitCount: return spv::Op::OpBitCount;
    case Op::BitReverse: return spv::Op::OpBitReverse;
    case Op::Equal: return spv::Op::OpIEqual;
    case Op::NotEqual: return spv::Op::OpINotEqual;
    case Op::ULess: return spv::Op::OpULessThan;
    case Op::ULessEqual: return spv::Op::OpULessThanEqual;
    case Op::SLess: return spv::Op::OpSLessThan;
    case Op::SLessEqual: return spv::Op::OpSLessThanEqual;
    case Op::Low: return spv::Op::OpUConvert;
    case Op::MakeQuad: return spv::Op::OpCompositeConstruct;
    case Op::Bitcast: return spv::Op::OpBitcast;
    case Op::FAdd: return spv::Op::OpFAdd;
    case Op::FSub: return spv::Op::OpFSub;
    case Op::FMul: return spv::Op::OpFMul;
    case Op::FDiv: return spv::Op::OpFDiv;
    case Op::FLess: return spv::Op::OpFOrdLessThan;
    case Op::FEqual: return spv::Op::OpFOrdEqual;
    case Op::IsNan: return spv::Op::OpIsNan;
    case Op::FConvert: return spv::Op::OpFConvert;
    case Op::UToF: return spv::Op::OpConvertUToF;
    case Op::SToF: return spv::Op::OpConvertSToF;
    case Op::FToU: return spv::Op::OpConvertFToU;
    case Op::FToS: return spv::Op::OpConvertFToS;
    default: return spv::Op::OpNop;
  }
}

GLSLstd450 extended_instruction(Op op) {
  switch (op) {
    case Op::UMin: return GLSLstd450UMin;
    case Op::UMax: return GLSLstd450UMax;
    case Op::SMin: return GLSLstd450SMin;
    case Op::SMax: return GLSLstd450SMax;
    case Op::FindLsb: return GLSLstd450FindILsb;
    case Op::FindMsb: return GLSLstd450FindUMsb;
    case Op::Fma: return GLSLstd450Fma;
    case Op::FSqrt: return GLSLstd450Sqrt;
    case Op::FFloor: return GLSLstd450Floor;
    case Op::FMin: return GLSLstd450FMin;
    case Op::FMax: return GLSLstd450FMax;
    default: return GLSLstd450Bad;
  }
}

bool can_contract(Op op) {
  return op == Op::FAdd || op == Op::FSub || op == Op::FMul || op == Op::FDiv || op == Op::Fma;
}

Id emit_single_instruction(FunctionWriter& code, const ir::Value& value, std::span<const Id> operands) {
  const Id type = code.module().type(value.type);
  if (const spv::Op opcode = core_instruction(value.op); opcode != spv::Op::OpNop)
    return code.op(opcode, type, operands);
  const GLSLstd450 instruction = extended_instruction(value.op);
  if (instruction == GLSLstd450Bad) return 0;
  std::array<std::uint32_t, 5> words{code.module().glsl_instructions(), instruction};
  std::ranges::copy(operands, words.begin() + 2);
  return code.op(spv::Op::OpExtInst, type, std::span{words}.first(2 + operands.size()));
}

}  // namespace

Id emit_arithmetic(FunctionWriter& code, const ir::Value& value, std::span<const Id> operands) {
  const bool converts = value.op == Op::Identity || value.op == Op::Bitcast || value.op == Op::FConvert;
  if (converts && value.type == value.operand(0)->type) return operands[0];
  if (value.op == Op::Pack) return code.pack({operands[0], operands[1]});
  if (value.op == Op::QuadPart) return code.word(spv::Op::OpCompositeExtract, {operands[0], literal(value.immediate)});
  if (value.op == Op::High) {
    return code.word(spv::Op::OpUConvert,
                     {code.op(spv::Op::OpShiftRightLogical, ir::Type::U64, {operands[0], code.u32(32)})});
  }
  const Id result = emit_single_instruction(code, value, operands);
  if (can_contract(value.op)) code.module().decorate(result, spv::Decoration::NoContraction);
  return result;
}

}  // namespace lockstep::spirv::emitter
