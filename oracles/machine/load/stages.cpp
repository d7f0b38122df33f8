// What a module needs to run in a World: its stage's inputs and outputs, resources without bindings, and the
// instructions of fragment shaders.
#include <algorithm>
#include <bit>

#include <spirv/unified1/GLSL.std.450.h>

#include "oracles/machine/built_ins.hpp"
#include "oracles/machine/load/loader.hpp"

namespace lockstep::machine {
namespace {

using enum spv::Op;
using spv::Decoration;
using Storage = spv::StorageClass;

constexpr std::uint32_t each_invocation = ~0U;
constexpr std::uint32_t each_quad = ~3U;
constexpr std::uint32_t whole_draw = 0;

std::string stage_name(spv::ExecutionModel model) {
  using enum spv::ExecutionModel;
  switch (model) {
    case TessellationControl: return "tessellation control";
    case TessellationEvaluation: return "tessellation evaluation";
    case Geometry: return "geometry";
    case Kernel: return "OpenCL kernel";
    case TaskNV:
    case TaskEXT: return "task";
    case MeshNV:
    case MeshEXT: return "mesh";
    case RayGenerationKHR: return "ray generation";
    case IntersectionKHR: return "intersection";
    case AnyHitKHR: return "any-hit";
    case ClosestHitKHR: return "closest-hit";
    case MissKHR: return "miss";
    case CallableKHR: return "callable";
    default: return fmt::format("unknown ({})", static_cast<unsigned>(model));
  }
}

// Which invocations have the same value of an input, as a mask for their numbers.
std::uint32_t sharing(const Place& place, Stage stage) {
  using enum spv::BuiltIn;
  if (place.space == Space::Input) {
    return stage == Stage::Fragment && (place.set & (flat | per_vertex)) != 0 ? each_quad : each_invocation;
  }
  switch (spv::BuiltIn{place.binding}) {
    case BaseVertex:
    case BaseInstance:
    case DrawIndex:
    case ViewIndex: return whole_draw;
    case FrontFacing:
    case PrimitiveId:
    case Layer:
    case ViewportIndex:
    case SampleId:
    case ShadingRateKHR: return each_quad;
    default: return each_invocation;
  }
}

}  // namespace

void Loader::choose_entry_point(std::span<const Instruction> entry_points) {
  const std::string wanted = world_->entry_point.empty() ? "main" : world_->entry_point;
  auto chosen = std::find_if(entry_points.begin(), entry_points.end(), [&](const Instruction& entry) {
    return spirv::literal_string(entry.operands.subspan(2)) == wanted;
  });
  if (chosen == entry_points.end() && world_->entry_point.empty()) chosen = entry_points.begin();
  if (chosen == entry_points.end()) reject("it has no entry point named {}", wanted);
  entry_point_ = chosen->operands[1];
  switch (const spv::ExecutionModel model{chosen->operands[0]}) {
    case spv::ExecutionModel::Vertex: world_->stage = Stage::Vertex; break;
    case spv::ExecutionModel::Fragment: world_->stage = Stage::Fragment; break;
    case spv::ExecutionModel::GLCompute: world_->stage = Stage::Compute; break;
    default: code_.set_source(chosen->handle); decline("the {} stage", stage_name(model));
  }
}

std::uint32_t Loader::add_place(const Place& place) {
  world_->places.push_back(place);
  return static_cast<std::uint32_t>(world_->places.size() - 1);
}

void Loader::declare_world_resource(const Instruction& instruction, Pointer& pointer) {
  require(pointer.storage != Storage::PhysicalStorageBuffer, "no variable has that storage class");
  Place place{Space::PushConstant};
  if (pointer.storage != Storage::PushConstant) {
    const auto set = decorations_.find(instruction.result, Decoration::DescriptorSet);
    const auto binding = decorations_.find(instruction.result, Decoration::Binding);
    require(set && binding, "it lacks a DescriptorSet or a Binding");
    place = {pointer.storage == Storage::UniformConstant ? Space::Texel : Space::Buffer, *set, *binding};
  }
  const Type& type = types_[pointer.pointee];
  const Type& resource = is_descriptor_array(pointer) ? types_[type.element] : type;
  require(pointer.storage != Storage::UniformConstant || resource.is(OpTypeImage) || resource.is(OpTypeSampler) ||
              resource.is(OpTypeSampledImage),
          "it is neither an image nor a sampler");
  const std::uint32_t number = add_place(place);
  if (number >= nowhere / most_descriptors) decline("this many resources and inputs");
  pointer.region = code_.word(number * most_descriptors);
  if (!is_descriptor_array(pointer)) return;
  pointer.offset = code_.word(type.count == 0 ? most_descriptors : std::min(type.count, most_descriptors));
}

// One for each scalar of an input or output, by Vulkan's "Location Assignment".
std::vector<Place> Loader::stage_places(Id variable, const Pointer& pointer) {
  struct Pending {
    Id type;
    Id decorated = 0;  // the variable or struct whose decorations hold from here on
    std::uint32_t member = Decorations::whole;
    std::uint32_t set = 0;
    std::uint32_t component = 0;
  };
  const bool is_input = pointer.storage == Storage::Input;
  std::vector<Place> places;
  std::optional<Place> next;
  for (std::vector<Pending> stack{{pointer.pointee, variable}}; !stack.empty();) {
    Pending at = stack.back();
    stack.pop_back();
    const auto find = [&](Decoration decoration) { return decorations_.find(at.decorated, decoration, at.member); };
    if (const auto location = find(Decoration::Location))
      next = {is_input ? Space::Input : Space::Output, 0, *location};
    if (const auto number = find(Decoration::BuiltIn)) {
      next = {is_input ? Space::BuiltIn : Space::BuiltInOutput, 0, *number};
    }
    at.component = find(Decoration::Component).value_or(at.component);
    at.set |= find(Decoration::Index).value_or(0);
    if (is_input) {
      at.set |= (find(Decoration::Flat) ? flat : 0) | (find(Decoration::NoPerspective) ? no_perspective : 0) |
                (find(Decoration::Centroid) ? at_centroid : 0) | (find(Decoration::Sample) ? at_sample : 0) |
                (find(Decoration::PerVertexKHR) ? per_vertex : 0);
    }
    const Type& type = types_[at.type];
    budget_.spend(type.count);
    if (type.is(OpTypeStruct)) {
      for (std::uint32_t i = type.count; i-- > 0;) stack.push_back({types_.member(type, i).type, at.type, i, at.set});
      continue;
    }
    if (type.is_array() || type.is(OpTypeMatrix)) {
      stack.insert(stack.end(), type.count, {type.element, 0, Decorations::whole, at.set, at.component});
      continue;
    }
    require(next.has_value(), "an input or output has neither a Location nor a BuiltIn");
    require(type.is_scalar_or_vector(), "an input or output is not made of numbers");
    const bool has_location = next->space == Space::Input || next->space == Space::Output;
    if (has_location) *next = {next->space, at.set, next->binding, 0, 4ULL * at.component};
    for (std::uint32_t i = 0; i < type.parts; ++i) {
      if (has_location && next->offset >= 16) *next = {next->space, at.set, next->binding + 1};
      places.push_back(*next);
      next->offset += is_wide(type.scalar) ? 8 : 4;
    }
    if (has_location) ++next->binding;
  }
  return places;
}

// Appends to result_.
void Loader::read_stage_input(Id variable, const Pointer& pointer) {
  const auto built_in = decorations_.find(variable, Decoration::BuiltIn);
  if (built_in && built_in_components(spv::BuiltIn{*built_in}) != 0) return read_built_in(variable, pointer.pointee);
  const std::vector<Place> places = stage_places(variable, pointer);
  const std::span<const Leaf> leaves = types_.leaves(pointer.pointee);
  for (std::size_t i = 0; i < places.size(); ++i) {
    const bool is_helper = built_in == static_cast<std::uint32_t>(spv::BuiltIn::HelperInvocation);
    result_.push_back(
        ask_world(is_helper ? WorldOp::IsHelper : WorldOp::Input,
                  {.type = leaves[i].type, .x = add_place(places[i]), .y = sharing(places[i], world_->stage)}));
  }
}

void Loader::write_stage_outputs() {
  code_.begin_stretch();
  for (const auto& [variable, output] : stage_outputs_) {
    code_.set_source(module_.definition(variable).handle);
    const std::vector<Place> places = stage_places(variable, output);
    result_.clear();
    read(output);
    for (std::size_t i = 0; i < places.size(); ++i) {
      tell_world(WorldOp::Output, {.type = result_[i].type, .x = add_place(places[i])}, {result_[i]});
    }
  }
}

Scalar Loader::ask_world(WorldOp op, Step step, std::initializer_list<Scalar> operands) {
  step.kind = op == WorldOp::Atomic ? StepKind::WorldAction : StepKind::WorldValue;
  step.world_op = op;
  return code_.produce(step, operands);
}

void Loader::tell_world(WorldOp op, Step step, std::initializer_list<Scalar> operands) {
  step.kind = StepKind::WorldAction;
  step.world_op = op;
  code_.emit(step, operands);
}

Scalar Loader::query(Scalar descriptor, Space space, std::uint32_t offset) {
  return ask_world(WorldOp::Query, {.type = ScalarType::Int32, .x = static_cast<std::uint32_t>(space), .y = offset},
                   {descriptor});
}

Scalar Loader::access_world(Step step, const Pointer& pointer, Scalar value, Scalar comparator) {
  program_.narrowest_access = std::min(program_.narrowest_access, bytes_in_memory(step.type));
  step.kernel.cause = "an access outside an array, or to undefined memory";
  if (step.kind != StepKind::Store) {
    return ask_world(step.kind == StepKind::Load ? WorldOp::Load : WorldOp::Atomic, step,
                     {pointer.offset, pointer.region, value, comparator});
  }
  tell_world(WorldOp::Store, step, {pointer.offset, pointer.region, value});
  return {};
}

void Loader::observe(Parts left, Parts right) {
  for (std::uint32_t i = 0; i < left.size(); ++i) {
    if (code_.constant_bits(left[i]) != nullptr && code_.constant_bits(right[i]) != nullptr) continue;
    tell_world(WorldOp::Observe, {.type = left[i].type, .x = world_->comparisons++, .y = i}, {left[i], right[i]});
  }
}

bool Loader::lower_fragment(const Instruction& instruction) {
  switch (instruction.opcode) {
    case OpDemoteToHelperInvocation: tell_world(WorldOp::Discard); return true;
    case OpIsHelperInvocationEXT: result_.push_back(ask_world(WorldOp::IsHelper, {})); break;
    default:
      if (instruction.opcode < OpDPdx || instruction.opcode > OpFwidthCoarse) return false;
      for (const Scalar part : parts(instruction.operands[0], instruction.type)) {
        result_.push_back(derivative(part, instruction.opcode));
      }
  }
  define(instruction, result_);
  return true;
}

// The fine forms use the invocation's own row or column, the coarse ones the first. The plain ones, which a host may
// take to be either, use the second, so that no two forms pass for the same.
Scalar Loader::derivative(Scalar value, spv::Op opcode) {
  const std::uint32_t number = static_cast<std::uint32_t>(opcode) - static_cast<std::uint32_t>(OpDPdx);
  const auto along = [&](std::uint32_t axis_bit) {
    const bool is_fine = number / 3 == 1;
    const std::uint32_t line = number / 3 == 0 ? 3 - axis_bit : 0;
    const Scalar base = compute(OpBitwiseAnd, ScalarType::Int32, {lane(), code_.word(is_fine ? ~axis_bit : ~3U)});
    const auto at = [&](std::uint32_t bits) {
      return shuffle(value, compute(OpBitwiseOr, ScalarType::Int32, {base, code_.word(bits)}));
    };
    return compute(OpFSub, value.type, {at(line | axis_bit), at(line)});
  };
  if (number % 3 < 2) return along(number % 3 + 1);
  const auto size = [&](Scalar slope) { return compute(OpExtInst, value.type, {slope}, GLSLstd450FAbs); };
  return compute(OpFAdd, value.type, {size(along(1)), size(along(2))});
}

Scalar Loader::convert(Scalar value, ScalarType type) {
  return value.type == type ? value : compute(is_floating(type) ? OpFConvert : OpSConvert, type, {value});
}

// An input has a fixed slope within its pixel, and the centroid and the samples lie at fixed places there.
void Loader::lower_interpolation(const Instruction& instruction) {
  constexpr ScalarType real = ScalarType::Float32;
  const auto number = [&](float value) { return code_.constant(real, std::bit_cast<std::uint32_t>(value)); };
  const auto scaled = [&](Scalar value, float by) { return compute(OpFMul, real, {convert(value, real), number(by)}); };
  Scalar shift = number(0.046875F);
  if (instruction.operands[1] == GLSLstd450InterpolateAtSample) {
    const Scalar sample = compute(OpConvertSToF, real, {integer(instruction.operands[3])});
    shift = compute(OpFSub, real, {scaled(sample, 0.03125F), number(0.1F)});
  } else if (instruction.operands[1] == GLSLstd450InterpolateAtOffset) {
    const Parts offset = parts(instruction.operands[3]);
    require(offset.size() == 2, "the offset is not two floats");
    shift = compute(OpFAdd, real, {scaled(offset[0], 0.25F), scaled(offset[1], 0.4375F)});
  }
  read(pointer(instruction.operands[2]));
  for (Scalar& part : result_) part = compute(OpFAdd, part.type, {part, convert(shift, part.type)});
  define(instruction, result_);
}

}  // namespace lockstep::machine
