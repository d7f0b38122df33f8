#include "oracles/reference/value_numbers.hpp"

#include <algorithm>
#include <optional>
#include <set>
#include <sstream>
#include <tuple>

namespace lockstep::reference {
namespace {

using spirv::Id;
using spirv::Instruction;
using spv::Op;

// Opcodes go by name here, so that this list and the fast form's ranges of numbers check each other.
constexpr const char* pure_opcodes = R"(
  Undef Constant ConstantTrue ConstantFalse ConstantComposite ConstantSampler ConstantNull
  ImageTexelPointer AccessChain InBoundsAccessChain ArrayLength SizeOf Phi Select CopyObject Transpose
  VectorExtractDynamic VectorInsertDynamic VectorShuffle CompositeConstruct CompositeExtract CompositeInsert
  ImageQueryFormat ImageQueryOrder ImageQuerySizeLod ImageQuerySize ImageQueryLevels ImageQuerySamples
  ImageSparseTexelsResident
  ConvertFToU ConvertFToS ConvertSToF ConvertUToF UConvert SConvert FConvert QuantizeToF16 Bitcast
  SNegate IAdd ISub IMul UDiv SDiv UMod SRem SMod IAddCarry ISubBorrow UMulExtended SMulExtended
  FNegate FAdd FSub FMul FDiv FRem FMod Dot OuterProduct
  VectorTimesScalar MatrixTimesScalar VectorTimesMatrix MatrixTimesVector MatrixTimesMatrix
  Any All IsNan IsInf LogicalEqual LogicalNotEqual LogicalOr LogicalAnd LogicalNot
  IEqual INotEqual ULessThan ULessThanEqual UGreaterThan UGreaterThanEqual
  SLessThan SLessThanEqual SGreaterThan SGreaterThanEqual
  FOrdEqual FOrdNotEqual FOrdLessThan FOrdLessThanEqual FOrdGreaterThan FOrdGreaterThanEqual
  FUnordEqual FUnordNotEqual FUnordLessThan FUnordLessThanEqual FUnordGreaterThan FUnordGreaterThanEqual
  ShiftLeftLogical ShiftRightLogical ShiftRightArithmetic BitwiseAnd BitwiseOr BitwiseXor Not
  BitFieldInsert BitFieldSExtract BitFieldUExtract BitReverse BitCount)";

constexpr const char* load_opcodes = R"(
  Load ImageFetch ImageGather ImageDrefGather ImageRead
  ImageSampleImplicitLod ImageSampleExplicitLod ImageSampleDrefImplicitLod ImageSampleDrefExplicitLod
  ImageSampleProjImplicitLod ImageSampleProjExplicitLod ImageSampleProjDrefImplicitLod ImageSampleProjDrefExplicitLod
  ImageSparseFetch ImageSparseGather ImageSparseDrefGather ImageSparseRead
  ImageSparseSampleImplicitLod ImageSparseSampleExplicitLod
  ImageSparseSampleDrefImplicitLod ImageSparseSampleDrefExplicitLod
  ImageSparseSampleProjImplicitLod ImageSparseSampleProjExplicitLod
  ImageSparseSampleProjDrefImplicitLod ImageSparseSampleProjDrefExplicitLod)";

constexpr const char* address_opcodes =
    "AccessChain InBoundsAccessChain PtrAccessChain InBoundsPtrAccessChain ImageTexelPointer CopyObject";

class OpcodeSet {
 public:
  explicit OpcodeSet(const char* names) {
    std::istringstream text(names);
    for (std::string name; text >> name;) names_.insert("Op" + name);
  }
  [[nodiscard]] bool has(Op opcode) const { return names_.contains(spirv::opcode_name(opcode)); }

 private:
  std::set<std::string, std::less<>> names_;
};

using DecorationSet = std::set<Words>;  // each is a decoration and its parameters

class Numbering {
 public:
  explicit Numbering(const spirv::Module& module) : module_(module) {
    for (const Instruction instruction : module) read_declaration(instruction);
    for (const Instruction instruction : module) {
      const Op opcode = instruction.opcode;
      const bool is_value = opcode != Op::OpLabel && opcode != Op::OpFunction && opcode != Op::OpFunctionParameter;
      if (instruction.result == 0 || !is_value) continue;
      if (address_.has(opcode)) bases_[instruction.result] = base_of(instruction.operands[0]);
      const std::uint32_t number = choose_number(instruction);
      numbers_[instruction.result] = number;
    }
  }

  std::map<Id, std::uint32_t> take_numbers() { return std::move(numbers_); }

 private:
  using Operand = std::pair<bool, std::uint32_t>;  // a value number if true, else the word as it stands
  using Key = std::tuple<Op, Id, std::vector<Operand>, DecorationSet>;

  void read_declaration(const Instruction& instruction) {
    const auto operands = instruction.operands;
    switch (instruction.opcode) {
      case Op::OpCapability: capabilities_.insert(static_cast<spv::Capability>(operands[0])); break;
      case Op::OpDecorate:
      case Op::OpDecorateId:
      case Op::OpDecorateString:
        if (static_cast<spv::Decoration>(operands[1]) == spv::Decoration::LinkageAttributes) break;
        decorations_[operands[0]].emplace(operands.begin() + 1, operands.end());
        break;
      case Op::OpGroupDecorate:
        for (const Id target : operands.subspan(1)) decorations_[target].merge(decorations_of(operands[0]));
        break;
      default: break;
    }
  }

