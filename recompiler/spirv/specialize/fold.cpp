#include "recompiler/spirv/specialize/fold.hpp"

#include <array>

#include "recompiler/faults.hpp"
#include "recompiler/spirv/specialize/constants.hpp"

namespace lockstep::spirv::specializer {
namespace {

// The operands of all of these are ids.
bool may_be_scalar_operation(Op opcode) { return opcode >= Op::OpIAdd && opcode <= Op::OpBitFieldUExtract; }

}  // namespace

Status Folder::fold(const Instruction& instruction) {
  if (instruction.type == 0 || !instruction.understood) return {};
  tables_.redirect_operands(instruction);
  if (!tables_.may_change(instruction.result)) return {};
  if (may_be_scalar_operation(instruction.opcode)) {
    const auto bits = evaluate(tables_, instruction.opcode, instruction.type, instruction.operands);
    if (bits) return make_constant(tables_, instruction, *bits);
  }
  if (replace_by(instruction, copied_operand(instruction))) return {};
  if (reuse_casts_ && replace_by(instruction, earlier_cast(instruction))) return {};
  if (instruction.opcode == Op::OpVectorExtractDynamic) return fold_dynamic_extract(instruction);
  if (instruction.opcode == Op::OpCompositeConstruct) return fold_construct(instruction);
  return {};
}

bool Folder::replace_by(const Instruction& instruction, Id source) {
  if (source == 0 || !tables_.ids[source].settled || !tables_.may_change(instruction.result)) return false;
  const Instruction definition = module_.definition(source);
  // The result of OpSampledImage may be used only in its own block.
  if (definition.type != instruction.type || definition.opcode == Op::OpSampledImage) return false;
  tables_.ids[instruction.result].origin = source;
  tables_.remove(instruction);
  return true;
}

Id Folder::copied_operand(const Instruction& instruction) const {
  const std::span<const Id> in = instruction.operands;
  switch (instruction.opcode) {
    case Op::OpCopyObject: return in[0];
    case Op::OpBitcast: return uncast_operand(instruction);
    case Op::OpLogicalAnd: return logical_operand(instruction, 1);
    case Op::OpLogicalOr: return logical_operand(instruction, 0);
    case Op::OpSelect:
      if (const auto condition = tables_.value(in[0])) return *condition != 0 ? in[1] : in[2];
      return in[1] == in[2] ? in[1] : 0;
    default: return 0;
  }
}

// A constant operand either leaves the result to the other, or is the result.
Id Folder::logical_operand(const Instruction& instruction, std::uint32_t neutral) const {
  for (const std::size_t side : {0U, 1U}) {
    const auto bits = tables_.value(instruction.operands[side]);
    if (bits) return instruction.operands[*bits == neutral ? 1 - side : side];
  }
  return 0;
}

Id Folder::uncast_operand(const Instruction& cast) const {
  const Instruction inner = module_.definition(cast.operands[0]);
  if (inner.type == cast.type) return inner.result;
  return inner.opcode == Op::OpBitcast && tables_.may_change(inner.result) ? inner.operands[0] : 0;
}

Id Folder::earlier_cast(const Instruction& instruction) {
  std::uint64_t kind = 0;
  switch (instruction.opcode) {
    case Op::OpBitcast: break;
    case Op::OpIsNan: kind = 1; break;
    case Op::OpFUnordNotEqual:
      if (instruction.operands[0] != instruction.operands[1]) return 0;
      kind = 2;
      break;
    default: return 0;
  }
  // Ids are below 2^30; see limits::spirv_words.
  Cast& first = casts_[kind << 62 | std::uint64_t{instruction.type} << 32 | instruction.operands[0]];
  if (first.block == block_ || (first.block != 0 && tables_.fault == Fault::CastReuseAcrossBlocks)) return first.result;
  first = {block_, instruction.result};
  return 0;
}

std::uint32_t Folder::vector_size(Id type) const {
  const Instruction definition = module_.definition(type);
  return definition.opcode == Op::OpTypeVector ? definition.operands[1] : 0;
}

Status Folder::fold_dynamic_extract(const Instruction& extract) {
  const Id vector = extract.operands[0];
  const auto index = tables_.value(extract.operands[1]);
  if (!index || *index >= vector_size(module_.definition(vector).type)) return {};
  return module_.replace(extract.handle, Op::OpCompositeExtract,
                         std::array{extract.type, extract.result, vector, *index});
}

Status Folder::fold_construct(const Instruction& construct) {
  if (construct.operands.empty() || construct.operands.size() != vector_size(construct.type)) return {};
  Id source = 0;
  bool in_order = true;
  for (std::size_t i = 0; i < construct.operands.size(); ++i) {
    const Instruction part = module_.definition(construct.operands[i]);
    if (part.opcode != Op::OpCompositeExtract || part.operands.size() != 2) return {};
    if (!tables_.may_change(part.result) || (i != 0 && part.operands[0] != source)) return {};
    source = part.operands[0];
    in_order = in_order && part.operands[1] == i;
  }
  if (vector_size(module_.definition(source).type) == 0) return {};
  if (in_order && replace_by(construct, source)) return {};
  Words shuffle{construct.type, construct.result, source, source};
  for (const Id part : construct.operands) shuffle.push_back(module_.definition(part).operands[1]);
  return module_.replace(construct.handle, Op::OpVectorShuffle, shuffle);
}

}  // namespace lockstep::spirv::specializer
