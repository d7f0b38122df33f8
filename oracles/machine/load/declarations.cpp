// All that comes before the functions. Its steps form function 0, which sets up the variables and calls the entry
// point.
#include <algorithm>

#include "oracles/machine/load/load.hpp"
#include "oracles/machine/load/loader.hpp"
#include "recompiler/support/limits.hpp"

namespace lockstep::machine {
namespace {

using enum spv::Op;

// A null constant with more scalars can only initialise a variable.
constexpr std::uint64_t largest_null_value = 4096;

// A module that was never edited numbers its instructions from 1.
std::uint32_t instruction_count(const spirv::Module& module) { return module.previous(spirv::no_instruction); }

void clear(Program& program) {
  std::vector<Step> steps = std::move(program.steps);
  steps.clear();
  program = {.steps = std::move(steps)};
}

}  // namespace

Status load_program(const spirv::Module& module, const spirv::Interface& interface, const MachineOptions& options,
                    Program& program, WorldLayout* world) {
  if (module.id_limit() > 4'194'304 + 4ULL * instruction_count(module)) {
    return unsupported("ids up to {} in a module of {} instructions", module.id_limit(), instruction_count(module));
  }
  clear(program);
  Loader loader(module, interface, options, program, world);
  try {
    loader.load();
  } catch (const Refusal& refusal) {
    return refusal.error.within(describe(module, loader.current_instruction()));
  }
  return {};
}

Loader::Loader(const spirv::Module& module, const spirv::Interface& interface, const MachineOptions& options,
               Program& program, WorldLayout* world)
    : module_(module),
      interface_(interface),
      options_(options),
      program_(program),
      world_(world),
      budget_(instruction_count(module)),
      types_(module.id_limit(), decorations_, budget_),
      code_(program),
      value_index_(module.id_limit()),
      in_memory_(module.id_limit()),
      index_of_id_(module.id_limit()) {
  values_.reserve(instruction_count(module));
  parts_.reserve(instruction_count(module));
}

void Loader::load() {
  spirv::Handle at = read_preamble();
  read_execution_modes();
  find_variables_in_memory();
  code_.begin_block(false);
  for (; at != spirv::no_instruction && module_.at(at).opcode != OpFunction; at = module_.next(at)) {
    code_.set_source(at);
    result_.clear();
    declare(module_.at(at));
  }
  code_.set_source(spirv::no_instruction);
  read_local_size();
  lower_functions();
  code_.finish();
}

spirv::Handle Loader::read_preamble() {
  spirv::Handle at = module_.next(spirv::no_instruction);
  bool has_memory_model = false;
  std::vector<Instruction> entry_points;
  for (bool more = true; more && at != spirv::no_instruction; at = more ? module_.next(at) : at) {
    const Instruction instruction = module_.at(at);
    const auto operands = instruction.operands;
    switch (instruction.opcode) {
      case OpMemoryModel: has_memory_model = true; break;
      case OpExtInstImport: {
        const std::string name = spirv::literal_string(operands);
        if (name == "GLSL.std.450") glsl_sets_.push_back(instruction.result);
        if (name.starts_with("NonSemantic.")) ignored_sets_.push_back(instruction.result);
        break;
      }
      case OpEntryPoint:
        entry_points.push_back(instruction);
        if (spv::ExecutionModel{operands[0]} != spv::ExecutionModel::GLCompute) break;
        if (spirv::literal_string(operands.subspan(2)) == "main") entry_point_ = operands[1];
        break;
      case OpExecutionMode:
      case OpExecutionModeId: execution_modes_.push_back(instruction); break;
      case OpDecorate:
      case OpMemberDecorate:
      case OpGroupDecorate:
      case OpGroupMemberDecorate: decorations_.add(instruction); break;
      case OpCapability:
      case OpExtension:
      case OpString:
      case OpSource:
      case OpSourceContinued:
      case OpSourceExtension:
      case OpName:
      case OpMemberName:
      case OpModuleProcessed:
      case OpDecorationGroup:
      case OpDecorateId:
      case OpDecorateString:
      case OpMemberDecorateString:
      case OpNop:
      case OpLine:
      case OpNoLine: break;
      default: more = false;
    }
  }
  require(has_memory_model, "it has no OpMemoryModel");
  if (world_ != nullptr) choose_entry_point(entry_points);
  require(entry_point_ != 0, "it has no compute entry point named main");
  std::sort(glsl_sets_.begin(), glsl_sets_.end());
  std::sort(ignored_sets_.begin(), ignored_sets_.end());
  std::erase_if(execution_modes_, [&](const Instruction& mode) { return mode.operands[0] != entry_point_; });
  decorations_.seal(budget_);
  return at;
}

void Loader::read_execution_modes() {
  FloatControls controls;
  for (const Instruction& mode : execution_modes_) {
    code_.set_source(mode.handle);
    const auto add_width = [&](std::uint8_t& widths) {
      const std::uint32_t bits = mode.operands[2];
      require(bits == 16 || bits == 32 || bits == 64, "no float has that width");
      widths |= bits / 16;
    };
    if (!mode.understood) decline("execution mode {}", mode.operands[1]);
    switch (spv::ExecutionMode{mode.operands[1]}) {
      case spv::ExecutionMode::DenormPreserve: add_width(controls.denorm_preserve); break;
      case spv::ExecutionMode::DenormFlushToZero: add_width(controls.denorm_flush); break;
      case spv::ExecutionMode::SignedZeroInfNanPreserve: add_width(controls.signed_zero_inf_nan_preserve); break;
      case spv::ExecutionMode::RoundingModeRTZ: add_width(controls.round_to_zero); break;
      default: break;
    }
  }
  arithmetic_.emplace(code_, options_.profile, controls);
}

void Loader::read_local_size() {
  if (world_ != nullptr && world_->stage != Stage::Compute) {
    program_.local_size = {graphics_invocations, 1, 1};
    return;
  }
  std::array<std::uint64_t, 3> size{};
  for (const Instruction& mode : execution_modes_) {
    const spv::ExecutionMode which{mode.operands[1]};
    if (which != spv::ExecutionMode::LocalSize && which != spv::ExecutionMode::LocalSizeId) continue;
    for (std::size_t axis = 0; axis < size.size(); ++axis) {
      const std::uint32_t word = mode.operands[2 + axis];
      size[axis] = which == spv::ExecutionMode::LocalSize ? word : constant_integer(word);
    }
  }
  for (std::size_t axis = 0; workgroup_size_ != 0 && axis < size.size(); ++axis) {
    const Parts given = parts(workgroup_size_);
    require(given.size() == 3 && code_.constant_bits(given[axis]), "WorkgroupSize is not three constants");
    size[axis] = *code_.constant_bits(given[axis]);
  }
  require(*std::min_element(size.begin(), size.end()) > 0, "the workgroup size is missing or zero");
  if (*std::max_element(size.begin(), size.end()) > limits::workgroup_threads ||
      size[0] * size[1] * size[2] > limits::workgroup_threads) {
    decline("a workgroup of more than {} invocations", limits::workgroup_threads);
  }
  std::copy(size.begin(), size.end(), program_.local_size.begin());
}

bool Loader::is_ignored(const Instruction& instruction) const {
  if (instruction.opcode == OpExtInst) {
    return std::binary_search(ignored_sets_.begin(), ignored_sets_.end(), instruction.operands[0]);
  }
  return instruction.opcode == OpNop || instruction.opcode == OpLine || instruction.opcode == OpNoLine;
}

void Loader::declare(const Instruction& instruction) {
  if (is_ignored(instruction)) return;
  if (!instruction.understood) decline("opcode {} with these operands", static_cast<unsigned>(instruction.opcode));
  switch (instruction.opcode) {
    case OpTypeVoid:
    case OpTypeBool:
    case OpTypeInt:
    case OpTypeFloat:
    case OpTypeVector:
    case OpTypeMatrix:
    case OpTypeImage:
    case OpTypeRuntimeArray:
    case OpTypeStruct:
    case OpTypePointer:
    case OpTypeForwardPointer:
    case OpTypeFunction: return types_.declare(instruction, 0);
    case OpTypeSampler:
    case OpTypeSampledImage:
      if (world_ == nullptr) decline("{}", spirv::opcode_name(instruction.opcode));
      return types_.declare(instruction, 0);
    case OpTypeArray: return types_.declare(instruction, constant_integer(instruction.operands[1]));
    case OpConstantTrue:
    case OpConstantFalse:
    case OpConstant:
    case OpSpecConstantTrue:
    case OpSpecConstantFalse:
    case OpSpecConstant: return declare_number(instruction);
    case OpConstantComposite:
    case OpSpecConstantComposite:
      if (decorations_.find(instruction.result, spv::Decoration::BuiltIn) ==
          static_cast<std::uint32_t>(spv::BuiltIn::WorkgroupSize)) {
        workgroup_size_ = instruction.result;
      }
      return lower_construct(instruction);
    case OpConstantNull: return declare_null(instruction);
    case OpSpecConstantOp: return declare_spec_operation(instruction);
    case OpUndef: return lower_undefined(instruction);
    case OpVariable: return declare_variable(instruction);
    default: {
      const std::string_view name = spirv::opcode_name(instruction.opcode);
      require(name.starts_with("OpType") || name.find("Constant") != name.npos, "it is out of place");
      decline("{}", name);
    }
  }
}

void Loader::declare_number(const Instruction& instruction) {
  const spv::Op opcode = instruction.opcode;
  const Type& type = types_[instruction.type];
  const auto words = instruction.operands;
  const bool is_boolean = opcode != OpConstant && opcode != OpSpecConstant;
  require(type.is_scalar() && type.is(OpTypeBool) == is_boolean, "the type does not suit the constant");
  std::uint64_t bits = opcode == OpConstantTrue || opcode == OpSpecConstantTrue ? 1 : 0;
  if (!is_boolean) {
    require(words.size() == (is_wide(type.scalar) ? 2 : 1), "the literal is not as wide as the type");
    bits = words[0] | (words.size() == 2 ? std::uint64_t{words[1]} << 32 : 0);
  }
  if (opcode >= OpSpecConstantTrue) {
    const std::optional<std::uint32_t> id = decorations_.find(instruction.result, spv::Decoration::SpecId);
    for (const spirv::SpecConstant& given : interface_.spec_constants) {
      if (given.id != id) continue;
      require(given.size == bytes_in_memory(type.scalar), "its specialization has another size");
      bits = is_boolean ? static_cast<std::uint32_t>(given.bits) != 0 : given.bits;
    }
    if (world_ != nullptr && id) world_->specializations.push_back({*id, type.scalar, bits});
  }
  const Scalar number = code_.constant(type.scalar, bits);
  define(instruction, {&number, 1});
}

void Loader::declare_null(const Instruction& instruction) {
  const Type& type = types_[instruction.type];
  if (type.parts > largest_null_value) return define(instruction.result, {.type = instruction.type, .count = nowhere});
  const bool is_logical_pointer = type.is(OpTypePointer) && !type.is_physical_pointer();
  for (const Leaf& leaf : types_.leaves(instruction.type)) {
    result_.push_back(code_.constant(leaf.type, is_logical_pointer ? nowhere : 0));
  }
  define(instruction, result_);
}

void Loader::declare_spec_operation(const Instruction& instruction) {
  Instruction operation = instruction;
  operation.opcode = spv::Op{instruction.operands[0]};
  operation.operands = instruction.operands.subspan(1);
  if (operation.opcode == OpExtInst || !lower_computation(operation)) {
    reject("{} cannot make a specialization constant", spirv::opcode_name(operation.opcode));
  }
}

}  // namespace lockstep::machine