  [[nodiscard]] DecorationSet decorations_of(Id id) const {
    return decorations_.contains(id) ? decorations_.at(id) : DecorationSet{};
  }

  [[nodiscard]] bool is_decorated(Id id, spv::Decoration decoration) const {
    return decorations_of(id).contains({static_cast<std::uint32_t>(decoration)});
  }

  [[nodiscard]] Id base_of(Id address) const { return bases_.contains(address) ? bases_.at(address) : address; }

  [[nodiscard]] std::optional<std::uint32_t> number_of(Id id) const {
    const auto found = numbers_.find(id);
    return found == numbers_.end() ? std::nullopt : std::optional(found->second);
  }

  static bool is_for_sampling(const Instruction& type) {
    return type.opcode == Op::OpTypeImage && type.operands[5] == 1;
  }

  [[nodiscard]] bool is_read_only(const Instruction& base) const {
    const Instruction type = module_.definition(base.type);
    if (base.opcode == Op::OpLoad) {
      return type.opcode == Op::OpTypeSampledImage && is_for_sampling(module_.definition(type.operands[0]));
    }
    if (base.opcode != Op::OpVariable || type.opcode != Op::OpTypePointer) return false;

    const auto storage = static_cast<spv::StorageClass>(type.operands[0]);
    const Instruction pointee = module_.definition(type.operands[1]);
    const bool is_array = pointee.opcode == Op::OpTypeArray || pointee.opcode == Op::OpTypeRuntimeArray;
    const Instruction resource = is_array ? module_.definition(pointee.operands[0]) : pointee;
    const bool is_storage_image = resource.opcode == Op::OpTypeImage && !is_for_sampling(resource);
    const bool is_storage_buffer =
        resource.opcode == Op::OpTypeStruct && is_decorated(resource.result, spv::Decoration::BufferBlock);
    return storage == spv::StorageClass::Input || storage == spv::StorageClass::PushConstant ||
           (storage == spv::StorageClass::UniformConstant && !is_storage_image) ||
           (storage == spv::StorageClass::Uniform && !is_storage_buffer) ||
           is_decorated(base.result, spv::Decoration::NonWritable);
  }

  [[nodiscard]] bool is_pure_extended(const Instruction& instruction) const {
    constexpr std::uint32_t scopes_and_lines[] = {23, 24, 103, 104};
    const std::string set = spirv::literal_string(module_.definition(instruction.operands[0]).operands);
    const std::uint32_t number = instruction.operands[1];
    if (set == "NonSemantic.Shader.DebugInfo.100") return std::ranges::count(scopes_and_lines, number) == 0;
    if (set != "GLSL.std.450") return false;
    const std::string_view name = spirv::find_glsl_instruction(number)->name;
    return name != "Modf" && name != "Frexp";
  }

  [[nodiscard]] bool is_pure(const Instruction& instruction) const {
    if (!instruction.understood) return false;
    if (instruction.opcode == Op::OpExtInst) return is_pure_extended(instruction);
    // Other capabilities imply Shader, so only a module that says it is a kernel is taken for one.
    if (capabilities_.contains(spv::Capability::Kernel) && !capabilities_.contains(spv::Capability::Shader))
      return false;
    if (loads_.has(instruction.opcode)) return is_read_only(module_.definition(base_of(instruction.operands[0])));
    return pure_.has(instruction.opcode);
  }

  [[nodiscard]] bool passes_on_its_first_input(const Instruction& instruction) const {
    const auto operands = instruction.operands;
    if ((instruction.opcode != Op::OpCopyObject && instruction.opcode != Op::OpPhi) || operands.empty()) return false;
    for (std::size_t i = 0; i < operands.size(); i += 2) {
      if (!number_of(operands[i]) || number_of(operands[i]) != number_of(operands[0])) return false;
    }
    return decorations_of(instruction.result) == decorations_of(operands[0]);
  }

  std::uint32_t choose_number(const Instruction& instruction) {
    const std::uint32_t fresh = next_number_++;
    if (!is_pure(instruction)) return fresh;
    if (passes_on_its_first_input(instruction)) return numbers_.at(instruction.operands[0]);
    std::vector<Operand> operands;
    for (std::size_t i = 0; i < instruction.operands.size(); ++i) {
      const std::uint32_t word = instruction.operands[i];
      const auto number = module_.is_id_operand(instruction, i) ? number_of(word) : std::nullopt;
      operands.emplace_back(number.has_value(), number.value_or(word));
    }
    Key key{instruction.opcode, instruction.type, std::move(operands), decorations_of(instruction.result)};
    return numbers_by_key_.emplace(std::move(key), fresh).first->second;
  }

  const spirv::Module& module_;
  OpcodeSet pure_{pure_opcodes};
  OpcodeSet loads_{load_opcodes};
  OpcodeSet address_{address_opcodes};
  std::set<spv::Capability> capabilities_;
  std::map<Id, DecorationSet> decorations_;
  std::map<Id, Id> bases_;
  std::map<Id, std::uint32_t> numbers_;
  std::map<Key, std::uint32_t> numbers_by_key_;
  std::uint32_t next_number_ = 0;
};

}  // namespace

std::map<Id, std::uint32_t> number_values(const spirv::Module& module) { return Numbering(module).take_numbers(); }

}  // namespace lockstep::reference
