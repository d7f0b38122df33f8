#include "fuzz/modules/computations.hpp"

#include <algorithm>

#include <spirv/unified1/GLSL.std.450.h>

namespace lockstep::fuzz::modules {
namespace {

// Whether the statement's operands all follow from constants, which gives a specializer something to fold.
bool choose_fixed(Body& body) { return body.choices.one_in(body.globals.plan.specialization ? 2 : 6); }

// OpUDiv and OpUMod take only unsigned types. A signed divisor is positive, so that nothing overflows.
void write_division(Body& body, Type type, bool fixed) {
  Globals& globals = body.globals;
  const bool is_signed = type == Type::I32 || body.choices.one_in(4);
  Id divisor = body.pick(type, fixed);
  if (is_signed) divisor = body.op(Op::OpBitwiseAnd, type, {divisor, globals.constant(type, 0x7f)});
  divisor = body.op(Op::OpBitwiseOr, type, {divisor, globals.constant(type, 1U << body.choices.below(3))});
  const Op opcode = is_signed ? Op::OpSDiv : body.choices.pick({Op::OpUDiv, Op::OpUMod});
  body.op(opcode, type, {body.pick(type, fixed), divisor});
}

void write_shift(Body& body, Type type, bool fixed) {
  const Op opcode = body.choices.pick({Op::OpShiftLeftLogical, Op::OpShiftRightLogical, Op::OpShiftRightArithmetic});
  body.op(opcode, type, {body.pick(type, fixed), body.masked(body.pick(Type::U32, fixed), bit_width(type) - 1)});
}

void write_bit_field(Body& body, bool fixed) {
  const Op opcode = body.choices.one_in(4) ? Op::OpBitFieldSExtract : Op::OpBitFieldUExtract;
  const std::uint32_t offset = body.choices.pick({0U, 1U, 8U, 31U});
  const std::uint32_t count = body.choices.one_in(3) ? 32 - offset : body.choices.below(33 - offset);
  body.word(opcode, {body.pick(Type::U32, fixed), body.globals.setting(Type::U32, offset),
                     body.globals.setting(Type::U32, count)});
}

void write_extended(Body& body, bool fixed) {
  const std::uint32_t number = body.choices.pick({GLSLstd450UMin, GLSLstd450UMax, GLSLstd450SMin, GLSLstd450SMax});
  const Words operands{body.pick(Type::U32, fixed), body.pick(Type::U32, fixed)};
  body.op(Op::OpExtInst, Type::U32, operands, {body.globals.builder.glsl_instructions(), number});
}

Id extract(Body& body, Id composite, std::uint32_t part) {
  return body.op(Op::OpCompositeExtract, Type::U32, {composite}, {part});
}

void write_rebuilt_vector(Body& body) {
  Choices& choices = body.choices;
  const Type type = choices.one_in(4) ? Type::Record : Type::Vector;
  const Id source = body.pick(type);
  const bool in_order = choices.one_in(2);
  Words parts;
  for (std::uint32_t part = 0; part < 4; ++part) {
    const Id from = choices.one_in(12) ? body.pick(type) : source;
    parts.push_back(extract(body, from, in_order ? part : choices.below(4)));
  }
  const Type result = choices.one_in(6) ? Type::Record : Type::Vector;
  body.op(Op::OpCompositeConstruct, result, parts);
}

// The same value under another id, which only folding shows to be the same.
Id disguised(Body& body, Id value) {
  const Type type = body.globals.facts(value).type;
  switch (body.choices.below(type == Type::Vector ? 4 : 5)) {
    case 3: return body.op(Op::OpCopyObject, type, {value});
    case 4: return body.op(Op::OpSelect, type, {body.globals.setting(Type::Bool, 1), value, body.pick(type)});
    default: return value;
  }
}

// A whole number below 1,024. Sums and products of a few are exact, fused or not.
Id small_float(Body& body, bool fixed) {
  if (fixed) {
    const auto number = static_cast<float>(body.choices.below(1024));
    return body.globals.setting(Type::F32, std::bit_cast<std::uint32_t>(number));
  }
  return body.op(Op::OpConvertUToF, Type::F32, {body.masked(body.pick(Type::U32), 1023)});
}

}  // namespace

void write_arithmetic(Body& body) {
  Choices& choices = body.choices;
  const Type type = body.globals.any_integer();
  const bool fixed = choose_fixed(body);
  switch (choices.below(10)) {
    case 4: write_division(body, type, fixed); break;
    case 5: write_shift(body, type, fixed); break;
    case 6: write_bit_field(body, fixed); break;
    case 7: write_extended(body, fixed); break;
    case 8: {
      const Op opcode = choices.pick({Op::OpNot, Op::OpSNegate, Op::OpCopyObject});
      body.op(opcode, type, {body.pick(type, fixed)});
      break;
    }
    default: {
      const Op opcode =
          choices.pick({Op::OpIAdd, Op::OpISub, Op::OpIMul, Op::OpBitwiseAnd, Op::OpBitwiseOr, Op::OpBitwiseXor});
      body.op(opcode, type, {body.pick(type, fixed), body.pick(type, fixed)});
    }
  }
}

void write_logic(Body& body) {
  Choices& choices = body.choices;
  const Type type = body.globals.any_integer();
  const bool fixed = choose_fixed(body);
  switch (choices.below(6)) {
    case 2: {
      const Op opcode = choices.pick({Op::OpLogicalAnd, Op::OpLogicalOr, Op::OpLogicalEqual, Op::OpLogicalNotEqual});
      body.test(opcode, {body.pick(Type::Bool, fixed), body.pick(Type::Bool, fixed)});
      break;
    }
    case 3: body.test(Op::OpLogicalNot, {body.pick(Type::Bool, fixed)}); break;
    case 4: body.op(Op::OpSelect, type, {body.pick(Type::Bool, fixed), body.pick(type), body.pick(type)}); break;
    default: {
      const Op opcode =
          choices.pick({Op::OpIEqual, Op::OpINotEqual, Op::OpULessThan, Op::OpULessThanEqual, Op::OpUGreaterThan,
                        Op::OpUGreaterThanEqual, Op::OpSLessThan, Op::OpSGreaterThanEqual});
      const Id left = body.pick(type, fixed);
      body.test(opcode, {left, choices.one_in(4) ? left : body.pick(type, fixed)});
    }
  }
}

void write_repeat(Body& body) {
  const Recipe* earlier = body.pick_recipe();
  if (earlier == nullptr) return;
  Recipe recipe = *earlier;
  const bool swappable = recipe.opcode == Op::OpIAdd || recipe.opcode == Op::OpISub || recipe.opcode == Op::OpIMul;
  if (swappable && body.choices.one_in(4)) std::swap(recipe.ids[0], recipe.ids[1]);
  if (swappable && body.choices.one_in(4)) recipe.ids[0] = disguised(body, recipe.ids[0]);
  const Id id = body.make(recipe);
  if (recipe.type == Type::Other) body.load(id);
}

void write_identity(Body& body) {
  Choices& choices = body.choices;
  const Type type = body.globals.any_integer();
  switch (choices.below(4)) {
    case 0: {
      const Id arm = body.pick(type);
      body.op(Op::OpSelect, type, {body.pick(Type::Bool), arm, disguised(body, arm)});
      break;
    }
    case 1: {
      const Op opcode = choices.pick({Op::OpLogicalAnd, Op::OpLogicalOr});
      Words operands{body.pick(Type::Bool), body.globals.setting(Type::Bool, choices.below(2))};
      if (choices.one_in(2)) std::swap(operands[0], operands[1]);
      body.test(opcode, operands);
      break;
    }
    case 2: body.op(Op::OpBitcast, type, {body.pick(type)}); break;
    default: {
      // There and back: a narrower type loses bits on the way, and a third type is no round trip.
      const Type middle = choices.one_in(2) ? Type::F32 : type;
      const Id there = body.from_word(middle, body.pick(Type::U32));
      if (middle == Type::F32 && choices.one_in(3)) body.op(Op::OpBitcast, Type::I32, {there});
      body.to_word(there);
    }
  }
}

void write_composite(Body& body) {
  Choices& choices = body.choices;
  switch (choices.below(6)) {
    case 1: {
      const Id index = body.masked(body.pick(Type::U32, choose_fixed(body)), 3);
      body.word(Op::OpVectorExtractDynamic, {body.pick(Type::Vector), index});
      break;
    }
    case 2: {
      const Words parts{choices.below(8), choices.below(8), choices.below(8), choices.below(8)};
      body.op(Op::OpVectorShuffle, Type::Vector, {body.pick(Type::Vector), body.pick(Type::Vector)}, parts);
      break;
    }
    case 3: {
      const Type type = choices.pick({Type::Vector, Type::Record});
      const Words part{choices.below(4)};
      body.op(Op::OpCompositeInsert, type, {body.pick(Type::U32), body.pick(type)}, part);
      break;
    }
    case 4: body.op(Op::OpIAdd, Type::Vector, {body.pick(Type::Vector), body.pick(Type::Vector)}); break;
    default: write_rebuilt_vector(body);
  }
}

void write_casts(Body& body) {
  Choices& choices = body.choices;
  const Id bits =
      choices.one_in(2)
          ? body.load(body.buffer_word(body.globals.input(), body.globals.word(choices.below(buffer_words))))
          : body.pick(Type::U32);
  const Id number = choices.one_in(2) ? body.op(Op::OpBitcast, Type::F32, {bits}) : body.pick_varying(Type::F32);
  for (std::uint32_t left = choices.between(2, 6); left > 0; --left) {
    switch (choices.below(7)) {
      case 0: body.op(Op::OpBitcast, Type::F32, {disguised(body, bits)}); break;
      case 1: body.op(Op::OpBitcast, Type::I32, {disguised(body, bits)}); break;
      case 2: body.op(Op::OpBitcast, Type::U32, {disguised(body, number)}); break;
      case 3: body.test(Op::OpIsNan, {disguised(body, number)}); break;
      case 4: body.test(Op::OpFUnordNotEqual, {number, disguised(body, number)}); break;
      case 5: body.test(Op::OpFUnordNotEqual, {number, body.globals.constant(Type::F32, 0x3f800000)}); break;
      default: body.test(Op::OpIsInf, {number});
    }
  }
}

void write_floats(Body& body) {
  const bool fixed = choose_fixed(body);
  const Words operands{small_float(body, fixed), small_float(body, fixed)};
  const Op opcode = body.choices.pick({Op::OpFAdd, Op::OpFMul});
  const Id result = body.op(opcode, Type::F32, operands);
  if (body.choices.one_in(2)) body.word(Op::OpConvertFToU, {result});
  if (body.choices.one_in(2)) body.test(Op::OpFOrdLessThan, operands);
}

void write_read_only_load(Body& body) {
  Globals& globals = body.globals;
  const std::uint32_t source = body.choices.below(4);
  Id from = 0;
  if (source < 2) {
    from = body.buffer_word(globals.input(), body.masked(body.pick(Type::U32), buffer_words - 1));
  } else if (source == 2) {
    from = body.pointer(spv::StorageClass::Uniform, {globals.uniforms(), globals.word(body.choices.below(4))});
  } else {
    from =
        body.pointer(spv::StorageClass::PushConstant, {globals.push_constants(), globals.word(body.choices.below(4))});
  }
  body.load(from);
  if (body.choices.one_in(2)) body.load(from);
}

void write_writable_access(Body& body) {
  const Id buffer = body.own_buffer != 0 ? body.own_buffer : body.globals.output();
  const Id place = body.slot(buffer, body.choices.between(1, slot_words - 1));
  if (body.choices.one_in(2)) body.load(place);
  body.effect(Op::OpStore, {place, body.pick(Type::U32)});
  if (body.choices.one_in(2)) body.load(place);
  if (body.choices.one_in(4)) body.op(Op::OpLoad, Type::U32, {place}, {literal(spv::MemoryAccessMask::Volatile)});
}

void write_table_access(Body& body) {
  const bool writable = body.choices.one_in(3);
  const Id index = body.masked(body.pick(Type::U32, choose_fixed(body)), table_words - 1);
  const Id entry = body.pointer(spv::StorageClass::Private, {body.globals.table(writable), index});
  body.load(entry);
  if (!writable) return;
  body.effect(Op::OpStore, {entry, body.pick(Type::U32)});
  body.load(entry);
}

void write_local_access(Body& body) {
  const Local local = body.any_local();
  const auto element = [&] {
    if (local.length == 0) return local.id;
    const Id index = local.indexed ? body.word(Op::OpUMod, {body.pick(Type::U32), body.globals.word(local.length)})
                                   : body.globals.word(body.choices.pick({0U, 1U, local.length - 1}));
    return body.pointer(spv::StorageClass::Function, {local.id, index});
  };
  body.effect(Op::OpStore, {element(), body.pick(Type::U32)});
  body.load(element());
}

}  // namespace lockstep::fuzz::modules
