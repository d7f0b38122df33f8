// Images in a World. A lookup sums its float operands up in one smooth number, the phase, and all the others in a hash;
// the World makes a texel of the two. An operand of zero adds nothing, so it is the same as none. A storage image is
// memory, with a place for each channel of each texel.
#include <algorithm>
#include <cmath>

#include <spirv/unified1/GLSL.std.450.h>

#include "oracles/machine/load/loader.hpp"
#include "recompiler/support/random.hpp"

namespace lockstep::machine {
namespace {

using enum spv::Op;
using enum ScalarType;

// What tells the lookups apart. Implicit lookups are those with gradients, and projection only divides.
enum Trait : std::uint8_t {
  implicit = 1,
  projects = 2,
  compares = 4,
  sparse = 8,
  gathers = 16,
  fetches = 32,
  asks_lod = 64
};

// An operand takes a slot for each of its scalars.
enum Slot : std::uint8_t {
  coordinate_slot = 0,
  x_gradient_slot = 4,
  y_gradient_slot = 8,
  reference_slot = 12,
  bias_slot,
  lod_slot,
  least_lod_slot,
  sample_slot,
  component_slot,
  kind_slot,
  invocation_slot,
  offset_slot,
  offsets_slot = offset_slot + 4,
};

constexpr std::uint32_t residency_channel = 4;

std::optional<std::uint32_t> lookup_traits(spv::Op opcode) {
  // Each family of eight counts explicit LOD, then Dref, then Proj.
  for (const spv::Op first : {OpImageSampleImplicitLod, OpImageSparseSampleImplicitLod}) {
    const std::uint32_t number = static_cast<std::uint32_t>(opcode) - static_cast<std::uint32_t>(first);
    if (number >= 8) continue;
    return ((number & 1) == 0 ? implicit : 0) | ((number & 2) != 0 ? compares : 0) |
           ((number & 4) != 0 ? projects : 0) | (first == OpImageSampleImplicitLod ? 0 : sparse);
  }
  switch (opcode) {
    case OpImageFetch: return fetches;
    case OpImageGather: return gathers;
    case OpImageDrefGather: return gathers | compares;
    case OpImageSparseFetch: return sparse | fetches;
    case OpImageSparseGather: return sparse | gathers;
    case OpImageSparseDrefGather: return sparse | gathers | compares;
    case OpImageQueryLod: return asks_lod | implicit;
    default: return std::nullopt;
  }
}

// Large operands count logarithmically, so that they drown no other.
void add_to_phase(void* result, const void* phases, const void* values, const void* slots, std::size_t lanes) {
  const std::uint64_t slot = *static_cast<const std::uint32_t*>(slots);
  const double weight = 0.5 + static_cast<double>(mix(slot + 1) >> 40) / (1 << 24);
  for (std::size_t i = 0; i < lanes; ++i) {
    const double value = static_cast<const double*>(values)[i];
    const double size = std::isnan(value) ? 811 : std::copysign(std::min(std::log1p(std::abs(value)), 733.0), value);
    static_cast<double*>(result)[i] = static_cast<const double*>(phases)[i] + weight * size;
  }
}

void add_to_hash(void* result, const void* hashes, const void* values, const void* slots, std::size_t lanes) {
  const std::uint64_t slot = *static_cast<const std::uint32_t*>(slots);
  for (std::size_t i = 0; i < lanes; ++i) {
    const std::uint32_t value = static_cast<const std::uint32_t*>(values)[i];
    const auto added = static_cast<std::uint32_t>(value == 0 ? 0 : mix(slot << 32 | value));
    static_cast<std::uint32_t*>(result)[i] = static_cast<const std::uint32_t*>(hashes)[i] + added;
  }
}

void make_texel_keys(void* result, const void* xs, const void* ys, const void* zs, std::size_t lanes) {
  for (std::size_t i = 0; i < lanes; ++i) {
    const std::uint64_t x = static_cast<const std::uint32_t*>(xs)[i];
    const std::uint64_t y = static_cast<const std::uint32_t*>(ys)[i];
    const std::uint64_t z = static_cast<const std::uint32_t*>(zs)[i];
    const bool is_near = x < TexelKey::side && y < TexelKey::side && z < TexelKey::depth;
    static_cast<std::uint32_t*>(result)[i] =
        static_cast<std::uint32_t>(is_near ? x << TexelKey::x_shift | y << TexelKey::y_shift | z << TexelKey::z_shift
                                           : mix(mix(x << 32 | y) + z) << TexelKey::x_shift | TexelKey::hashed);
  }
}

// Those of the coordinates that are not an array layer.
std::uint32_t axis_count(const Type& image) {
  const bool has_three = dimension(image) == spv::Dim::Dim3D || dimension(image) == spv::Dim::Cube;
  return has_three ? 3 : coordinate_count(image) - (is_arrayed(image) ? 1 : 0);
}

bool has_channel(const Type& image, std::uint32_t channel) {
  return image.operands[6] == 0 || find_texel_format(image.operands[6]).bits[channel] != 0;
}

}  // namespace

struct Loader::Lookup {
  Scalar phase;
  Scalar hash;
  bool has_lod = false;
};

bool Loader::lower_world_image(const Instruction& instruction) {
  const auto operands = instruction.operands;
  if (const auto traits = lookup_traits(instruction.opcode)) {
    lower_lookup(instruction, *traits);
    return true;
  }
  const auto count = [&](Extent extent) {
    const Scalar given = query(parts(operands[0])[0], Space::ImageExtent, 4 * static_cast<std::uint32_t>(extent));
    return convert(compute(OpExtInst, Int32, {given, code_.word(1)}, GLSLstd450UMax), types_[instruction.type].scalar);
  };
  switch (instruction.opcode) {
    case OpSampledImage:
      require(type_of(operands[0]).is(OpTypeImage) && type_of(operands[1]).is(OpTypeSampler),
              "it needs an image and a sampler");
      result_ = {parts(operands[0])[0], parts(operands[1])[0]};
      break;
    case OpImage:
    case OpImageQueryLevels:
    case OpImageQuerySamples:
      image_type(operands[0]);
      result_ = {instruction.opcode == OpImage
                     ? parts(operands[0])[0]
                     : count(instruction.opcode == OpImageQueryLevels ? Extent::Levels : Extent::Samples)};
      break;
    case OpImageQuerySize:
    case OpImageQuerySizeLod: lower_world_image_size(instruction); break;
    case OpImageSparseTexelsResident: {
      const Scalar missing = compute(OpBitwiseAnd, Int32, {to_word(integer(operands[0])), code_.word(1)});
      result_ = {compute(OpIEqual, Bool, {missing, code_.word(0)})};
      break;
    }
    case OpImageTexelPointer: {
      const Pointer variable = pointer(operands[0]);
      require(variable.storage == spv::StorageClass::UniformConstant && types_[variable.pointee].is(OpTypeImage),
              "it needs a pointer to an image's descriptor");
      Lookup lookup{code_.constant(Float64, 0), code_.word(0)};
      add_operand(lookup, sample_slot, parts(operands[2]));
      define(instruction, world_texel(types_[variable.pointee], variable.region, operands[1], lookup.hash));
      return true;
    }
    case OpImageRead:
    case OpImageSparseRead:
    case OpImageWrite: lower_world_texel_access(instruction); return true;
    default: return false;
  }
  define(instruction, result_);
  return true;
}

const Type& Loader::image_type(Id image) const {
  const Type& given = type_of(image);
  const Type& type = given.is(OpTypeSampledImage) ? types_[given.element] : given;
  require(type.is(OpTypeImage), "the operand is not an image");
  return type;
}

void Loader::add_operand(Lookup& lookup, std::uint32_t slot, Parts parts) {
  for (const Scalar part : parts) {
    if (is_floating(part.type)) {
      lookup.phase = code_.apply({add_to_phase}, Float64, {lookup.phase, convert(part, Float64), code_.word(slot++)});
    } else {
      lookup.hash = code_.apply({add_to_hash}, Int32, {lookup.hash, convert(part, Int32), code_.word(slot++)});
    }
  }
}

void Loader::add_image_operands(Lookup& lookup, std::span<const std::uint32_t> operands) {
  using Mask = spv::ImageOperandsMask;
  if (operands.empty()) return;
  std::size_t next = 1;
  const auto has = [&](Mask mask) { return (operands[0] & static_cast<std::uint32_t>(mask)) != 0; };
  const auto take = [&](Mask mask, std::uint32_t slot) {
    if (has(mask)) add_operand(lookup, slot, parts(operands[next++]));
  };
  lookup.has_lod = has(Mask::Lod);
  take(Mask::Bias, bias_slot);
  take(Mask::Lod, lod_slot);
  take(Mask::Grad, x_gradient_slot);
  take(Mask::Grad, y_gradient_slot);
  take(Mask::ConstOffset, offset_slot);
  take(Mask::Offset, offset_slot);
  take(Mask::ConstOffsets, offsets_slot);
  take(Mask::Sample, sample_slot);
  take(Mask::MinLod, least_lod_slot);
  next += (has(Mask::MakeTexelAvailable) ? 1 : 0) + (has(Mask::MakeTexelVisible) ? 1 : 0);
  take(Mask::Offsets, offsets_slot);
}

// With their gradients, and the depth reference or the gathered component.
void Loader::add_coordinates(Lookup& lookup, const Instruction& instruction, std::uint32_t traits) {
  const Type& image = image_type(instruction.operands[0]);
  const Parts given = parts(instruction.operands[1]);
  const std::uint32_t count = axis_count(image) + (is_arrayed(image) && (traits & asks_lod) == 0 ? 1 : 0);
  require(given.size() >= count + ((traits & projects) != 0 ? 1 : 0), "the coordinates do not suit the image");
  const auto projected = [&](Scalar value) {
    return (traits & projects) != 0 ? compute(OpFDiv, value.type, {value, convert(given[count], value.type)}) : value;
  };
  std::array<std::vector<Scalar>, 3> added;
  for (std::uint32_t axis = 0; axis < count; ++axis) {
    added[0].push_back(projected(given[axis]));
    if ((traits & implicit) == 0 || axis >= axis_count(image)) continue;
    added[1].push_back(derivative(added[0].back(), OpDPdx));
    added[2].push_back(derivative(added[0].back(), OpDPdy));
  }
  add_operand(lookup, coordinate_slot, added[0]);
  if ((traits & compares) != 0) {
    require(type_of(instruction.operands[2]).is(OpTypeFloat), "the reference is not a float");
    add_operand(lookup, reference_slot, std::array{projected(parts(instruction.operands[2])[0])});
  } else if ((traits & gathers) != 0) {
    add_operand(lookup, component_slot, parts(instruction.operands[2]));
  }
  add_operand(lookup, x_gradient_slot, added[1]);
  add_operand(lookup, y_gradient_slot, added[2]);
}

void Loader::lower_lookup(const Instruction& instruction, std::uint32_t traits) {
  const Type& image = image_type(instruction.operands[0]);
  Lookup lookup{code_.constant(Float64, 0), code_.word(0)};
  add_coordinates(lookup, instruction, traits);
  add_image_operands(lookup, instruction.operands.subspan((traits & (compares | gathers)) != 0 ? 3 : 2));
  const std::uint32_t kind = (traits & (compares | gathers | fetches | asks_lod)) |
                             (lookup.has_lod && (traits & fetches) == 0 ? 0x100 : 0) | image.operands[3] << 9 |
                             image.operands[4] << 10 | image.operands[1] << 11;
  add_operand(lookup, kind_slot, std::array{code_.word(kind)});
  if (dimension(image) == spv::Dim::SubpassData) {
    add_operand(lookup, invocation_slot, std::array{code_.built_in(spv::BuiltIn::LocalInvocationIndex, 0)});
  }
  const Parts descriptors = parts(instruction.operands[0]);
  const Scalar sampler = (traits & fetches) != 0 ? code_.word(0) : descriptors.back();
  std::uint32_t channel = (traits & sparse) != 0 ? residency_channel : 0;
  for (const Leaf& leaf : types_.leaves(instruction.type)) {
    const Scalar texel = ask_world(WorldOp::Sample, {.type = is_floating(leaf.type) ? Float32 : Int32, .x = channel},
                                   {descriptors[0], sampler, lookup.phase, lookup.hash});
    result_.push_back(convert(texel, leaf.type));
    channel = (channel + 1) % (residency_channel + 1);
  }
  define(instruction, result_);
}

// `layer_of_detail` is the hash of the sample and the level, and 0 for the first of both.
Loader::Pointer Loader::world_texel(const Type& image, Scalar descriptor, Id coordinates, Scalar layer_of_detail) {
  const Parts given = parts(coordinates);
  require(given.size() >= coordinate_count(image) && is_integer(given[0].type),
          "the coordinates do not suit the image");
  const auto at = [&](std::uint32_t axis) {
    return axis < coordinate_count(image) ? convert(given[axis], Int32) : code_.word(0);
  };
  const Scalar z = compute(OpIAdd, Int32, {at(2), layer_of_detail});
  return {.pointee = image.element,
          .storage = spv::StorageClass::Image,
          .offset = code_.apply({make_texel_keys}, Int32, {at(0), at(1), z}),
          .region = descriptor};
}

// The value that a channel of the image's format holds in place of this one.
Scalar Loader::as_stored(const Type& image, std::uint32_t channel, Scalar value) {
  if (image.operands[6] == 0 || is_wide(value.type)) return value;
  const TexelFormat& format = find_texel_format(image.operands[6]);
  if (format.bits[channel] >= 32) return value;
  const Scalar width = code_.word(format.bits[channel]);
  const Scalar bits = code_.apply(channel_encoder(format.number), Int32, {value, width});
  return code_.apply(channel_decoder(format.number), value.type, {bits, width});
}

void Loader::lower_world_texel_access(const Instruction& instruction) {
  const auto operands = instruction.operands;
  const Type& image = image_type(operands[0]);
  const bool writes = instruction.opcode == OpImageWrite;
  if (dimension(image) == spv::Dim::SubpassData && !writes) return lower_lookup(instruction, fetches);
  Lookup lookup{code_.constant(Float64, 0), code_.word(0)};
  add_image_operands(lookup, operands.subspan(writes ? 3 : 2));
  const Pointer place = world_texel(image, parts(operands[0])[0], operands[1], lookup.hash);
  Id texel_type = writes ? value(operands[2]).type : instruction.type;
  if (instruction.opcode == OpImageSparseRead) {
    result_.push_back(ask_world(WorldOp::Sample, {.type = Int32, .x = residency_channel},
                                {place.region, code_.word(0), lookup.phase, place.offset}));
    texel_type = types_.component(texel_type, 1).type;
  }
  const Type& texel = types_[texel_type];
  require(texel.is_scalar_or_vector(), "the texel is not a scalar or a vector");
  const ScalarType stored = is_wide(texel.scalar) ? texel.scalar : is_floating(texel.scalar) ? Float32 : Int32;
  for (std::uint32_t channel = 0; channel < texel.parts; ++channel) {
    const std::uint32_t offset = TexelKey::channel_bytes * channel;
    if (!has_channel(image, channel)) {
      const std::uint64_t one = stored == Float32 ? 0x3f800000 : 1;
      result_.push_back(convert(code_.constant(stored, channel == 3 ? one : 0), texel.scalar));
    } else if (writes) {
      const Scalar written = as_stored(image, channel, convert(parts(operands[2])[channel], stored));
      access({.kind = StepKind::Store, .type = stored}, place, offset, written);
    } else {
      const Scalar found = access({.kind = StepKind::Load, .type = stored}, place, offset);
      result_.push_back(convert(as_stored(image, channel, found), texel.scalar));
    }
  }
  if (!writes) define(instruction, result_);
}

// Appends to result_.
void Loader::lower_world_image_size(const Instruction& instruction) {
  const Type& image = image_type(instruction.operands[0]);
  const bool is_cube = dimension(image) == spv::Dim::Cube;
  const auto add = [&](std::uint32_t extent, Scalar level) {
    const Scalar whole = query(parts(instruction.operands[0])[0], Space::ImageExtent, 4 * extent);
    const Scalar reduced = compute(OpShiftRightLogical, Int32, {whole, level});
    const Scalar size = compute(OpExtInst, Int32, {reduced, code_.word(1)}, GLSLstd450UMax);
    result_.push_back(convert(size, types_[instruction.type].scalar));
  };
  const Scalar level = instruction.opcode == OpImageQuerySize ? code_.word(0) : integer(instruction.operands[1]);
  for (std::uint32_t axis = 0; axis < (is_cube ? 2 : axis_count(image)); ++axis) add(is_cube ? 0 : axis, level);
  if (is_arrayed(image)) add(static_cast<std::uint32_t>(Extent::Layers), code_.word(0));
}

}  // namespace lockstep::machine
