// A storage image is a region of packed texels, so its instructions lower to arithmetic and ordinary accesses.
#include "oracles/machine/load/loader.hpp"

namespace lockstep::machine {
namespace {

using enum spv::Op;

// The type in which a channel of a format that is not packed lies in memory.
ScalarType stored_type(std::uint32_t width, ScalarType seen) {
  return width == 8 ? ScalarType::Int8 : width == 16 ? ScalarType::Int16 : seen;
}

void check_image_operands(std::span<const std::uint32_t> operands) {
  using Mask = spv::ImageOperandsMask;
  const Mask harmless = Mask::MakeTexelAvailable | Mask::MakeTexelVisible | Mask::NonPrivateTexel |
                        Mask::VolatileTexel | Mask::SignExtend | Mask::ZeroExtend | Mask::Nontemporal;
  if (!operands.empty() && (operands[0] & ~static_cast<std::uint32_t>(harmless)) != 0) {
    decline("image operands {:#x}", operands[0]);
  }
}

void check_texel_type(const Type& texel, const TexelFormat& format) {
  require(texel.is_scalar_or_vector() && (format.is_integer() ? is_integer(texel.scalar) : is_floating(texel.scalar)),
          "the texel's type does not suit the format");
  if (bytes_in_memory(texel.scalar) != (format.bits[0] == 64 ? 8 : 4)) decline("texels of this width");
}

}  // namespace

bool Loader::lower_image(const Instruction& instruction) {
  switch (instruction.opcode) {
    case OpImageRead: lower_image_read(instruction); break;
    case OpImageWrite: lower_image_write(instruction); break;
    case OpImageQuerySize: lower_image_size(instruction); break;
    case OpImageTexelPointer: lower_texel_pointer(instruction); break;
    default: return false;
  }
  return true;
}

// A type may leave the format to the descriptor. All that the value could be must then agree on it.
Loader::Image Loader::image(Id type_id, Scalar region) const {
  const Type& type = types_[type_id];
  require(type.is(OpTypeImage), "the operand is not an image");
  if (type.operands[4] != 0 || type.operands[5] == 1) decline("a multisampled or sampled image");
  std::uint32_t format = type.operands[6];
  const std::uint64_t* known = code_.constant_bits(region);
  for (std::size_t i = 0; type.operands[6] == 0 && i < program_.regions.size(); ++i) {
    if (program_.regions[i].kind != RegionKind::Image || (known != nullptr && *known != i)) continue;
    const std::uint32_t bound = interface_.bindings[program_.regions[i].binding].image.format;
    if (format != 0 && format != bound) decline("a choice among images of several formats");
    format = bound;
  }
  require(format != 0, "no image is bound to it");
  return {&type, &find_texel_format(format), region};
}

Loader::Pointer Loader::texel(const Image& image, Id coordinates) {
  const Type& type = type_of(coordinates);
  const std::uint32_t count = coordinate_count(*image.type);
  require(type.is_scalar_or_vector() && is_integer(type.scalar) && type.parts >= count,
          "the coordinates do not suit the image");
  Scalar number = code_.word(0);
  Scalar inside = code_.constant(ScalarType::Bool, 1);
  for (std::uint32_t axis = count; axis-- > 0;) {
    const Scalar coordinate = to_word(parts(coordinates)[axis]);
    const Scalar extent = code_.extent(image.region, axis);
    const Scalar fits = compute(OpULessThan, ScalarType::Bool, {coordinate, extent});
    inside = compute(OpLogicalAnd, ScalarType::Bool, {inside, fits});
    number = compute(OpIAdd, ScalarType::Int32, {compute(OpIMul, ScalarType::Int32, {number, extent}), coordinate});
  }
  const Scalar offset = compute(OpIMul, ScalarType::Int32, {number, code_.word(image.format->bytes())});
  return {.pointee = image.type->element,
          .storage = spv::StorageClass::Image,
          .offset = code_.select(inside, offset, code_.word(nowhere)),
          .region = image.region};
}

void Loader::lower_image_read(const Instruction& instruction) {
  const auto operands = instruction.operands;
  require(type_of(operands[0]).is(OpTypeImage), "the operand is not an image");
  const Image source = image(value(operands[0]).type, parts(operands[0])[0]);
  const TexelFormat& format = *source.format;
  const Type& type = types_[instruction.type];
  check_image_operands(operands.subspan(2));
  check_texel_type(type, format);
  const Pointer place = texel(source, operands[1]);
  for (std::uint32_t channel = 0, first_bit = 0; channel < type.parts; first_bit += format.bits[channel++]) {
    const std::uint32_t width = format.bits[channel];
    if (width == 0) {
      result_.push_back(code_.constant(type.scalar, channel < 3 ? 0 : format.is_integer() ? 1 : 0x3f800000));
      continue;
    }
    Scalar bits;
    if (format.is_packed()) {
      bits = access({.kind = StepKind::Load, .type = ScalarType::Int32}, place, 0);
      bits = compute(OpShiftRightLogical, ScalarType::Int32, {bits, code_.word(first_bit)});
    } else {
      bits = access({.kind = StepKind::Load, .type = stored_type(width, type.scalar)}, place, first_bit / 8);
    }
    result_.push_back(
        width >= 32 ? bits : code_.apply(channel_decoder(format.number), type.scalar, {bits, code_.word(width)}));
  }
  define(instruction, result_);
}

void Loader::lower_image_write(const Instruction& instruction) {
  const auto operands = instruction.operands;
  require(type_of(operands[0]).is(OpTypeImage), "the operand is not an image");
  const Image destination = image(value(operands[0]).type, parts(operands[0])[0]);
  const TexelFormat& format = *destination.format;
  check_image_operands(operands.subspan(3));
  check_texel_type(type_of(operands[2]), format);
  const Parts channels = parts(operands[2]);
  const Pointer place = texel(destination, operands[1]);
  Scalar packed = code_.word(0);
  for (std::uint32_t channel = 0, first_bit = 0; first_bit < 8 * format.bytes(); first_bit += format.bits[channel++]) {
    require(channel < channels.size(), "the texel has fewer components than the format");
    const std::uint32_t width = format.bits[channel];
    Scalar bits = channels[channel];
    if (width < 32) {
      bits =
          code_.apply(channel_encoder(format.number), stored_type(width, ScalarType::Int32), {bits, code_.word(width)});
    }
    if (format.is_packed()) {
      bits = compute(OpShiftLeftLogical, ScalarType::Int32, {bits, code_.word(first_bit)});
      packed = compute(OpBitwiseOr, ScalarType::Int32, {packed, bits});
    } else {
      access({.kind = StepKind::Store, .type = bits.type}, place, first_bit / 8, bits);
    }
  }
  if (format.is_packed()) access({.kind = StepKind::Store, .type = ScalarType::Int32}, place, 0, packed);
}

void Loader::lower_image_size(const Instruction& instruction) {
  const Type& type = type_of(instruction.operands[0]);
  require(type.is(OpTypeImage), "the operand is not an image");
  const Scalar region = parts(instruction.operands[0])[0];
  for (std::uint32_t axis = 0; axis < coordinate_count(type); ++axis) result_.push_back(code_.extent(region, axis));
  if (dimension(type) == spv::Dim::Cube) {
    result_.back() = compute(OpUDiv, ScalarType::Int32, {result_.back(), code_.word(6)});
    if (!is_arrayed(type)) result_.pop_back();
  }
  define(instruction, result_);
}

void Loader::lower_texel_pointer(const Instruction& instruction) {
  const Pointer variable = pointer(instruction.operands[0]);
  require(variable.storage == spv::StorageClass::UniformConstant, "it needs a pointer to an image's descriptor");
  const Image target = image(variable.pointee, variable.region);
  const Type& number = types_[target.type->element];
  check_texel_type(number, *target.format);
  require(number.is_scalar() && target.format->bits[0] >= 32 && target.format->bits[1] == 0,
          "the format has no atomics");
  define(instruction, texel(target, instruction.operands[1]));
}

}  // namespace lockstep::machine
